"""What becomes of MuJoCo's warnings: by default, exceptions."""

from __future__ import annotations

import contextlib

from mjsim._core.errors import MujocoException
from mjsim.compat._errors import Callback


def user_warning_raise_exception(warning: bytes) -> None:
    """The default warning callback."""
    text = warning.decode(errors="replace")
    advice = " Check for NaN in simulation." if " in CTRL " in text else ""
    raise MujocoException(f"Got MuJoCo Warning: {text}{advice}")


def user_warning_ignore_exception(warning: bytes) -> None:
    """The warning callback inside `ignore_mujoco_warnings`."""


_callback: Callback = user_warning_raise_exception


def set_warning_callback(callback: Callback) -> None:
    """Has `callback` called with the bytes of a warning, after the call that caused it."""
    global _callback
    if not callable(callback):
        raise TypeError(f"The warning callback must be a function of bytes, not {callback!r}.")
    _callback = callback


def get_warning_callback() -> Callback:
    """Returns the current warning callback."""
    return _callback


def wrap_mujoco_warning() -> contextlib.AbstractContextManager[None]:
    """A `with` block that has no work to do: each call raises what the callbacks raise."""
    return contextlib.nullcontext()


class ignore_mujoco_warnings:
    """A `with` block in which MuJoCo's warnings raise nothing."""

    def __enter__(self) -> ignore_mujoco_warnings:
        self._outer = get_warning_callback()
        set_warning_callback(user_warning_ignore_exception)
        return self

    def __exit__(self, *exception: object) -> None:
        set_warning_callback(self._outer)
