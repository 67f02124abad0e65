"""`mjsim replay`: new images for the recorded states of robomimic, MimicGen and LIBERO."""
