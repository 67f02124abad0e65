"""Which geoms and sites robosuite's environments show. A recorded model does not say."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

# The only sites that show are burners: a site, the joint that lights it, and from which position.
_BURNERS = (
    (r"(.+)_burner", r"\1_button", 0.5),  # LIBERO's stove
    (r"Stove(\d+)_burner_on", r"Button\1_hinge", 0.0),  # MimicGen's kitchen
)
_HIDDEN, _SHOWN = 0, 1  # groups of sites


class Burner(NamedTuple):
    site: int
    address: int  # in qpos
    threshold: float


def options_for(
    model: mujoco.MjModel, keywords: dict[str, Any], groups: Sequence[int] | None
) -> mujoco.MjvOption:
    """`keywords` are the environment's, and `groups` the user's choice."""
    option = mujoco.MjvOption()
    if groups is not None:
        option.geomgroup[:] = [group in groups for group in range(len(option.geomgroup))]
    elif 1 in model.geom_group:  # or else group 0 is not just for collisions
        option.geomgroup[0] = bool(keywords.get("render_collision_mesh", False))
        option.geomgroup[1] = bool(keywords.get("render_visual_mesh", True))
    option.sitegroup[:] = 0
    option.sitegroup[_SHOWN] = 1
    return option


def find_burners(model: mujoco.MjModel) -> list[Burner]:
    found = []
    for site in range(model.nsite):
        for pattern, template, threshold in _BURNERS:
            if match := re.fullmatch(pattern, model.site(site).name):
                joint = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, match.expand(template))
                if joint >= 0:
                    found.append(Burner(site, model.jnt_qposadr[joint], threshold))
    return found


def lit(burners: list[Burner], qpos: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Returns a row for each state, with a column for each burner."""
    return qpos[:, [each.address for each in burners]] >= [each.threshold for each in burners]


def show(model: mujoco.MjModel, burners: list[Burner], is_lit: NDArray[np.bool_]) -> None:
    model.site_group[:] = _HIDDEN
    model.site_group[[each.site for each in burners]] = np.where(is_lit, _SHOWN, _HIDDEN)
