"""GLFW: a context in a window, shown or hidden, on the display's device."""

from __future__ import annotations

import contextlib
import os
import weakref
from collections.abc import Callable
from typing import Any

from mjsim.gl._opengl.platforms import egl
from mjsim.gl._opengl.platforms.base import GlContext, is_global, is_loaded

_OFFSCREEN = (
    'Without a display, render offscreen: sim.render(width, height) with backend="cpu", "egl" or '
    '"osmesa", or mjsim.VideoRecorder. `xvfb-run` gives a virtual display.'
)
_DRIVER = "Install the GPU's OpenGL driver, or run `apt install libgl1 libgl1-mesa-dri`."


def _library() -> Any:
    try:
        import glfw
    except ImportError as error:
        raise RuntimeError(f"GLFW did not load: {error}. Run `pip install glfw`.") from error
    return glfw


def _attempt(action: str, remedy: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls GLFW, and raises its error, which is a warning by default."""
    glfw = _library()
    reporting, glfw.ERROR_REPORTING = glfw.ERROR_REPORTING, "ignore"
    try:
        if result := function(*arguments):
            return result
        cause = (glfw.get_error()[1] or b"no reason given").decode(errors="replace")
        raise RuntimeError(f"GLFW could not {action} ({cause}). {remedy}")
    finally:
        glfw.ERROR_REPORTING = reporting


class GlfwContext(GlContext):
    """Current only while it draws, since other code may destroy the window or terminate GLFW."""

    name = "glfw"

    def __init__(self, size: tuple[int, int] = (1, 1), title: str | None = None) -> None:
        """Opens a window, which is hidden if it has no title."""
        self._glfw = glfw = _library()
        if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise RuntimeError(f"There is no display: DISPLAY is not set. {_OFFSCREEN}")
        _attempt("open the display", f"Check DISPLAY. {_OFFSCREEN}", glfw.init)
        glfw.default_window_hints()
        glfw.window_hint(glfw.VISIBLE, title is not None)
        try:
            arguments = (*size, title or "mjsim", None, None)
            self.window = _attempt("create a window", _DRIVER, glfw.create_window, *arguments)
        finally:
            glfw.default_window_hints()

        # pyglfw drops a window's callbacks when anyone destroys it, and so reports its end.
        def witness(window: Any, maximized: int) -> None:
            pass

        glfw.set_window_maximize_callback(self.window, witness)
        self._witness = weakref.ref(witness)
        self.attach()

    @property
    def exists(self) -> bool:
        return self._witness() is not None

    def address(self, function: bytes) -> int | None:
        return self._glfw.get_proc_address(function.decode())

    def prepare(self) -> None:
        # A context can be current on one thread only.
        if self.exists and bytes(self._glfw.get_current_context()) == bytes(self.window):
            self._glfw.make_context_current(None)

    def attach(self) -> None:
        if not self.exists:
            raise RuntimeError(
                "Other code has destroyed this context's window, or called glfw.terminate(). "
                "Make a new context."
            )
        self._glfw.make_context_current(self.window)

    def detach(self) -> None:
        if self.exists:
            self._glfw.make_context_current(None)

    def expose(self) -> None:
        # MuJoCo would take OSMesa's functions before GLX's. EGL's serve GLX too.
        if is_loaded("libOSMesa.so.8") or is_global("OSMesaGetProcAddress"):
            with contextlib.suppress(RuntimeError):
                egl.expose()

    def free(self) -> None:
        if self.exists:
            self.detach()
            self._glfw.destroy_window(self.window)
