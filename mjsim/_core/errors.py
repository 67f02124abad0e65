"""What mjsim raises on MuJoCo's behalf."""


class MujocoException(Exception):
    """MuJoCo reported an error, or the simulation diverged."""

    __module__ = "mjsim"


class OutOfMemory(MujocoException, MemoryError):
    """MuJoCo or a renderer could not get the memory that it needs."""


class MujocoWarning(RuntimeWarning):
    """MuJoCo reported a problem and carried on."""

    __module__ = "mjsim"
