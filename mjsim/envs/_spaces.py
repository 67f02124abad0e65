"""Gymnasium's spaces for what `Episodes` returns."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces

from mjsim.envs._episodes import Episodes


def observation_space(episodes: Episodes) -> spaces.Space[Any]:
    options, table = episodes.options, episodes.observations
    parts: dict[str, spaces.Space[Any]] = {}
    if options.state or episodes.observer is None:
        shapes = {"state": table.values.shape[1:]} if options.flatten else table.shapes
        for key, shape in shapes.items():
            parts[key] = spaces.Box(-np.inf, np.inf, shape, np.float64)
    if episodes.observer is not None:
        for key, stacked in episodes.observer.stacks.items():
            parts[key] = spaces.Box(
                0, 255 if key == "pixels" else np.inf, stacked.shape[1:], stacked.dtype
            )
    if options.flatten and len(parts) == 1:
        return parts.popitem()[1]
    return spaces.Dict(list(parts.items()))  # a dict would be sorted


def batched(space: Any, count: int) -> Any:
    """`gymnasium.vector.utils.batch_space`, without its four full-size arrays of bounds."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, batched(part, count)) for key, part in space.items()])
    box = copy.deepcopy(space)
    box._shape = (count, *space.shape)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(box, name, np.broadcast_to(getattr(space, name), box.shape))
    return box
