"""A stand-in for OpenGL contexts, and what each thread has made current."""

import contextlib
import ctypes
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from mjsim._imports import Hook


class _Current(threading.local):
    size: tuple[int, int] | None = None  # of the stand-in, if that was made current last


current = _Current()


class GLContext:
    """Takes the place of an offscreen OpenGL context. A window that is current stays so."""

    def __init__(self, max_width: int = 640, max_height: int = 480, device_id: int = -1) -> None:
        self._size = (max_width, max_height)

    def make_current(self) -> None:
        current.size = self._size

    @contextlib.contextmanager
    def as_current(self) -> Iterator[None]:
        before = current.size
        self.make_current()
        try:
            yield
        finally:
            current.size = before

    def free(self) -> None:
        if current is not None and current.size is self._size:  # None as Python exits
            current.size = None


def stand_in(name: str) -> Hook:
    """Returns a hook for a module whose class `name` opens OpenGL. The module is never run."""

    def hook(module: ModuleType, execute: Callable[[], None]) -> None:
        real = getattr(module, name, GLContext)
        if real is not GLContext:  # the program may have imported it by name
            real.__new__ = staticmethod(  # type: ignore[method-assign]
                lambda cls, *a, **k: GLContext(*a, **k) if cls is real else object.__new__(cls)
            )
        setattr(module, name, GLContext)

    return hook


def watch_glfw(glfw: Any, execute: Callable[[], None]) -> None:
    """Lets a GLFW window displace the stand-in, as it would a real context."""
    execute()
    original = glfw.make_context_current

    @functools.wraps(original)
    def make_context_current(window: Any) -> None:
        original(window)
        if window:
            current.size = None

    glfw.make_context_current = make_context_current


def _glfw_window() -> Any:
    glfw = sys.modules.get("glfw")
    if glfw is None or current.size is not None:
        return None
    # Before glfw.init(), the question is an error.
    callback = glfw.set_error_callback(lambda *error: None)
    try:
        return glfw.get_current_context()
    finally:
        glfw.set_error_callback(callback)


def _glx_is_current() -> bool:
    for name in ("libGLX.so.0", "libGL.so.1"):
        with contextlib.suppress(OSError, AttributeError):
            query = ctypes.CDLL(name, os.RTLD_NOLOAD).glXGetCurrentContext
            query.restype = ctypes.c_void_p
            return bool(query())
    return False


def window_is_current() -> bool:
    """Whether OpenGL would now draw into a visible GLFW window, or one of another toolkit's."""
    if window := _glfw_window():
        glfw = sys.modules["glfw"]
        return bool(glfw.get_window_attrib(window, glfw.VISIBLE))
    return current.size is None and _glx_is_current()


def default_size() -> tuple[int, int] | None:
    """Returns the size of the hidden buffer that `mjFB_WINDOW` would select. EGL has none."""
    if window := _glfw_window():
        return tuple(sys.modules["glfw"].get_framebuffer_size(window))
    return None if os.environ.get("MUJOCO_GL") == "egl" else current.size
