"""Replaces `MjrContext` and the `mjr_*` functions of the official bindings.

The class and the functions stay the same objects, so it does not matter who imported them when.
Each call goes to OpenGL or to a `Context`, according to the `MjrContext` that it is given.
"""

import functools
import operator
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np
from mujoco import MjrContext, MjrRect

from mjsim._accelerate import frontends, report, surfaces
from mjsim._accelerate.context import Context, check_model, check_size, rectangle
from mjsim._accelerate.framebuffer import PLANES, Array, Layer, Rect, pixels
from mjsim._accelerate.redirect import duplicate, redirect
from mjsim._core.errors import MujocoWarning
from mjsim.gl._cpu.backend import COLOR, ZERO_FAR, ZERO_NEAR, draw_overlay

_OFFSCREEN = int(mujoco.mjtFramebuffer.mjFB_OFFSCREEN)
_WINDOW = int(mujoco.mjtFramebuffer.mjFB_WINDOW)
_GL_RGB, _GL_BGR = 0x1907, 0x80E0
_HAS_DEPTH_MAP = hasattr(MjrContext, "readDepthMap")
# The tables of materials that a context copies, in the releases whose mjr_render reads them.
_MATERIALS = (
    () if hasattr(mujoco.MjvGeom, "texid") else ("mat_texid", "mat_texrepeat", "mat_texuniform")
)
# These neither take a context nor need OpenGL.
_UNTOUCHED = ("mjr_findRect", "mjr_defaultRendererInfo", "mjr_getRendererInfo")
# These act on whichever context is current.
_IMPLICIT = ("mjr_rectangle", "mjr_finish", "mjr_getError")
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
        in_window = framebuffer == _WINDOW and self.window_size is not None
        self.buffer = self.window if in_window else self.offscreen
        con.currentBuffer = _WINDOW if in_window else _OFFSCREEN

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


class _Latest(threading.local):
    """What this thread last drew with."""

    con: Callable[[], MjrContext | None] = staticmethod(lambda: None)


# None stands for a context that was freed.
_contexts: weakref.WeakKeyDictionary[MjrContext, Accelerated | None] = weakref.WeakKeyDictionary()
_windows: weakref.WeakSet[MjrContext] = weakref.WeakSet()
_latest = _Latest()


def context_of(con: MjrContext) -> Accelerated | None:
    return _contexts.get(con)


def _rect(viewport: MjrRect) -> Rect:
    if not isinstance(viewport, MjrRect):
        raise TypeError(f"viewport must be a mujoco.MjrRect, not {type(viewport).__name__}.")
    return viewport.left, viewport.bottom, viewport.width, viewport.height


def _count(name: str, plane: int, rect: Rect, array: Array) -> int:
    """Returns the number of values in a plane of the viewport, if the array has that many."""
    count = max(rect[2], 0) * max(rect[3], 0) * (3 if plane == COLOR else 1)
    if array.size < count:
        raise ValueError(
            f"{name} has {array.size} values, and a viewport of {rect[2]}x{rect[3]} needs {count}."
        )
    return count


def _read(context: Context, name: str, plane: int, rect: Rect, out: Array) -> int:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"{name} must be a NumPy array or None, not {type(out).__name__}.")
    count, dtype = _count(name, plane, rect, out), PLANES[plane][0]
    if not count:
        pass
    elif out.dtype == dtype and out.flags.carray:
        context.read(plane, rect, out, True)
    else:
        values: Array = np.zeros(count, dtype)
        context.read(plane, rect, values, True)
        out.flat[:count] = values
    return count


def _given(name: str, plane: int, rect: Rect, values: Array | None) -> Array | None:
    if values is None:
        return None
    dtype, axis, _ = PLANES[plane]
    array: Array = np.array(values, dtype).reshape(-1)
    shape = max(rect[3], 0), max(rect[2], 0), *axis
    return array[: _count(name, plane, rect, array)].reshape(shape)[::-1]


def _text(text: str | bytes) -> bytes:
    if not isinstance(text, str | bytes):
        raise TypeError(f"The text must be str or bytes, not {type(text).__name__}.")
    return text.encode() if isinstance(text, str) else text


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
    rect = check_size(_rect(viewport))
    if rgb is not None:
        order = con.readPixelFormat
        if order not in (_GL_RGB, _GL_BGR):
            raise NotImplementedError(
                f"mjsim does not provide readPixelFormat {order:#x}. Use GL_RGB or GL_BGR."
            )
        count = _read(context, "rgb", COLOR, rect, rgb)
        if order == _GL_BGR:
            rgb.flat[:count] = rgb.flat[:count].reshape(-1, 3)[:, ::-1]
    if depth is not None:
        plane = ZERO_FAR if _HAS_DEPTH_MAP and con.readDepthMap else ZERO_NEAR
        _read(context, "depth", plane, rect, depth)


