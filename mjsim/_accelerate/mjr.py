"""The `mjr_*` functions. After the context's state, each has the official one's parameters."""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np
from mujoco import MjrContext, MjrRect

from mjsim._accelerate import arguments, painting, surfaces
from mjsim._accelerate.arguments import integer
from mjsim._accelerate.context import check_size
from mjsim._accelerate.figure import Plot
from mjsim._accelerate.framebuffer import PLANES, Array, Framebuffer, Rect, blank, overlap
from mjsim._accelerate.recording import COLOR, ZERO_FAR, ZERO_NEAR
from mjsim._accelerate.state import BIG_FONT, FONT_SCALES, GL_BGR, GL_RGB, Accelerated
from mjsim.gl._cpu.backend import Font

_HAS_DEPTH_MAP = hasattr(MjrContext, "readDepthMap")  # before, OpenGL's depth was not reversed


def mjr_render(context: Accelerated, viewport: MjrRect, scn: Any, con: MjrContext) -> None:
    if context.in_hidden_window and context.buffer is context.window:  # noqa: SIM102
        if surfaces.window_is_current():
            raise RuntimeError(
                "This MjrContext was made while its window was hidden, so mjsim draws its frames "
                "and the window would stay empty. Show the window before making the context."
            )
    context.follow(con)
    if context.render(arguments.rect(viewport), scn):
        context.buffer = context.selected(con)


# Pixels


def _read(
    context: Accelerated, buffer: Framebuffer, name: str, plane: int, rect: Rect, out: Array
) -> Array:
    """Returns the packed values."""
    if not out.flags.writeable or not out.flags.forc:
        raise ValueError(f"The {name} buffer must be C-contiguous and writable.")
    out = out if out.flags.c_contiguous else out.T  # OpenGL fills its memory in order
    # Of another type, the official bindings fill a copy and drop it.
    fits = out.dtype == PLANES[plane][0] and out.flags.aligned
    values = out if fits else out.astype(PLANES[plane][0])
    if rect[2] and rect[3]:
        context.read(buffer, plane, rect, values)
    if values is not out:
        out[...] = values
    return out


def mjr_readPixels(
    context: Accelerated, rgb: Any, depth: Any, viewport: MjrRect, con: MjrContext
) -> None:
    rect, rgb, depth = arguments.pixels(viewport, rgb, depth)
    # A window's context reads whichever buffer is bound, and in one format.
    in_window = context.selected(con) is context.window
    if not in_window and (rgb is not None or depth is not None):
        context.buffer = context.offscreen
    if rgb is not None:
        order = GL_RGB if in_window else getattr(con, "readPixelFormat", GL_RGB)
        if order not in (GL_RGB, GL_BGR):
            raise NotImplementedError(
                f"mjsim does not provide readPixelFormat {order:#x}. Use GL_RGB or GL_BGR."
            )
        rgb = _read(context, context.buffer, "rgb", COLOR, rect, rgb)
        if order == GL_BGR:
            colors = rgb.reshape(-1)[: 3 * rect[2] * rect[3]].reshape(-1, 3)
            colors[:] = colors[:, ::-1]
    if depth is not None:
        plane = ZERO_FAR if _HAS_DEPTH_MAP and con.readDepthMap else ZERO_NEAR
        _read(context, context.buffer, "depth", plane, rect, depth)


def _under(context: Accelerated, plane: int, rect: Rect, values: Array) -> tuple[Array, Array]:
    picture = blank(plane, rect)
    picture[:] = values.reshape(-1)[: picture.size].reshape(picture.shape)
    return overlap(context.buffer.array(plane, rect), picture, rect[0], rect[1])


def mjr_drawPixels(
    context: Accelerated, rgb: Any, depth: Any, viewport: MjrRect, con: MjrContext
) -> None:
    rect, rgb, depth = arguments.pixels(viewport, rgb, depth)
    # mjr_render leaves the depth test on, and drawing in two dimensions turns it off.
    tested = context.tests_depth and context.buffer not in context.auxiliary.values()
    if rgb is not None:
        old, new = _under(context, COLOR, rect, rgb)
        shown: Any = True
        if tested:  # colours lie at OpenGL's depth 0: the far plane if reversed, else the near one
            depths, _ = _under(context, ZERO_FAR, rect, blank(ZERO_FAR, rect))
            if _HAS_DEPTH_MAP:
                shown = depths[..., None] <= 0
            else:
                depths[:] = 1
        np.copyto(old, new, where=shown)
    if depth is not None and tested:
        old, new = _under(context, ZERO_FAR, rect, depth)
        np.maximum(old, np.clip(new if _HAS_DEPTH_MAP else 1 - new, 0, 1), out=old)


def mjr_blitBuffer(
    context: Accelerated,
    src: MjrRect,
    dst: MjrRect,
    flg_color: int,
    flg_depth: int,
    con: MjrContext,
) -> None:
    taken, given = arguments.rect(src), arguments.rect(dst)
    planes = [COLOR] * bool(integer(flg_color)) + [ZERO_FAR] * bool(integer(flg_depth))
    if context.window_size is None or not planes:
        return
    source = context.buffer = context.selected(con)
    target = context.offscreen if source is context.window else context.window
    for plane in planes:
        arrays = [buffer.array(plane, context.extent(con, buffer)) for buffer in (source, target)]
        painting.blit(arrays[0], taken, arrays[1], given, ZERO_FAR not in planes)


# Buffers


def mjr_setBuffer(context: Accelerated, framebuffer: int, con: MjrContext) -> None:
    context.select(con, integer(framebuffer))


def mjr_restoreBuffer(context: Accelerated, con: MjrContext) -> None:
    context.select(con, con.currentBuffer)


