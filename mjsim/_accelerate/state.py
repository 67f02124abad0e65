"""The state behind an accelerated `MjrContext`, whose own fields it fills in and follows."""

from __future__ import annotations

import contextlib
import functools
import operator
from typing import Any

import mujoco
from mujoco import MjrContext

from mjsim._accelerate import surfaces
from mjsim._accelerate.context import Context, nearest_font_scale
from mjsim._accelerate.framebuffer import Array, Framebuffer, Rect
from mjsim.gl._cpu.backend import Font

OFFSCREEN = int(mujoco.mjtFramebuffer.mjFB_OFFSCREEN)
WINDOW = int(mujoco.mjtFramebuffer.mjFB_WINDOW)
GL_RGB, GL_BGR = 0x1907, 0x80E0
BIG_FONT = int(mujoco.mjtFont.mjFONT_BIG)
FONT_SCALES = range(50, 301, 50)

_MATERIALS = (
    ("mat_texid", "mat_texrepeat", "mat_texuniform") if hasattr(MjrContext, "mat_texid") else ()
)
# Early bindings copy a context's arrays as it is made, so neither side sees the other's changes.
_COPIES_ARRAYS = MjrContext().fogRGBA.flags.owndata
_settings = operator.attrgetter("fontScale", "lineWidth", "shadowSize", "shadowClip", "shadowScale")


@functools.lru_cache(maxsize=None)
def _font_metrics(scale: int) -> list[tuple[int, list[int]]]:
    fonts = Font(0, scale), Font(BIG_FONT, scale)
    return [(font.height, [font.width(bytes([code])) for code in range(127)]) for font in fonts]


class Accelerated(Context):
    def __init__(self, con: MjrContext, model: mujoco.MjModel, frontend: str, look: str) -> None:
        super().__init__(model, frontend, look)
        self.window, self.window_size = Framebuffer(False), surfaces.default_size()
        self.in_hidden_window = surfaces.in_hidden_window()
        self.auxiliary: dict[int, Framebuffer] = {}
        self._tables: list[Array] = [
            getattr(con, name).ravel()[: getattr(model, name).size] for name in _MATERIALS
        ]
        self._fog = model.vis.rgba.fog.copy() if _COPIES_ARRAYS else con.fogRGBA
        self._followed: tuple[Any, ...] = ()
        self.select(con, con.currentBuffer)

    def selected(self, con: MjrContext) -> Framebuffer:
        in_window = con.currentBuffer == WINDOW and self.window_size is not None
        return self.window if in_window else self.offscreen

    def select(self, con: MjrContext, framebuffer: int) -> None:
        in_window = framebuffer == WINDOW and self.window_size is not None
        con.currentBuffer = WINDOW if in_window else OFFSCREEN
        self.buffer = self.selected(con)

    def extent(self, con: MjrContext, buffer: Framebuffer) -> Rect:
        for index, auxiliary in self.auxiliary.items():
            if auxiliary is buffer:
                return 0, 0, int(con.auxWidth[index]), int(con.auxHeight[index])
        size = self.window_size if buffer is self.window else None
        width, height = size or (con.offWidth, con.offHeight)
        return 0, 0, width, height

    def follow(self, con: MjrContext) -> None:
        """Takes over the program's edits of the fields that `mjr_render` reads."""
        settings: Any = _settings(con)
        fields = settings, self._fog.tobytes(), [table.tobytes() for table in self._tables]
        if fields != self._followed:
            self._followed = fields
            self.snapshot = self.snapshot.with_settings(self._fog, *settings)
            if self._tables and self._tables[0].size:
                self.snapshot = self.snapshot.with_materials(*self._tables)

    def describe(self, con: MjrContext, model: mujoco.MjModel, fontscale: int) -> None:
        """Fills in a new context as `mjr_makeContext` would, but for its OpenGL objects."""
        vis, extent = model.vis, model.stat.extent
        con.offWidth, con.offHeight = vis.global_.offwidth, vis.global_.offheight
        con.offSamples, con.shadowSize = min(vis.quality.offsamples, 4), vis.quality.shadowsize
        con.shadowClip, con.shadowScale = extent * vis.map.shadowclip, vis.map.shadowscale
        con.fogStart, con.fogEnd = extent * vis.map.fogstart, extent * vis.map.fogend
        con.fogRGBA, con.lineWidth = vis.rgba.fog, vis.global_.linewidth
        con.windowAvailable = int(self.window_size is not None)
        if hasattr(con, "readPixelFormat"):  # from MuJoCo 2.3.4 on
            con.readPixelFormat = GL_RGB
        con.textureType[: model.ntex] = model.tex_type[: len(con.textureType)]
        if _MATERIALS:
            con.mat_texid[:] = -1
        for name, table in zip(_MATERIALS, self._tables):
            table[:] = getattr(model, name).ravel()[: len(table)]
        self.change_font(con, nearest_font_scale(fontscale), is_new=True)

    def change_font(self, con: MjrContext, scale: int, is_new: bool = False) -> None:
        con.fontScale = scale
        with contextlib.suppress(RuntimeError):  # without fonts, only a program's text fails
            (con.charHeight, widths), (con.charHeightBig, big_widths) = _font_metrics(scale)
            if is_new or not _COPIES_ARRAYS:
                con.charWidth[:], con.charWidthBig[:] = widths, big_widths
