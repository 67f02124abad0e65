"""The names that clients take from `mujoco_py.builder`."""

from mjsim._core.errors import MujocoException
from mjsim.compat import cymj, functions
from mjsim.compat._callbacks import build_callback_fn
from mjsim.compat._missing import Missing as _Missing
from mjsim.compat._warnings import (
    ignore_mujoco_warnings,
    user_warning_ignore_exception,
    user_warning_raise_exception,
)

__getattr__ = _Missing("builder")

__all__ = [
    "MujocoException",
    "build_callback_fn",
    "cymj",
    "functions",
    "ignore_mujoco_warnings",
    "user_warning_ignore_exception",
    "user_warning_raise_exception",
]
