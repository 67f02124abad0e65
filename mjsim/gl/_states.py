"""render_states: the pictures of a recorded trajectory, on all cores."""

from __future__ import annotations

import copy
import itertools
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from mjsim._core import cpus
from mjsim._core.arrays import readable, writable
from mjsim._core.checks import MAX_SIDE, read_cameras, whole
from mjsim._core.engine import new_data
from mjsim.gl._lens import Lenses
from mjsim.gl._offscreen import MjRenderContextOffscreen

MAX_THREADS = 1024
# The type and the last axes of each output, in the order of the results.
PLANES: dict[str, tuple[type, tuple[int, ...]]] = {
    "rgb": (np.uint8, (3,)),
    "depth": (np.float32, ()),
    "segmentation": (np.int32, (2,)),
    "normals": (np.float32, (3,)),
}

# Prepared meshes and textures die with their last context, and take longer than a hundred frames.
_last_context: MjRenderContextOffscreen | None = None


def new_plane(name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    kind, tail = PLANES[name]
    return np.empty(shape + tail, kind)


def count_threads(threads: int | None, name: str = "threads") -> int:
    if threads is None:
        return min(cpus.available(), MAX_THREADS)
    return whole(name, threads, 1, MAX_THREADS)


def share(count: int, threads: int, visit: Callable[[int, int], object]) -> None:
    """Calls `visit(thread, index)` for each index. The caller is thread 0, so Ctrl-C stops all."""
    turns, stopped = itertools.count(), False
    started = threading.Event()  # the pool does not wait for a thread whose start Ctrl-C broke off

    def work(thread: int) -> None:
        nonlocal stopped
        try:
            started.wait()
            while not stopped and (index := next(turns)) < count:
                visit(thread, index)
        finally:
            stopped = True

    with ThreadPoolExecutor(threads, "mjsim") as pool:
        try:
            others = [pool.submit(work, thread) for thread in range(1, min(threads, count))]
            started.set()
            work(0)
        finally:
            stopped = True
            started.set()
    for other in others:
        other.result()


class StateRenderer:
    """A data and a context for each thread. Batches would do, but older MuJoCo has none."""

    def __init__(
        self,
        model: mujoco.MjModel,
        threads: int,
        vopt: mujoco.MjvOption | None = None,
        **settings: Any,
    ) -> None:
        self.model, self.threads, self._settings = model, threads, settings
        self.first = self._new_context()
        if vopt is not None:
            if not isinstance(vopt, mujoco.MjvOption):
                raise TypeError(f"vopt must be a mujoco.MjvOption, not {type(vopt).__name__}.")
            for name in filter(lambda name: name[0] != "_", dir(vopt)):
                setattr(self.first.vopt, name, copy.copy(getattr(vopt, name)))
        self._view = self.first._settings()
        self._contexts = {0: self.first}

    def _new_context(self) -> MjRenderContextOffscreen:
        sim: Any = SimpleNamespace(model=self.model, data=new_data(self.model))
        return MjRenderContextOffscreen(sim, **self._settings)

    def draw(
        self,
        states: Mapping[str, NDArray[np.float64]],
        cameras: Sequence[int],
        out: Mapping[str, NDArray[Any]],
        background: NDArray[np.uint8] | None = None,
    ) -> None:
        """Fills `out`, by the names of `PLANES`. `states` are by the names of `MjData`."""
        arrays = list(out.values())
        count, _, height, width = arrays[0].shape[:4]
        asked: dict[str, Any] = {name: name in out for name in PLANES}

        def visit(thread: int, index: int) -> None:
            if thread not in self._contexts:
                self._contexts[thread] = self._new_context()
                self._contexts[thread]._apply_settings(self._view)
            context = self._contexts[thread]
            for name, rows in states.items():
                getattr(context.data, name)[:] = rows[index]
            context.render_cameras(
                width,
                height,
                cameras,
                **asked,
                background=None if background is None else background[index],
                out=tuple(array[index] for array in arrays),
            )

        share(count, self.threads, visit)


def _read_rows(
    name: str, values: ArrayLike, row: tuple[int, ...], count: int | None = None
) -> NDArray[np.float64]:
    array = readable(values, name)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}.")
    if count is not None and array.shape == row:
        array = np.broadcast_to(array, (count, *row))
    if array.shape[1:] != row or count not in (None, len(array)):
        shape = ", ".join(map(str, ("T" if count is None else count, *row)))
        raise ValueError(
            f"{name} must have shape ({shape}) for this model, with a row for each state, "
            f"not {array.shape}."
        )
    if len(wrong := np.nonzero(~np.isfinite(array))[0]):
        raise ValueError(f"{name}[{wrong[0]}] has a NaN or an infinity. Leave that state out.")
    return np.asarray(array, np.float64)


