"""The `mjr_*` functions that are provided, and the state behind their `MjrContext`."""

import operator
from typing import Any

import mujoco
import numpy as np
from mujoco import MjrContext, MjrRect

from mjsim._accelerate import layers, surfaces
from mjsim._accelerate.context import Context, check_size
from mjsim._accelerate.framebuffer import PLANES, Array, Rect, blank, pixels
from mjsim.gl._cpu.backend import COLOR, ZERO_FAR, ZERO_NEAR

OFFSCREEN = int(mujoco.mjtFramebuffer.mjFB_OFFSCREEN)
WINDOW = int(mujoco.mjtFramebuffer.mjFB_WINDOW)
_GL_RGB, _GL_BGR = 0x1907, 0x80E0
_HAS_DEPTH_MAP = hasattr(MjrContext, "readDepthMap")
# The tables of materials that a context copies, in the releases whose mjr_render reads them.
_MATERIALS = (
    () if hasattr(mujoco.MjvGeom, "texid") else ("mat_texid", "mat_texrepeat", "mat_texuniform")
)
_settings = operator.attrgetter("lineWidth", "shadowClip", "shadowScale")


class Accelerated(Context):
    """The state behind an `MjrContext`, whose own fields it fills in and follows."""

    def __init__(self, con: MjrContext, model: mujoco.MjModel, frontend: str) -> None:
        super().__init__(model, frontend)
        self.window_size = surfaces.default_size()
        self.in_hidden_window = self.window_size is not None and surfaces.current.size is None
        self._settings = _settings(con)
        self.select(con, con.currentBuffer)

    def select(self, con: MjrContext, framebuffer: int) -> None:
        in_window = framebuffer == WINDOW and self.window_size is not None
        self.buffer = self.window if in_window else self.offscreen
        con.currentBuffer = WINDOW if in_window else OFFSCREEN

    def follow(self, con: MjrContext) -> None:
        """Takes over the program's edits of the fields that `mjr_render` reads."""
        if _settings(con) != self._settings:
            vis = self.model.vis
            self._settings = vis.global_.linewidth, clip, vis.map.shadowscale = _settings(con)
            vis.map.shadowclip = clip / self.model.stat.extent
        for table, own in self._materials(con):
            own[:] = table

    def _materials(self, con: MjrContext) -> list[tuple[Array, Array]]:
        pairs = [(getattr(con, name), getattr(self.model, name).ravel()) for name in _MATERIALS]
        return [(table[: len(own)], own[: len(table)]) for table, own in pairs]

    def describe(self, con: MjrContext, fontscale: int) -> None:
        """Fills in a new context as `mjr_makeContext` would, but for its OpenGL objects."""
        vis, extent = self.model.vis, self.model.stat.extent
        con.offWidth, con.offHeight = vis.global_.offwidth, vis.global_.offheight
        con.offSamples, con.shadowSize = min(vis.quality.offsamples, 4), vis.quality.shadowsize
        con.shadowClip, con.shadowScale = extent * vis.map.shadowclip, vis.map.shadowscale
        con.fogStart, con.fogEnd = extent * vis.map.fogstart, extent * vis.map.fogend
        con.fogRGBA, con.lineWidth = vis.rgba.fog, vis.global_.linewidth
        con.fontScale, con.readPixelFormat = fontscale, _GL_RGB
        con.windowAvailable = int(self.window_size is not None)
        for table, own in self._materials(con):
            table[:] = own
        self._settings = _settings(con)


def _rect(viewport: MjrRect) -> Rect:
    if not isinstance(viewport, MjrRect):
        raise TypeError(f"viewport must be a mujoco.MjrRect, not {type(viewport).__name__}.")
    return viewport.left, viewport.bottom, viewport.width, viewport.height


def _pixel_rect(viewport: MjrRect, rgb: Array | None, depth: Array | None) -> Rect:
    """Checks a viewport and the arrays of its pixels, in the official words."""
    rect = _, _, width, height = _rect(viewport)
    if width < 0 or height < 0:
        raise ValueError(f"The viewport's width and height must be non-negative, not {rect[2:]}.")
    for name, array, channels in (("rgb", rgb, 3), ("depth", depth, 1)):
        if array is None:
            continue
        if not isinstance(array, np.ndarray):
            raise TypeError(f"{name} must be a NumPy array or None, not {type(array).__name__}.")
        if array.size < width * height * channels:
            raise ValueError(
                f"The {name} buffer is too small: it has {array.size} values, and a viewport of "
                f"{width}x{height} needs {width * height * channels}."
            )
    return check_size(rect)


def _read(context: Context, name: str, plane: int, rect: Rect, out: Array) -> None:
    if not out.flags.carray:
        raise ValueError(f"The {name} buffer must be C-contiguous and writable.")
    # Of another type, the official bindings fill a copy and drop it.
    values = out if out.dtype == PLANES[plane][0] else out.astype(PLANES[plane][0])
    if rect[2] and rect[3]:
        context.read(plane, rect, values, True)
    if values is not out:
        out[...] = values


def _given(plane: int, rect: Rect, values: Array | None) -> Array | None:
    if values is None:
        return None
    picture = blank(plane, rect)
    picture[::-1] = values.reshape(-1)[: picture.size].reshape(picture.shape)
    return picture


