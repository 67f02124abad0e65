"""MuJoCo's mjr_* calls on the CPU renderer, for programs that know nothing of mjsim."""
