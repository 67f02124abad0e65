"""Gymnasium's spaces for what `Episodes` returns."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from gymnasium import spaces

from mjsim._core.checks import read_cameras
from mjsim.envs._episodes import Episodes

_BOUNDS = {
    "pixels": (0, 255),
    "depth": (0, np.inf),
    "segmentation": (-1, np.iinfo(np.int32).max),
    "normals": (-1, 1),
}


def _has_fisheye(episodes: Episodes) -> bool:
    batch = episodes.batch
    observed: Any = episodes.options.cameras
    cameras = read_cameras(batch.model, observed or [0 if batch.model.ncam else -1])
    return any(batch.camera_matrices(1, 1, camera_id=camera).fisheye.any() for camera in cameras)


def observation_space(episodes: Episodes) -> spaces.Space[Any]:
    pictures = {} if episodes.observer is None else episodes.observer.stacks
    parts: list[tuple[str, spaces.Space[Any]]] = []  # a dict would be sorted
    for key, (shape, dtype) in episodes.parts.items():
        low, high = _BOUNDS[key] if key in pictures else (-np.inf, np.inf)
        if key == "depth" and key in pictures and _has_fisheye(episodes):
            low = -np.inf  # for what lies behind the camera
        parts.append((key, spaces.Box(low, high, shape, dtype)))
    return parts[0][1] if episodes.is_bare else spaces.Dict(parts)


def batched(space: Any, count: int) -> Any:
    """`gymnasium.vector.utils.batch_space`, without its four full-size arrays of bounds."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, batched(part, count)) for key, part in space.items()])
    box = copy.deepcopy(space)
    box._shape = (count, *space.shape)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(box, name, np.broadcast_to(getattr(space, name), box.shape))
    return box
