"""`run --check`: the program's processes save some frames, which `comparison.py` draws again.

So the program never loads a driver, and may fork as it likes.
"""

from __future__ import annotations

import collections
import contextlib
import hashlib
import json
import os
import pickle
import sys
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim._accelerate import assets, report, snapshots
from mjsim._core.looks import check_look

_SAMPLES = Path(report.FOLDER or "", report.SAMPLES)
FOLDER = _SAMPLES if report.FOLDER and _SAMPLES.is_dir() else None

_FRAMES = (1, 3, 10, 100)  # of each camera and size, in the first process that gets there
_MAX_POSES = 8  # of free cameras, that count as cameras of their own
# A process reads this much of its contexts' models, as they are made, in under half a second.
_READ_BYTES, _LEAST_BYTES = 1200 << 20, 10 << 20
# The fields of an MjrContext that a program may edit and that `mjr_render` reads.
_CONTEXT_FIELDS = (
    *("lineWidth", "shadowClip", "shadowScale", "fogStart", "fogEnd", "fogRGBA", "shadowSize"),
    *("mat_texid", "mat_texrepeat", "mat_texuniform"),
)
_SEGMENT = int(mujoco.mjtRndFlag.mjRND_SEGMENT)

_cameras: weakref.WeakKeyDictionary[mujoco.MjvScene, tuple[Any, ...]] = weakref.WeakKeyDictionary()
_poses: set[tuple[float, ...]] = set()
_counts: collections.Counter[tuple[Any, ...]] = collections.Counter()
_read_bytes = 0


class Upload(NamedTuple):
    model: snapshots.Snapshot | None  # if it is not that of the context
    kind: str
    number: int
    rows: dict[str, slice]
    values: dict[str, NDArray[Any]]


class Sample(NamedTuple):
    frontend: str
    camera: str
    frame: int
    look: str
    order: tuple[int, float, float]  # the process, and the times of the context and of the frame
    model: snapshots.Snapshot
    uploads: list[Upload]
    context: dict[str, Any]
    font_scale: int
    multisample: bool
    scene: dict[str, Any]
    picture: NDArray[np.uint8]


def note_camera(model: mujoco.MjModel, scene: mujoco.MjvScene, camera: mujoco.MjvCamera) -> None:
    """Remembers which camera a scene shows: its name, and for a free one its pose."""
    kinds = mujoco.mjtCamera
    pose: tuple[float, ...] = ()
    if camera.type == int(kinds.mjCAMERA_FIXED):
        name = mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_CAMERA, camera.fixedcamid)
        name = name or f"camera {camera.fixedcamid}"
    elif camera.type == int(kinds.mjCAMERA_USER):
        name = "own"
    else:
        is_free = camera.type == int(kinds.mjCAMERA_FREE)
        name = "free" if is_free else f"tracking body {camera.trackbodyid}"
        pose = camera.azimuth, camera.elevation, camera.distance
        pose += tuple(camera.lookat.tolist()) if is_free else ()
        if len(_poses) < _MAX_POSES:
            _poses.add(pose)
    _cameras[scene] = name, pose if pose in _poses else ()


class Sampler:
    """Is told what one context uploads and draws, and saves a few of its frames.

    OpenGL reads the assets as the context is made, and the program may edit them afterwards. So
    the model is saved at once. When that has taken long enough, later contexts give only the first
    frame of a new camera or size, with the model as it is then.
    """

    def __init__(self, model: mujoco.MjModel, frontend: str, look: str | None) -> None:
        global _read_bytes
        self._model, self._frontend, self._look = model, frontend, check_look(look)
        self._sizes, self._made = (model.nbody, model.ngeom, model.nmesh), time.monotonic()
        self._con: Callable[[], mujoco.MjrContext | None] = lambda: None
        self._as_made: dict[str, Any] = {}
        self._uploads: dict[tuple[str, int], tuple[mujoco.MjModel, Any, Any]] = {}
        self._snapshot: snapshots.Snapshot | None = None
        with report.untimed(), contextlib.suppress(OSError):
            if _read_bytes < _READ_BYTES and snapshots.is_cheap(_SAMPLES, model):
                _read_bytes += max(model.nbuffer, _LEAST_BYTES)
                self._snapshot = snapshots.take(_SAMPLES, model)

    def follow(self, con: mujoco.MjrContext) -> None:
        """From now on, samples hold the program's edits of this context's fields."""
        self._con = weakref.ref(con)
        self._as_made = {n: np.copy(getattr(con, n)) for n in _CONTEXT_FIELDS if hasattr(con, n)}

    def _edits(self) -> dict[str, Any]:
        now = {name: getattr(self._con(), name) for name in self._as_made}
        return {n: value for n, value in now.items() if np.any(value != self._as_made[n])}

    def upload(self, model: mujoco.MjModel, kind: str, index: int) -> None:
        rows = assets.spans(model, kind, index)
        self._uploads[kind, index] = model, rows, assets.read(model, rows)

    def frame(
        self,
        scene: mujoco.MjvScene,
        width: int,
        height: int,
        multisample: bool,
        colors: Callable[[], NDArray[np.uint8]],
    ) -> None:
        """`colors` returns what `scene` has just been drawn as, top row first."""
        if scene.flags[_SEGMENT]:
            return
        camera, pose = _cameras.get(scene, ("unknown", ()))
        view = self._frontend, camera, pose, width, height
        of_model = *view, self._sizes
        _counts.update([view, of_model])
        frame = _counts[of_model]
        if _counts[view] > 1 and not (self._snapshot and frame in _FRAMES):
            return
        picture = colors()  # which is timed, as it may prepare the assets
        # Another process has taken this one, or this process has outlived the report.
        with report.untimed(), contextlib.suppress(OSError):
            claim = (
                _SAMPLES / f"{hashlib.sha256(repr((of_model, frame)).encode()).hexdigest()}.json"
            )
            with claim.open("x") as file:
                folders = [str(Path(mujoco.__file__).parents[1]), str(Path(__file__).parents[2])]
                json.dump({"python": sys.executable, "path": folders}, file)
            sample = self._sample(camera, frame, multisample, scene, picture)
            claim.with_suffix(".part").write_bytes(pickle.dumps(sample))
            os.replace(claim.with_suffix(".part"), claim.with_suffix(".sample"))

    def _sample(self, camera: str, frame: int, multisample: bool, scene: Any, rgb: Any) -> Sample:
        sources = {id(model): model for model, _, _ in self._uploads.values()}
        others = {
            i: snapshots.take(_SAMPLES, m) for i, m in sources.items() if m is not self._model
        }
        return Sample(
            frontend=self._frontend,
            camera=camera,
            frame=frame,
            look=self._look,
            order=(os.getpid(), self._made, time.monotonic()),
            model=self._snapshot or snapshots.take(_SAMPLES, self._model),
            uploads=[
                Upload(others.get(id(source)), *asset, rows, values)
                for asset, (source, rows, values) in self._uploads.items()
            ],
            context=self._edits(),
            font_scale=getattr(self._con(), "fontScale", 150),
            multisample=multisample,
            scene=snapshots.contents(scene),
            picture=rgb,
        )


def watch(model: mujoco.MjModel, frontend: str, look: str | None) -> Sampler | None:
    """Returns a sampler for a new context, if this program is being checked."""
    return Sampler(model, frontend, look) if FOLDER else None
