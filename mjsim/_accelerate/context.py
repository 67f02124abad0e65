"""What an mjrContext is on the CPU: a model's assets as of its making, and framebuffers."""

from __future__ import annotations

import collections
import time
import weakref
from typing import Any

import mujoco
import numpy as np

from mjsim._accelerate import check, models, painting, report, settings
from mjsim._accelerate.framebuffer import PLANES, Array, Framebuffer, Rect, blank, draw_into, part
from mjsim._accelerate.recording import COLOR, ZERO_FAR, RecordedScene
from mjsim._core import names
from mjsim._core.arrays import writable
from mjsim._core.checks import MAX_SIDE
from mjsim._core.guard import Guard
from mjsim._core.looks import INSTALLED
from mjsim.gl._cpu.backend import CpuBackend, FixedAssets, ModelSnapshot

# What stands behind each accelerated MjrContext, or None once that is freed.
CONTEXTS: weakref.WeakKeyDictionary[mujoco.MjrContext, Any] = weakref.WeakKeyDictionary()

# The snapshots of the last few contexts that drew. They keep prepared meshes and textures alive for
# programs that compile the same ones into a new model at each reset.
_retired: collections.deque[tuple[ModelSnapshot, FixedAssets | None]]
_retired = collections.deque(maxlen=3)


def check_model(model: mujoco.MjModel) -> mujoco.MjModel:
    if not isinstance(model, mujoco.MjModel):
        raise TypeError(
            f"model must be a mujoco.MjModel, not {type(model).__module__}.{type(model).__name__}. "
            "For dm_control's, pass model.ptr."
        )
    return model


def nearest_font_scale(asked: int) -> int:
    """Returns the one that `mjr_makeContext` takes."""
    return min(max((int(asked) + 25) // 50 * 50, 100), 300)


def check_size(rect: Rect) -> Rect:
    if max(rect) > MAX_SIDE:
        raise ValueError(f"The viewport {rect} is too large. The limit is {MAX_SIDE} pixels.")
    return rect


class Context:
    """`frontend` is the name under which `run --report` counts its frames."""

    _drew = False

    def __init__(
        self, model: mujoco.MjModel, frontend: str, look: str = INSTALLED, font_scale: int = 150
    ) -> None:
        # The program may edit or free its model.
        self._fixed = models.fixed_assets(check_model(model), look)
        self.snapshot = ModelSnapshot(model, look, nearest_font_scale(font_scale), self._fixed)
        self.frontend = frontend
        self.offscreen = self.buffer = Framebuffer(model.vis.quality.offsamples > 0)
        self.unwanted: tuple[int, ...] = ()  # planes that the front end is known to throw away
        self.sampler = check.watch(model, frontend, look)
        self._backend, self._guard = CpuBackend(settings.current.threads, look), Guard()
        # OpenGL's state that one call leaves for the next.
        self.viewport: Rect = (0, 0, 0, 0)
        self.tests_depth = False

    def __del__(self, retire: Any = _retired.append) -> None:
        if self._drew:
            retire((self.snapshot, self._fixed))

    def render(
        self, rect: Rect, scene: mujoco.MjvScene, segmented: bool = False
    ) -> list[tuple[Rect, RecordedScene]]:
        """As `mjr_render`. `segmented` acts as the flag mjRND_SEGMENT. Returns each eye's view."""
        start = time.perf_counter()
        left, bottom, width, height = check_size(rect)
        if not isinstance(scene, mujoco.MjvScene):
            raise TypeError(f"The scene must be a mujoco.MjvScene, not {type(scene).__name__}.")
        never_updated = not scene.ngeom and not scene.camera[0].frustum_near
        if width <= 0 or height <= 0 or never_updated:
            return []
        buffer, eyes = self.buffer, [(-1, rect)]
        if scene.stereo:
            half = width // 2
            eyes = [(eye, (left + eye * half, bottom, half, height)) for eye in (0, 1) if half]
            if width % 2:
                for plane in (COLOR, ZERO_FAR):
                    part(buffer.array(plane, rect), rect)[:] = 0
        views = []
        for eye, self.viewport in eyes:
            recorded = RecordedScene(
                self._backend, self._guard, self.snapshot, scene, eye, buffer.multisample, segmented
            )
            buffer.add(self.viewport, recorded)
            views.append((self.viewport, recorded))
        if scene.framewidth:
            self._add_frame(scene.framewidth, scene.framergb)
        self._drew = self.tests_depth = True
        if report.FOLDER:
            report.count(self.frontend, 1, time.perf_counter() - start)
        if self.sampler and not segmented:
            self.sampler.frame(scene, width, height, buffer.multisample, lambda: self._colors(rect))
        return views

    def _colors(self, rect: Rect) -> Array:
        picture = blank(COLOR, rect)
        self.buffer.read(COLOR, rect, picture, False)
        return picture

    def _add_frame(self, thickness: int, color: Array) -> None:
        left, bottom, width, height = self.viewport
        colors = self.buffer.array(COLOR, self.viewport)
        for y in (bottom, bottom + height - thickness):
            painting.fill(colors, (left, y, width, thickness), color)
        for x in (left, left + width - thickness):
            painting.fill(colors, (x, bottom, thickness, height), color)

    def read(self, buffer: Framebuffer, plane: int, rect: Rect, out: Array) -> None:
        """As `mjr_readPixels`, for one plane."""
        if plane not in self.unwanted:
            start = time.perf_counter()
            buffer.read(plane, rect, out, True)
            self._count_time_since(start)

    def _count_time_since(self, start: float) -> None:
        if report.FOLDER:
            report.count(self.frontend, 0, time.perf_counter() - start)

    def picture(
        self, scene: mujoco.MjvScene, width: int, height: int, plane: int, out: Array | None
    ) -> Array:
        """Draws a scene and returns one plane of it, as `mujoco.Renderer.render` does."""
        dtype, axis, empty = PLANES[plane]
        rect, shape = (0, 0, width, height), (height, width, *axis)
        given = out
        if out is not None and not isinstance(out, np.ndarray):
            out = writable(out, "out", shape, dtype)
        if out is not None and out.shape != shape:
            raise ValueError(f"Expected `out.shape == {shape}`, not {out.shape}.")
        fits = out is not None and out.dtype == dtype and out.flags.carray
        result: Array = out if fits and out is not None else np.empty(shape, dtype)
        views = self.render(rect, scene, segmented=plane != COLOR)
        start = time.perf_counter()
        if plane == COLOR:
            self.buffer.read(COLOR, rect, result, False)
        elif len(views) == 1:
            views[0][1].draw(plane, width, height, result, False)
        else:
            result[:] = empty
            for view in views:
                draw_into(result[::-1], plane, *view)
        self._count_time_since(start)
        if out is not None and not fits:
            np.copyto(out, result, casting="unsafe")
        return result if given is None else given

    def upload(self, model: mujoco.MjModel, kind: str, key: int | str) -> None:
        """Takes an asset as it is now, for the scenes that are rendered from now on."""
        index = names.find(check_model(model), kind, key)
        self.snapshot = self.snapshot.with_upload(model, int(names.KINDS[kind][0]), index)
        if self.sampler:
            self.sampler.upload(model, kind, index)
