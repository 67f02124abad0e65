"""What each thread has made current: a stand-in for an OpenGL context, or a real window."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

_EGL_DRAW = 0x3059
_LIBRARIES = ("libEGL.so.1", "libGLX.so.0", "libGL.so.1")


class Target:
    """What mjsim knows of one OpenGL context, real or not."""

    # The MjrContext that last drew here, into whose buffer a call without one draws.
    con: Callable[[], Any] = staticmethod(lambda: None)
    was_shown = False  # of a GLFW window


class StandIn(Target):
    """`size` is that of the hidden buffer which `mjFB_WINDOW` selects. EGL has none."""

    over: int | None = None  # the real context that it would have displaced

    def __init__(self, size: tuple[int, int] | None) -> None:
        self.size = size

    @property
    def is_new(self) -> bool:
        return "con" not in vars(self)

    def make_current(self) -> None:
        """A window that is really current stays so."""
        current.stand_in = self
        if self.is_new:
            self.over = _real_context()


class _Current(threading.local):
    stand_in: StandIn | None = None  # if that was made current last

    def __init__(self) -> None:
        self.real = Target()


current = _Current()
_windows: dict[int, Target] = {}  # GLFW's, by address
_libraries: dict[str, ctypes.CDLL] = {}


def target() -> Target:
    return current.stand_in or current.real


def _window(handle: Any) -> Target:
    return _windows.setdefault(_address(handle), Target())


def _address(handle: Any) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


def watch_glfw(glfw: Any, execute: Callable[[], None]) -> None:
    """Lets a GLFW window displace the stand-in, and notes which windows are meant to be seen."""
    execute()
    make_current, create, show = glfw.make_context_current, glfw.create_window, glfw.show_window

    @functools.wraps(make_current)
    def make_context_current(window: Any) -> None:
        make_current(window)
        if window:
            current.stand_in, current.real = None, _window(window)

    @functools.wraps(create)
    def create_window(*arguments: Any, **keywords: Any) -> Any:
        window = create(*arguments, **keywords)
        if window:
            _windows[_address(window)] = Target()
            _window(window).was_shown = bool(glfw.get_window_attrib(window, glfw.VISIBLE))
        return window

    @functools.wraps(show)
    def show_window(window: Any) -> None:
        show(window)
        _window(window).was_shown = True

    for function in (make_context_current, create_window, show_window):
        setattr(glfw, function.__name__, function)


def _find_libraries() -> None:
    """Takes hold of those that the program has loaded, and loads none."""
    with open("/proc/self/maps", "rb") as file:
        maps = file.read()
    for name in _LIBRARIES:
        if name not in _libraries and f"/{name}".encode() in maps:
            with contextlib.suppress(OSError):
                _libraries[name] = ctypes.CDLL(name, os.RTLD_NOLOAD)


def _ask(library: str, name: str, *arguments: int) -> int | None:
    function = getattr(_libraries.get(library), name, None)
    if function is None:
        return None
    function.restype = ctypes.c_void_p
    return function(*arguments)


def _known_context() -> int | None:
    egl, *glx = _LIBRARIES
    if _ask(egl, "eglGetCurrentSurface", _EGL_DRAW):
        return _ask(egl, "eglGetCurrentContext")
    return next(filter(None, (_ask(name, "glXGetCurrentContext") for name in glx)), None)


def _real_context() -> int | None:
    """Returns the GLX or EGL context that is current on this thread, if it has a surface."""
    if context := _known_context():
        return context
    _find_libraries()
    return _known_context()


def _glfw_window() -> Any:
    """Returns GLFW's current window, unless another toolkit's has displaced it."""
    glfw = sys.modules.get("glfw")
    if glfw is None:
        return None
    # Before glfw.init(), and for the API that a window does not use, the questions are errors.
    callback = glfw.set_error_callback(lambda *error: None)
    try:
        window = glfw.get_current_context()
        if not window:
            return None
        getters = (getattr(glfw, f"get_{api}_context", None) for api in ("glx", "egl"))
        real = _real_context()
        return window if not real or any(get(window) == real for get in getters if get) else None
    finally:
        glfw.set_error_callback(callback)


def window_is_current() -> bool:
    """Whether OpenGL would now draw into a GLFW window that is shown, or another toolkit's."""
    stand_in = current.stand_in
    if window := _glfw_window():
        glfw = sys.modules["glfw"]
        states = (glfw.get_window_attrib(window, state) for state in (glfw.VISIBLE, glfw.ICONIFIED))
        return not stand_in and (_window(window).was_shown or any(states))
    # Other toolkits make their windows current unseen, so a stand-in counts only just after it
    # was made. A mistake in this direction costs time, and in the other a black window.
    real = _real_context()
    return bool(real) and not (stand_in and stand_in.is_new and stand_in.over == real)


def in_hidden_window() -> bool:
    """Whether the current context, for which mjsim is about to draw, is a GLFW window's."""
    return not current.stand_in and bool(_glfw_window())


def default_size() -> tuple[int, int] | None:
    """Returns the size of the hidden buffer that `mjFB_WINDOW` would select, if there is one."""
    if current.stand_in:
        return current.stand_in.size
    window = _glfw_window()
    return tuple(sys.modules["glfw"].get_framebuffer_size(window)) if window else None
