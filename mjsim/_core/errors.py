"""What mjsim raises on MuJoCo's behalf."""


class MujocoException(Exception):
    """MuJoCo reported an error, or the simulation diverged."""

    __module__ = "mjsim"


class MujocoWarning(RuntimeWarning):
    """MuJoCo reported a problem and carried on."""

    __module__ = "mjsim"
