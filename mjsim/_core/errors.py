"""What mjsim raises on MuJoCo's behalf."""

import re

_LACK_OF_MEMORY = re.compile("could not allocate|out of memory|no memory", re.IGNORECASE)


class MujocoException(Exception):
    """MuJoCo reported an error, or the simulation diverged."""

    __module__ = "mjsim"


class OutOfMemory(MujocoException, MemoryError):
    """MuJoCo or a renderer could not get the memory that it needs."""


class MujocoWarning(RuntimeWarning):
    """MuJoCo reported a problem and carried on."""

    __module__ = "mjsim"


def exception_for(message: str) -> MujocoException:
    """Returns the exception for one of MuJoCo's errors."""
    return (OutOfMemory if _LACK_OF_MEMORY.search(message) else MujocoException)(message)