# The calls that are provided. After the context, each has the official one's parameters.


def mjr_render(context: Accelerated, viewport: MjrRect, scn: Any, con: MjrContext) -> None:
    if context.in_hidden_window and context.buffer is context.window:  # noqa: SIM102
        if surfaces.window_is_current():
            raise RuntimeError(
                "This MjrContext was made while its window was hidden, so mjsim draws its frames "
                "and the window would stay empty. Show the window before making the context."
            )
    context.follow(con)
    context.render(_rect(viewport), scn)


def mjr_readPixels(
    context: Accelerated, rgb: Array | None, depth: Array | None, viewport: MjrRect, con: MjrContext
) -> None:
    rect = _pixel_rect(viewport, rgb, depth)
    if rgb is not None:
        order = con.readPixelFormat
        if order not in (_GL_RGB, _GL_BGR):
            raise NotImplementedError(
                f"mjsim does not provide readPixelFormat {order:#x}. Use GL_RGB or GL_BGR."
            )
        _read(context, "rgb", COLOR, rect, rgb)
        if order == _GL_BGR:
            colors = rgb.reshape(-1)[: 3 * rect[2] * rect[3]].reshape(-1, 3)
            colors[:] = colors[:, ::-1]
    if depth is not None:
        plane = ZERO_FAR if _HAS_DEPTH_MAP and con.readDepthMap else ZERO_NEAR
        _read(context, "depth", plane, rect, depth)


def mjr_drawPixels(
    context: Accelerated, rgb: Array | None, depth: Array | None, viewport: MjrRect, con: MjrContext
) -> None:
    rect = _pixel_rect(viewport, rgb, depth)
    depth = _given(ZERO_FAR, rect, depth)
    if depth is not None and not _HAS_DEPTH_MAP:  # such a release's own buffer is not reversed
        depth = 1 - depth
    context.buffer.add(pixels(rect, _given(COLOR, rect, rgb), depth))


def mjr_overlay(
    context: Accelerated,
    font: int,
    gridpos: int,
    viewport: MjrRect,
    overlay: str | bytes,
    overlay2: str | bytes,
    con: MjrContext,
) -> None:
    rect = check_size(_rect(viewport))
    context.buffer.add(layers.overlay(rect, operator.index(gridpos), overlay, overlay2))


def mjr_text(
    context: Accelerated,
    font: int,
    txt: str | bytes,
    con: MjrContext,
    x: float,
    y: float,
    r: float,
    g: float,
    b: float,
) -> None:
    left, bottom, width, height = context.viewport
    if 0 <= x <= 1 and 0 <= y <= 1:
        position = left + round(x * width), bottom + round(y * height)
        context.buffer.add(layers.text(txt, (r, g, b), position))


def mjr_label(
    context: Accelerated,
    viewport: MjrRect,
    font: int,
    txt: str | bytes,
    r: float,
    g: float,
    b: float,
    a: float,
    rt: float,
    gt: float,
    bt: float,
    con: MjrContext,
) -> None:
    mjr_rectangle(context, viewport, r, g, b, a)
    left, bottom, width, height = context.viewport
    if width > 0 and height > 0:
        centre = left + width // 2, bottom + height // 2
        context.buffer.add(layers.text(txt, (rt, gt, bt), centre, centred=True))


def mjr_rectangle(
    context: Accelerated | None, viewport: MjrRect, r: float, g: float, b: float, a: float
) -> None:
    if context is None:
        raise RuntimeError("mjr_rectangle has nothing to draw into. Make an MjrContext first.")
    context.viewport = check_size(_rect(viewport))
    context.buffer.add(layers.rectangle(context.viewport, (r, g, b), a))


def mjr_setBuffer(context: Accelerated, framebuffer: int, con: MjrContext) -> None:
    context.select(con, operator.index(framebuffer))


def mjr_restoreBuffer(context: Accelerated, con: MjrContext) -> None:
    context.select(con, con.currentBuffer)


def mjr_maxViewport(context: Accelerated, con: MjrContext) -> MjrRect:
    size = context.window_size if context.buffer is context.window else None
    return MjrRect(0, 0, *(size or (con.offWidth, con.offHeight)))


def mjr_resizeOffscreen(context: Accelerated, width: int, height: int, con: MjrContext) -> None:
    con.offWidth, con.offHeight = width, height


def mjr_changeFont(context: Accelerated, fontscale: int, con: MjrContext) -> None:
    con.fontScale = fontscale


def mjr_uploadTexture(context: Accelerated, m: Any, con: MjrContext, texid: int) -> None:
    context.upload(m, "texture", texid)


def mjr_uploadMesh(context: Accelerated, m: Any, con: MjrContext, meshid: int) -> None:
    context.upload(m, "mesh", meshid)


def mjr_uploadHField(context: Accelerated, m: Any, con: MjrContext, hfieldid: int) -> None:
    context.upload(m, "height field", hfieldid)


def mjr_finish(context: Accelerated | None) -> None:
    pass


def mjr_getError(context: Accelerated | None) -> int:
    return 0