def _read_outputs(out: Any, names: list[str], shape: tuple[int, ...]) -> tuple[Any, ...]:
    if not names:
        raise ValueError(
            "With rgb=False there is nothing to draw. Add depth, segmentation or normals."
        )
    if out is None:
        return tuple(new_plane(name, shape) for name in names)
    several = isinstance(out, tuple) or (len(names) > 1 and isinstance(out, list))
    given = tuple(out) if several else (out,)
    if len(given) != len(names):
        raise ValueError(f"out must hold an array for each of {names}, not {len(given)}.")
    return given


def _read_background(
    background: ArrayLike, shape: tuple[int, ...], outputs: Iterable[NDArray[Any]]
) -> NDArray[np.uint8]:
    """Returns a picture for each state and camera. Missing axes are the later ones."""
    array = readable(background, "background")
    axes = array.shape[:-3]
    fits = len(axes) <= 2 and all(size in (1, wanted) for size, wanted in zip(axes, shape))
    if not fits or array.shape[-3:] != shape[2:] or array.dtype != np.uint8:
        shapes = " or ".join(str(shape[:axis] + shape[2:]) for axis in range(3))
        raise ValueError(
            f"background must be uint8 of shape {shapes}, not {array.dtype} of shape "
            f"{array.shape}. Resize or convert it first."
        )
    if any(np.may_share_memory(array, output) for output in outputs):
        array = array.copy()
    return np.broadcast_to(np.expand_dims(array, tuple(range(len(axes), 2))), shape)


def render_states(
    model: mujoco.MjModel,
    qpos: ArrayLike,
    width: int,
    height: int,
    cameras: Iterable[int | str],
    *,
    mocap_pos: ArrayLike | None = None,
    mocap_quat: ArrayLike | None = None,
    rgb: bool = True,
    depth: bool = False,
    segmentation: bool = False,
    normals: bool = False,
    background: ArrayLike | None = None,
    out: Any = None,
    vopt: mujoco.MjvOption | None = None,
    shadows: bool = True,
    reflections: bool = True,
    look: str | None = None,
    lenses: Lenses | None = None,
    threads: int | None = None,
) -> Any:
    """Draws each row of `qpos`, `(T, nq)`, through a list of camera names or ids.

    The results are those of `MjSim.render`, and begin with the axes `(T, cameras)`. `background`
    may begin with the first of those axes, or with both. `mocap_pos` and `mocap_quat` have a row
    for each state, or one for all. `vopt`, `shadows`, `reflections`, `look` and `lenses` are as for
    a render context. `threads` defaults to the cores that the process may use. The model and its
    prepared assets stay in memory until the next call.
    """
    global _last_context
    ids = read_cameras(model, cameras).tolist()
    states = {"qpos": _read_rows("qpos", qpos, (model.nq,))}
    count = len(states["qpos"])
    for name, values, size in (("mocap_pos", mocap_pos, 3), ("mocap_quat", mocap_quat, 4)):
        if values is not None:
            states[name] = _read_rows(name, values, (model.nmocap, size), count)
    width, height = whole("width", width, 1, MAX_SIDE), whole("height", height, 1, MAX_SIDE)
    shape = count, len(ids), height, width
    names = list(itertools.compress(PLANES, (rgb, depth, segmentation, normals)))
    results = _read_outputs(out, names, shape)
    arrays: dict[str, NDArray[Any]] = {}
    for name, result in zip(names, results):
        kind, tail = PLANES[name]
        arrays[name] = writable(result, f"out for {name}", shape + tail, kind, [*arrays.values()])
    if background is not None:
        background = _read_background(background, (*shape, 3), arrays.values())
    settings = {"shadows": shadows, "reflections": reflections, "look": look, "lenses": lenses}
    renderer = StateRenderer(model, count_threads(threads), vopt, **settings)
    renderer.draw(states, ids, arrays, background)
    _last_context = renderer.first
    return results[0] if len(results) == 1 else results
