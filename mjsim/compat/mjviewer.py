"""mujoco-py's windows, on mjsim's viewer, whose mouse and keys they have."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import mjsim
from mjsim._core import looks
from mjsim.compat._drawing import show_stored_poses
from mjsim.compat._fields import Array
from mjsim.compat._frame import Frame
from mjsim.compat._missing import Missing as _Missing
from mjsim.compat._view import View, checked_image

__getattr__ = _Missing("mjviewer")
__all__ = ["MjRenderContextWindow", "MjViewer", "MjViewerBasic"]

_GL_DEPTH_TEST, _GL_UNPACK_ALIGNMENT, _GL_UNSIGNED_BYTE, _GL_RGB = 0xB71, 0xCF5, 0x1401, 0x1907


class _Window(mjsim.MjViewer):
    def __init__(self, sim: Any, owner: MjRenderContextWindow) -> None:
        super().__init__(sim, title="mujoco_py")
        self._owner = owner
        self.pictures: list[tuple[Array, int, int]] = []  # to be pasted over this state's frames

    def _due(self, sim_time: float, now: float) -> float | None:
        if self._owner._render_every_frame:
            return None
        if not (speed := self._owner._run_speed) > 0:
            raise ValueError(f"_run_speed must be above 0, not {speed}.")
        return super()._due(sim_time / speed, now)

    def _swap_action(self) -> Callable[[], None]:
        swap, pictures = super()._swap_action(), self.pictures

        def paste_and_swap() -> None:
            self.paste(pictures)
            swap()

        return paste_and_swap if pictures else swap

    def key_callback(self, window: Any, key: int, scancode: int, action: int, mods: int) -> None:
        self._owner.key_callback(window, key, scancode, action, mods)

    def paste(self, pictures: list[tuple[Array, int, int]]) -> None:
        """Runs on the context's thread, over the finished frame."""

        def call(name: bytes, *arguments: Any) -> None:
            ctypes.CFUNCTYPE(None)(self._surface.address(name) or 0)(*arguments)

        call(b"glDisable", _GL_DEPTH_TEST)
        call(b"glPixelStorei", _GL_UNPACK_ALIGNMENT, 1)
        for image, left, bottom in pictures:
            height, width, _ = image.shape
            call(b"glWindowPos2i", left, bottom)
            call(b"glDrawPixels", width, height, _GL_RGB, _GL_UNSIGNED_BYTE, image.ctypes)


class MjRenderContextWindow(View):
    """Shows a sim in a window, one frame for each `render`."""

    offscreen = False
    _hide_overlay = False
    _render_every_frame = True
    _run_speed = 1.0
    _has_captions = False

    def __init__(self, sim: Any) -> None:
        self.render_swap_callback: Callable[[], object] | None = None
        self._pictures: list[tuple[Array, int, int]] = []
        self._attach(sim)

    def _open(self, sim: Any) -> _Window:
        return _Window(sim, self)

    @property
    def window(self) -> Any:
        """The pyglfw handle, which the client may destroy."""
        return self._native.window

    @property
    def _paused(self) -> bool:
        return self._native.paused

    @_paused.setter
    def _paused(self, value: bool | None) -> None:
        self._native.paused = bool(value)

    def key_callback(self, window: Any, key: int, scancode: int, action: int, mods: int) -> None:
        """Acts on a key, given as GLFW gives it. Override it to add your own."""
        native, shown = self._native, self._native.show_overlay
        mjsim.MjViewer.key_callback(native, window, key, scancode, action, mods)
        if self._has_captions and native.show_overlay != shown:
            self._hide_overlay = shown

    def draw_pixels(self, image: Array, left: int, bottom: int) -> None:
        """Pastes a picture, bottom row first, over the next frame."""
        self._pictures.append((checked_image(image).copy(), int(left), int(bottom)))

    def _compose(self) -> None:
        self._prepare(self._native, overlay=not self._hide_overlay)
        show_stored_poses(self._native)

    def render(self) -> None:
        """Shows the poses stored in the data. Raises SystemExit once the user closes the window."""
        native = self._native
        native.show_overlay = self._has_captions and not self._hide_overlay
        self._compose()
        if self.render_swap_callback is not None:
            self.render_swap_callback()
        native.pictures, self._pictures = self._pictures, []
        if not native.render():
            raise SystemExit(0)

    def read_pixels(
        self, width: int, height: int, depth: bool = True, segmentation: bool = False
    ) -> Any:
        """Draws the window's view at this size, on the CPU. See `MjRenderContext.read_pixels`."""
        with mjsim.MjRenderContextOffscreen(self.sim, look=looks.COMPAT) as context:
            context._apply_settings(self._native._settings())
            self._prepare(context, overlay=not self._hide_overlay)
            frame = Frame.drawn(context, width, height, None, depth, segmentation)
        return frame.read(width, height, depth, segmentation)

    def _read_pixels_as_in_window(self, resolution: tuple[int, int] | None = None) -> Array:
        """Returns the window's picture, with row 0 at the top."""
        if resolution is not None:
            return self.read_pixels(*resolution, depth=False)[::-1]
        self._compose()
        try:
            return self._native.screenshot()
        finally:
            self._native._skip_frame()


class MjViewerBasic(MjRenderContextWindow):
    """The same as `MjRenderContextWindow`."""


class MjViewer(MjViewerBasic):
    """Runs at `_run_speed` times real time, unless `_render_every_frame` is set.

    Markers and overlays last one `render`. `_hide_overlay` hides all text.
    """

    _render_every_frame = False
    _has_captions = True

    def render(self) -> None:
        try:
            super().render()
        finally:
            self._markers.clear()
            self._overlay.clear()
