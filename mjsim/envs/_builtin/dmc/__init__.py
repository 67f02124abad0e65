"""The tasks of dm_control's suite."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np
from gymnasium import spaces

from mjsim._core.checks import MAX_SUBSTEPS, whole
from mjsim.envs._builtin.dmc import (
    acrobot,
    ball_in_cup,
    cartpole,
    cheetah,
    dog,
    finger,
    fish,
    hopper,
    humanoid,
    lqr,
    manipulator,
    mjcf,
    pendulum,
    point_mass,
    quadruped,
    reacher,
    stacker,
    swimmer,
    walker,
)
from mjsim.envs._builtin.spec import TaskSpec, fill
from mjsim.envs._options import MAX_STEPS

_DOMAINS = (
    acrobot, ball_in_cup, cartpole, cheetah, dog, finger, fish, hopper, humanoid, lqr, manipulator,
    pendulum, point_mass, quadruped, reacher, stacker, swimmer, walker,
)  # fmt: skip
TASKS = {f"dmc/{name}": entry for domain in _DOMAINS for name, entry in domain.TASKS.items()}


def _substeps(arguments: Mapping[str, Any], default: float | None, timestep: float) -> int:
    count, seconds = arguments["n_sub_steps"], arguments["control_timestep"]
    if count is not None:
        if seconds is not None:
            raise ValueError("Give n_sub_steps or control_timestep, not both.")
        return whole("n_sub_steps", count, 1, MAX_SUBSTEPS)
    ratio = ((default or timestep) if seconds is None else seconds) / timestep
    if not (0.5 < ratio < math.inf and abs(ratio - round(ratio)) <= 1e-8):
        raise ValueError(f"control_timestep must be a multiple of {timestep}, not {seconds}.")
    return round(ratio)


def _action_space(model: mujoco.MjModel) -> spaces.Box:
    limited = model.actuator_ctrllimited.astype(bool)[:, None]
    bounds = np.where(limited, model.actuator_ctrlrange, [-mujoco.mjMAXVAL, mujoco.mjMAXVAL])
    return spaces.Box(bounds[:, 0], bounds[:, 1], dtype=np.float64)


def load(name: str, given: Mapping[str, Any]) -> tuple[mujoco.MjModel, TaskSpec]:
    entry = TASKS[name]
    domain = entry.kind.partition("-")[0]
    defaults = {
        **entry.arguments,
        "time_limit": float(entry.time_limit),
        "control_timestep": None,
        "n_sub_steps": None,
        "legacy_step": True,
        "visualize_reward": False,
    }
    arguments = {**entry.settings, **fill(name, defaults, given)}
    if not arguments["time_limit"] > 0:
        raise ValueError(f"time_limit must be positive, not {arguments['time_limit']}.")

    root = mjcf.read(domain)
    if entry.edit_mjcf:
        entry.edit_mjcf(root, **{key: arguments[key] for key in entry.mjcf_settings})
    model = mjcf.compile_model(domain, root)
    for element, key, field, index, value in entry.edit_model:
        getattr(getattr(model, element)(key), field)[index] = value

    nsubsteps = _substeps(arguments, entry.control_timestep, model.opt.timestep)
    steps = arguments["time_limit"] / (model.opt.timestep * nsubsteps)
    return model, TaskSpec(
        kind=entry.kind,
        settings={key: value for key, value in arguments.items() if value is not None},
        nsubsteps=nsubsteps,
        max_episode_steps=math.ceil(steps) if steps < MAX_STEPS else None,
        action_space=_action_space(model),
        legacy_random=True,
        expanded=entry.expanded + (("mat_rgba",) if arguments["visualize_reward"] else ()),
        outputs=entry.outputs,
        visual_options={int(mujoco.mjtVisFlag.mjVIS_RANGEFINDER): False},
    )
