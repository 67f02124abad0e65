"""How one of Gymnasium's environments is declared, and the arguments that several share."""

from __future__ import annotations

import dataclasses
from typing import Any


@dataclasses.dataclass
class Entry:
    xml_file: str
    frame_skip: int
    camera: dict[str, Any]  # the free camera's settings
    arguments: dict[str, Any]  # the original's other keyword arguments, and their defaults
    outputs: tuple[str, ...] = ()  # the derived fields that a step's progress is measured from


def locomotion(forward: float | None, control: float, noise: float) -> dict[str, Any]:
    return {
        **({} if forward is None else {"forward_reward_weight": forward}),
        "ctrl_cost_weight": control,
        "reset_noise_scale": noise,
        "exclude_current_positions_from_observation": True,
    }


def health(bonus: float, heights: tuple[float, float]) -> dict[str, Any]:
    return {"healthy_reward": bonus, "terminate_when_unhealthy": True, "healthy_z_range": heights}


def observed(*fields: str) -> dict[str, Any]:
    return {f"include_{field}_in_observation": True for field in fields}


def side_view(height: float, distance: float) -> dict[str, Any]:
    return {"distance": distance, "lookat": (0, 0, height), "elevation": -20}
