"""Saves models and scenes for `run --check`, cheaply enough to be done within the program.

Writing a robot's model takes a second, and programs compile much the same one at each reset, in
each worker. So one file serves all models of the same sizes, beside the arrays that differ from it.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

_FILE_BYTES = 300 << 20  # of all models, beyond which another one is not cheap
_BLOCK = 512  # words


class Snapshot(NamedTuple):
    file: str
    changes: dict[str, Any]


def _properties(struct: Any) -> list[str]:
    """Those of MuJoCo's own class: dm_control's subclass adds one that returns the scene itself."""
    kind = next(base for base in type(struct).__mro__ if base.__module__.startswith("mujoco."))
    return [n for n in dir(kind) if n[0] != "_" and isinstance(getattr(kind, n), property)]


def contents(struct: Any) -> dict[str, Any]:
    """Returns a copy of a scene's fields, or of another struct's, as plain values."""
    fields = {}
    for name in _properties(struct):
        value = getattr(struct, name)
        if name in ("geoms", "lights", "camera") and isinstance(struct, mujoco.MjvScene):
            used = {"geoms": struct.ngeom, "lights": struct.nlight, "camera": None}[name]
            value = [contents(member) for member in value[:used]]
        elif isinstance(struct, mujoco.MjVisual):
            value = contents(value)
        fields[name] = value.copy() if isinstance(value, np.ndarray) else value
    return fields


def fill(struct: Any, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        if isinstance(value, dict):
            fill(getattr(struct, name), value)
        elif isinstance(value, list):
            for member, saved in zip(getattr(struct, name), value):
                fill(member, saved)
        elif isinstance(value, np.ndarray):
            if value.size and value.ndim and value.shape == getattr(struct, name).shape:
                getattr(struct, name)[...] = value
        elif value is not None and getattr(type(struct), name).fset:
            setattr(struct, name, value)


def _arrays(model: mujoco.MjModel) -> dict[str, NDArray[Any]]:
    values = {name: getattr(model, name) for name in _properties(model)}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


def _checksum(array: NDArray[Any]) -> int:
    """Large arrays are first summed in blocks, which is as fast as reading them."""
    data = array.reshape(-1).view(np.uint8)
    whole = len(data) - len(data) % (8 * _BLOCK) if len(data) > 1 << 20 else 0
    sums = data[:whole].view(np.uint64).reshape(-1, _BLOCK).sum(axis=1)
    return zlib.crc32(data[whole:].data, zlib.crc32(sums.data))


def _index(folder: Path, model: mujoco.MjModel) -> Path:
    """Names the file of checksums that belongs to the saved model of these sizes."""
    shapes = [array.shape for array in _arrays(model).values()]
    key = repr((sys.executable, shapes, getattr(model, "paths", None))).encode()
    return folder / f"{hashlib.sha256(key).hexdigest()}-{model.nbuffer}.checksums"


def is_cheap(folder: Path, model: mujoco.MjModel) -> bool:
    """Whether this model is the first, is like an earlier one, or is small."""
    sizes = [int(file.stem.partition("-")[2]) for file in folder.glob("*.checksums")]
    return not sizes or sum(sizes) + model.nbuffer <= _FILE_BYTES or _index(folder, model).exists()


def take(folder: Path, model: mujoco.MjModel) -> Snapshot:
    arrays, index = _arrays(model), _index(folder, model)
    file = str(index.with_suffix(".mjb"))
    checksums = {name: _checksum(array) for name, array in arrays.items()}
    # Of several processes, one gets to name its checksums, and the others read them whole.
    with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
        json.dump(checksums, draft)
        draft.flush()
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, index)
            mujoco.mj_saveModel(model, file, None)
    saved = json.loads(index.read_text())
    changes = {name: arrays[name].copy() for name in arrays if checksums[name] != saved[name]}
    return Snapshot(file, {**changes, "vis": contents(model.vis), "stat": contents(model.stat)})


def load(snapshot: Snapshot) -> mujoco.MjModel:
    model = mujoco.MjModel.from_binary_path(snapshot.file)
    fill(model, snapshot.changes)
    return model
