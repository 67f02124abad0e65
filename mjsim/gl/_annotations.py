"""Checks the markers and text that users add to a frame."""

from __future__ import annotations

from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from mjsim._core import names

MAX_MARKERS = 100_000
_LABEL_BYTES = 100

_SHAPES = {
    name.replace("mjGEOM_", "").lower(): int(value)
    for name, value in mujoco.mjtGeom.__members__.items()
    if name.replace("mjGEOM_", "") not in {"mjNGEOMTYPES", "SDF", "FLEX", "SKIN", "NONE"}
}
_PLACES = {
    name.replace("mjGRID_", "").lower(): int(value)
    for name, value in mujoco.mjtGridPos.__members__.items()
}


class Marker(NamedTuple):
    """The fields of an `mjvGeom` that a marker sets."""

    type: int
    size: list[float]
    pos: list[float]
    mat: list[float]
    rgba: list[float]
    emission: float
    specular: float
    shininess: float
    dataid: int
    label: bytes


def _choice(what: str, value: int | str, choices: dict[str, int]) -> int:
    number = choices.get(value) if isinstance(value, str) else int(value)
    if number is None or number not in choices.values():
        raise ValueError(f"There is no {what} {value!r}. Choose from: {', '.join(choices)}.")
    return number


def _floats(name: str, value: ArrayLike, count: int) -> list[float]:
    array = np.asarray(value, dtype=np.float64).ravel()
    if array.size != count or not np.isfinite(array).all():
        raise ValueError(f"A marker's {name} must be {count} finite numbers, not {value!r}.")
    return array.tolist()


def grid_position(value: int | str) -> int:
    return _choice("overlay position", value, _PLACES)


def text(value: object, capacity: int) -> bytes:
    encoded = str(value).encode()
    if len(encoded) >= capacity:
        raise ValueError(f"The text has {len(encoded)} bytes; shorten it to {capacity - 1}.")
    return encoded


def marker(
    model: mujoco.MjModel,
    *,
    pos: ArrayLike = (0, 0, 0),
    type: int | str = "sphere",
    size: ArrayLike = 0.05,
    mat: ArrayLike = (1, 0, 0, 0, 1, 0, 0, 0, 1),
    rgba: ArrayLike = (1, 1, 1, 1),
    label: str = "",
    emission: float = 0.0,
    specular: float = 0.5,
    shininess: float = 0.5,
    asset: int | str | None = None,
) -> Marker:
    shape = _choice("marker type", type, _SHAPES)
    dataid = -1
    if shape in (_SHAPES["mesh"], _SHAPES["hfield"]):
        if asset is None:
            raise ValueError("A mesh or hfield marker needs asset=, the name or id of its shape.")
        if shape == _SHAPES["mesh"]:
            dataid = 2 * names.find(model, "mesh", asset)
        else:
            dataid = names.find(model, "height field", asset)
    return Marker(
        shape,
        _floats("size", np.repeat(size, 3) if np.size(size) == 1 else size, 3),
        _floats("pos", pos, 3),
        _floats("mat", mat, 9),
        _floats("rgba", rgba, 4),
        float(emission),
        float(specular),
        float(shininess),
        dataid,
        text(label, _LABEL_BYTES),
    )
