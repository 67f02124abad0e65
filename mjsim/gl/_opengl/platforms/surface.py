"""A GLFW window that is shown: its events, its size and its buffers."""

from __future__ import annotations

from collections import deque
from typing import Any

from mjsim.gl._opengl.platforms import lifecycle
from mjsim.gl._opengl.platforms.glfw import GlfwContext

_EVENTS = ("key", "mouse_button", "cursor_pos", "scroll", "window_refresh", "framebuffer_size")
_MAX_EVENTS = 4096
_USUAL_REFRESH_RATE = 60


def _on_wayland(glfw: Any) -> bool:
    if hasattr(glfw, "get_platform"):
        return bool(glfw.get_platform() == glfw.PLATFORM_WAYLAND)
    return b"Wayland" in glfw.get_version_string()  # before 3.4, a library has one platform


class Surface(GlfwContext):
    """`swap` belongs to the context's thread, and the other methods to the caller's."""

    def __init__(self, size: tuple[int, int], title: str) -> None:
        super().__init__(size, title)
        glfw = self._glfw
        self._vsync: bool | None = None
        # A Wayland compositor never tears, and sends a hidden window no signal to swap on.
        self._may_wait = not _on_wayland(glfw)
        # Polling for one window delivers the events of all, so each keeps its own until asked.
        self._events: deque[tuple[str, tuple[Any, ...]]] = deque(maxlen=_MAX_EVENTS)
        for kind in _EVENTS:
            getattr(glfw, f"set_{kind}_callback")(
                self.window,
                lambda _, *details, kind=kind, note=self._events.append: note((kind, details)),
            )
        rates = [glfw.get_video_mode(monitor).refresh_rate for monitor in glfw.get_monitors()]
        self.refresh_rate: int = max(rates, default=0) or _USUAL_REFRESH_RATE

    def poll(self) -> list[tuple[str, tuple[Any, ...]]]:
        """Returns each new event's kind, and the arguments that GLFW gives after the window."""
        with lifecycle.exclusive():
            if self.exists:
                self._glfw.poll_events()
            return [self._events.popleft() for _ in range(len(self._events))]

    @property
    def dismissed(self) -> bool:
        return not self.exists or bool(self._glfw.window_should_close(self.window))

    def dismiss(self) -> None:
        with lifecycle.exclusive():
            if self.exists:
                self._glfw.set_window_should_close(self.window, True)
                self._glfw.hide_window(self.window)

    def size(self) -> tuple[int, int]:
        """In pixels. A side of a minimised window may be 0."""
        with lifecycle.exclusive():
            return self._glfw.get_framebuffer_size(self.window) if self.exists else (0, 0)

    def cursor_height(self) -> int:
        """The height in the units of cursor positions, which a dense display scales."""
        with lifecycle.exclusive():
            return max(1, self._glfw.get_window_size(self.window)[1]) if self.exists else 1

    def swap(self, vsync: bool) -> None:
        vsync = vsync and self._may_wait
        if vsync != self._vsync:
            self._glfw.swap_interval(int(vsync))
            self._vsync = vsync
        self._glfw.swap_buffers(self.window)
