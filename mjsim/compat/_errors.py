"""Errors as programs for mujoco-py catch them, and the callback that hears of MuJoCo's."""

from __future__ import annotations

from typing import Callable

Callback = Callable[[bytes], object]

_callback: Callback | None = None


class BadValue(ValueError, AssertionError):
    """A value that mujoco-py refused with `assert`."""


class BadType(TypeError, AssertionError):
    """A type that mujoco-py refused with `assert`."""


def set_error_callback(err_callback: Callback | None) -> None:
    """Has `err_callback` called with the bytes of an engine error, after the call has ended.

    What it raises reaches the caller. If it returns, the call raises `MujocoException`.
    """
    global _callback
    if not (err_callback is None or callable(err_callback)):
        raise TypeError(f"The error callback must be a function of bytes, not {err_callback!r}.")
    _callback = err_callback


def get_error_callback() -> Callback | None:
    """Returns the current error callback."""
    return _callback


def report(message: object) -> bool:
    """Tells the callback of an error, and returns whether there is one."""
    if _callback is not None:
        _callback(message if isinstance(message, bytes) else str(message).encode())
    return _callback is not None
