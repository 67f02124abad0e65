"""What an mjrContext is on the CPU: a model's assets as of its making, and framebuffers."""

import collections
import copy
import time
import weakref
from typing import Any

import mujoco
import numpy as np

from mjsim._accelerate import assets, check, report
from mjsim._accelerate.framebuffer import PLANES, Array, Framebuffer, Layer, Rect, blank
from mjsim._accelerate.layers import rectangle
from mjsim._core import names
from mjsim._core.arrays import writable
from mjsim._core.checks import MAX_SIDE
from mjsim.gl._cpu.backend import COLOR, Recorder

_SEGMENT = int(mujoco.mjtRndFlag.mjRND_SEGMENT)

# What stands behind each accelerated MjrContext, or None once that is freed.
CONTEXTS: weakref.WeakKeyDictionary[mujoco.MjrContext, Any] = weakref.WeakKeyDictionary()

# The recorders of the last few contexts that drew. They keep prepared meshes and textures alive for
# programs that compile the same ones into a new model at each reset.
_retired: collections.deque[Recorder] = collections.deque(maxlen=3)


def check_model(model: mujoco.MjModel) -> mujoco.MjModel:
    if not isinstance(model, mujoco.MjModel):
        raise TypeError(
            f"model must be a mujoco.MjModel, not {type(model).__module__}.{type(model).__name__}. "
            "For dm_control's, pass model.ptr."
        )
    return model


def check_size(rect: Rect) -> Rect:
    if max(rect) > MAX_SIDE:
        raise ValueError(f"The viewport {rect} is too large. The limit is {MAX_SIDE} pixels.")
    return rect


class Context:
    """`frontend` is the name under which `run --report` counts its frames."""

    _drew = False

    def __init__(self, model: mujoco.MjModel, frontend: str, look: str | None = None) -> None:
        self.model = copy.copy(check_model(model))  # the program may edit or free its own
        self.frontend = frontend
        self.offscreen, self.window = Framebuffer(), Framebuffer()
        self.buffer = self.offscreen
        self.viewport: Rect = (0, 0, 0, 0)  # the last one, in which mjr_text places text
        self.unwanted: tuple[int, ...] = ()  # planes that the front end is known to throw away
        self._recorder = Recorder(look)
        self._uploads: dict[tuple[str, int], dict[str, Array]] = {}

    def __del__(self, retire: Any = _retired.append) -> None:
        if self._drew:
            retire(self._recorder)

    def render(self, rect: Rect, scene: mujoco.MjvScene, segmented: bool = False) -> None:
        """As `mjr_render`. `segmented` has the effect of the flag mjRND_SEGMENT."""
        start = time.perf_counter()
        left, bottom, width, height = check_size(rect)
        if not isinstance(scene, mujoco.MjvScene):
            raise TypeError(f"The scene must be a mujoco.MjvScene, not {type(scene).__name__}.")
        never_updated = not scene.ngeom and not scene.camera[0].frustum_near
        if width <= 0 or height <= 0 or never_updated:
            return
        self.viewport = rect
        buffer, multisample = self.buffer, self.buffer is self.offscreen
        buffer.clear(rect)
        if self._uploads:
            self._apply_uploads()
        if scene.stereo:
            half = width // 2
            views = [(0, (left, bottom, half, height)), (1, (left + half, bottom, half, height))]
        else:
            views = [(-1, rect)]
        for eye, view in views:
            recording = self._recorder.record(self.model, scene, eye, multisample, segmented)
            buffer.add(Layer(view, recording))
        if scene.framewidth:
            self._add_frame(rect, scene.framewidth, scene.framergb)
        self._drew = True
        if report.FOLDER:
            report.count(self.frontend, 1, time.perf_counter() - start)
            if not segmented and not scene.flags[_SEGMENT]:
                self._sample(rect, scene, multisample)

    def _sample(self, rect: Rect, scene: mujoco.MjvScene, multisample: bool) -> None:
        if file := check.wanted(self.frontend):
            picture = blank(COLOR, rect)
            self.buffer.read(COLOR, rect, picture, False)
            check.save(file, self.model, scene, multisample, picture)

    def _add_frame(self, rect: Rect, thickness: int, color: Array) -> None:
        left, bottom, width, height = rect
        for y in (bottom, bottom + height - thickness):
            self.buffer.add(rectangle(check_size((left, y, width, thickness)), color, 1))
        for x in (left, left + width - thickness):
            self.buffer.add(rectangle(check_size((x, bottom, thickness, height)), color, 1))

    def read(self, plane: int, rect: Rect, out: Array, bottom_first: bool) -> None:
        if plane in self.unwanted:
            return
        start = time.perf_counter()
        self.buffer.read(plane, rect, out, bottom_first)
        if report.FOLDER:
            report.count(self.frontend, 0, time.perf_counter() - start)

    def picture(
        self, scene: mujoco.MjvScene, width: int, height: int, plane: int, out: Array | None
    ) -> Array:
        """Draws a scene and returns one plane of it, as `mujoco.Renderer.render` does."""
        dtype, axis, _ = PLANES[plane]
        rect, shape = (0, 0, width, height), (height, width, *axis)
        given = out
        if out is not None and not isinstance(out, np.ndarray):
            out = writable(out, "out", shape, dtype)
        if out is not None and out.shape != shape:
            raise ValueError(f"Expected `out.shape == {shape}`, not {out.shape}.")
        fits = out is not None and out.dtype == dtype and out.flags.carray
        result: Array = out if fits and out is not None else np.empty(shape, dtype)
        self.render(rect, scene, segmented=plane != COLOR)
        self.read(plane, rect, result, False)
        if out is not None and not fits:
            np.copyto(out, result, casting="unsafe")
        return result if given is None else given

    def upload(self, model: mujoco.MjModel, kind: str, key: int | str) -> None:
        """Copies an asset, which scenes show from the next `render` on."""
        index = names.find(check_model(model), kind, key)
        names.find(self.model, kind, index)
        rows = assets.spans(model, kind, index)
        values = assets.read(model, rows)
        fits = all(getattr(self.model, n)[rows[n]].shape == v.shape for n, v in values.items())
        if fits and rows == assets.spans(self.model, kind, index):
            self._uploads[kind, index] = values
            return
        # It has moved or changed its size, as in a model that was compiled again.
        self._apply_uploads()
        self.model = copy.copy(model)
        self._recorder.forget(assets.KINDS[kind], index)

    def _apply_uploads(self) -> None:
        # By now the scenes that were recorded with the old assets are usually covered, and gone.
        self.offscreen.draw_scenes()
        self.window.draw_scenes()
        for (kind, index), values in self._uploads.items():
            for name, span in assets.spans(self.model, kind, index).items():
                getattr(self.model, name)[span] = values[name]
            self._recorder.forget(assets.KINDS[kind], index)
        self._uploads.clear()