def mjr_maxViewport(context: Accelerated, con: MjrContext) -> MjrRect:
    return MjrRect(*context.extent(con, context.selected(con)))


def mjr_resizeOffscreen(context: Accelerated, width: int, height: int, con: MjrContext) -> None:
    con.offWidth, con.offHeight = integer(width), integer(height)


def _auxiliary(index: int, con: MjrContext) -> int:
    if not 0 <= integer(index) < len(con.auxWidth):
        raise mujoco.FatalError("Invalid aux buffer index")
    return integer(index)


def mjr_addAux(
    context: Accelerated, index: int, width: int, height: int, samples: int, con: MjrContext
) -> None:
    index, samples = _auxiliary(index, con), min(integer(samples), 4)
    _, _, width, height = check_size((0, 0, integer(width), integer(height)))
    context.auxiliary.pop(index, None)
    if width > 0 and height > 0:
        con.auxWidth[index], con.auxHeight[index], con.auxSamples[index] = width, height, samples
        context.auxiliary[index] = Framebuffer(samples > 0)
        context.buffer = context.selected(con)


def mjr_setAux(context: Accelerated, index: int, con: MjrContext) -> None:
    index = _auxiliary(index, con)
    if index not in context.auxiliary:
        raise mujoco.FatalError(f"auxFBO {index} does not exist")
    context.buffer = context.auxiliary[index]


def mjr_blitAux(
    context: Accelerated, index: int, src: MjrRect, left: int, bottom: int, con: MjrContext
) -> None:
    taken = arguments.rect(src)
    if source := context.auxiliary.get(_auxiliary(index, con)):
        context.buffer = context.selected(con)
        given = integer(left), integer(bottom), taken[2], taken[3]
        colors = source.array(COLOR, context.extent(con, source))
        painting.blit(colors, taken, _colors(context, con), given, False)


# Drawing in two dimensions


def _colors(context: Accelerated, con: MjrContext) -> Array:
    return context.buffer.array(COLOR, check_size(context.extent(con, context.buffer)))


def mjr_rectangle(
    context: Accelerated | None, viewport: MjrRect, r: float, g: float, b: float, a: float
) -> None:
    if context is None:  # OpenGL, too, draws nothing without one
        return
    rect = arguments.rect(viewport)
    if rect[2] > 0 and rect[3] > 0:
        context.viewport, context.tests_depth = rect, False
        color = float(r), float(g), float(b)
        painting.fill(context.buffer.array(COLOR, rect), rect, color, float(a))


def mjr_text(
    context: Accelerated,
    font: int,
    txt: Any,
    con: MjrContext,
    x: float,
    y: float,
    r: float,
    g: float,
    b: float,
) -> None:
    pen, text, x, y = Font(integer(font), con.fontScale), arguments.text(txt), float(x), float(y)
    left, bottom, width, height = context.viewport
    context.tests_depth = False
    if 0 <= x <= 1 and 0 <= y <= 1:
        place = left + int(x * width + 1e-4), bottom + int(y * height + 1e-4)
        pen.write(_colors(context, con), *place, text, (r, g, b))


def mjr_overlay(
    context: Accelerated,
    font: int,
    gridpos: int,
    viewport: MjrRect,
    overlay: Any,
    overlay2: Any,
    con: MjrContext,
) -> None:
    pen, rect = Font(integer(font), con.fontScale), arguments.rect(viewport)
    columns = arguments.text(overlay), arguments.text(overlay2)
    if rect[2] > 0 and rect[3] > 0:
        context.viewport = pen.overlay(_colors(context, con), integer(gridpos), rect, *columns)
        context.tests_depth = False


def mjr_label(
    context: Accelerated,
    viewport: MjrRect,
    font: int,
    txt: Any,
    r: float,
    g: float,
    b: float,
    a: float,
    rt: float,
    gt: float,
    bt: float,
    con: MjrContext,
) -> None:
    # A label's text has no outline.
    pen = Font(BIG_FONT if integer(font) == BIG_FONT else 0, con.fontScale)
    text = arguments.text(txt)
    mjr_rectangle(context, viewport, r, g, b, a)
    left, bottom, width, height = arguments.rect(viewport)
    x, y = max((width - pen.width(text)) // 2, 0), int((height - pen.height) / 2)
    if width > 0 and height > 0 and y >= 0:
        pen.write(_colors(context, con), left + x, bottom + y, text, (rt, gt, bt))


def mjr_figure(context: Accelerated, viewport: MjrRect, fig: Any, con: MjrContext) -> None:
    rect = arguments.rect(viewport)
    if not isinstance(fig, mujoco.MjvFigure):
        raise TypeError(f"fig must be a mujoco.MjvFigure, not {type(fig).__name__}.")
    if rect[2] > 0 and rect[3] > 0:
        plot = Plot(_colors(context, con), rect, fig, con.fontScale, context.buffer.multisample)
        plot.draw()
        context.viewport, context.tests_depth = plot.viewport, False


def mjr_changeFont(context: Accelerated, fontscale: int, con: MjrContext) -> None:
    if integer(fontscale) not in FONT_SCALES:
        raise mujoco.FatalError("Invalid fontscale")
    context.change_font(con, integer(fontscale))


# Assets


def mjr_uploadTexture(context: Accelerated, m: Any, con: MjrContext, texid: int) -> None:
    context.upload(m, "texture", integer(texid))


def mjr_uploadMesh(context: Accelerated, m: Any, con: MjrContext, meshid: int) -> None:
    context.upload(m, "mesh", integer(meshid))


def mjr_uploadHField(context: Accelerated, m: Any, con: MjrContext, hfieldid: int) -> None:
    context.upload(m, "height field", integer(hfieldid))


def mjr_finish(context: Accelerated | None) -> None:
    pass


def mjr_getError(context: Accelerated | None) -> int:
    return 0