def mjr_drawPixels(
    context: Accelerated, rgb: Array | None, depth: Array | None, viewport: MjrRect, con: MjrContext
) -> None:
    rect = check_size(_rect(viewport))
    depth = _given("depth", ZERO_FAR, rect, depth)
    if depth is not None and not _HAS_DEPTH_MAP:  # such a release's own buffer is not reversed
        depth = 1 - depth
    context.buffer.add(pixels(rect, _given("rgb", COLOR, rect, rgb), depth))


def mjr_overlay(
    context: Accelerated,
    font: int,
    gridpos: int,
    viewport: MjrRect,
    overlay: str | bytes,
    overlay2: str | bytes,
    con: MjrContext,
) -> None:
    arguments = operator.index(gridpos), _text(overlay), _text(overlay2)

    def paint(plane: int, picture: Array) -> None:
        if plane == COLOR:
            draw_overlay(picture, *arguments)

    context.buffer.add(Layer(check_size(_rect(viewport)), paint=paint))


def mjr_rectangle(
    context: Accelerated | None, viewport: MjrRect, r: float, g: float, b: float, a: float
) -> None:
    if context is None:
        raise RuntimeError("mjr_rectangle has nothing to draw into. Make an MjrContext first.")
    context.buffer.add(rectangle(check_size(_rect(viewport)), (r, g, b), a))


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


def _adopt(con: MjrContext) -> None:
    """Takes over an offscreen context made before `accelerate()`, if its model is known."""
    if con.currentBuffer == _WINDOW and surfaces.window_is_current():
        _windows.add(con)
        return
    frontend, model = frontends.caller(sys._getframe())
    if model is None:
        _windows.add(con)
        warnings.warn(
            "This MjrContext was made before mjsim.accelerate(), so it stays on OpenGL. Call "
            "accelerate() earlier, or use `python -m mjsim run`.",
            MujocoWarning,
            stacklevel=3,
        )
    else:
        _contexts[con] = Accelerated(con, model, frontend)


def _router(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    provided = globals().get(name)
    implicit = name in _IMPLICIT

    def route(*arguments: Any, **keywords: Any) -> Any:
        con = _latest.con() if implicit else keywords.get("con")
        for argument in arguments:
            if isinstance(argument, MjrContext):
                con = argument
        if not isinstance(con, MjrContext):
            if implicit and not surfaces.window_is_current():
                return provided(None, *arguments, **keywords)  # type: ignore[misc]
            return original(*arguments, **keywords)
        _latest.con = weakref.ref(con)

        context = _contexts.get(con)
        if context is None:
            if implicit and con in _contexts:
                return provided(None, *arguments, **keywords)  # type: ignore[misc]
            if con in _contexts or not con.glInitialized:
                raise RuntimeError(
                    f"{name} was given an MjrContext that is freed or empty. Make one with "
                    "mujoco.MjrContext(model, fontscale)."
                )
            if name == "mjr_render" and con not in _windows:
                _adopt(con)
                return route(*arguments, **keywords)
            start = time.perf_counter()
            result = original(*arguments, **keywords)
            if report.FOLDER and name == "mjr_render":
                report.count(report.OPENGL, 1, time.perf_counter() - start)
            return result
        if provided is None:
            raise NotImplementedError(
                f"mjsim.accelerate() does not provide {name} for offscreen frames. Do without it, "
                "or run this program without acceleration."
            )
        return provided(context, *arguments, **keywords)

    return route


def install() -> None:
    for name, function in vars(mujoco._render).items():
        if name.startswith("mjr_") and name not in _UNTOUCHED:
            redirect(function, _router(name, duplicate(function)))
    make, free = MjrContext.__init__, MjrContext.free

    @functools.wraps(make)
    def __init__(con: MjrContext, *arguments: Any, **keywords: Any) -> None:
        if keywords or len(arguments) != 2:
            return make(con, *arguments, **keywords)
        if surfaces.window_is_current():
            make(con, *arguments)
            _windows.add(con)
        else:
            model, fontscale = check_model(arguments[0]), operator.index(arguments[1])
            make(con)
            context = _contexts[con] = Accelerated(con, model, frontends.caller(sys._getframe())[0])
            context.describe(con, fontscale)
        _latest.con = weakref.ref(con)

    @functools.wraps(free)
    def free_either(con: MjrContext, contexts: Any = _contexts) -> None:
        if con in contexts:
            contexts[con] = None
        free(con)

    MjrContext.__init__, MjrContext.free = __init__, free_either
