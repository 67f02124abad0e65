"""Gymnasium's MuJoCo environments: their models, keyword arguments and defaults."""

import os
from collections.abc import Mapping
from math import inf
from pathlib import Path
from typing import Any

import gymnasium
import mujoco
import numpy as np
from gymnasium import spaces

from mjsim._loaders import load_model_from_path
from mjsim.envs._options import whole
from mjsim.envs._recipe import Recipe, fill, without_deprecations


def _runs(forward: float | None, control: float, noise: float) -> dict[str, Any]:
    return {
        **({} if forward is None else {"forward_reward_weight": forward}),
        "ctrl_cost_weight": control,
        "reset_noise_scale": noise,
        "exclude_current_positions_from_observation": True,
    }


def _falls(bonus: float, heights: tuple[float, float]) -> dict[str, Any]:
    return {"healthy_reward": bonus, "terminate_when_unhealthy": True, "healthy_z_range": heights}


def _sees(*fields: str) -> dict[str, Any]:
    return {f"include_{field}_in_observation": True for field in fields}


def _level_with(height: float, distance: float) -> dict[str, Any]:
    return {"distance": distance, "lookat": (0, 0, height), "elevation": -20}


_BODY = _sees("cinert", "cvel", "qfrc_actuator", "cfrc_ext")
_FAR = {"distance": 4}

# The model, frame_skip, the free camera and the other arguments.
_TASKS: dict[str, tuple[str, int, dict[str, Any], dict[str, Any]]] = {
    "Ant": (
        "ant.xml", 5, _FAR,
        _runs(1.0, 0.5, 0.1) | _falls(1.0, (0.2, 1.0)) | _sees("cfrc_ext")
        | {"contact_cost_weight": 5e-4, "contact_force_range": (-1, 1), "main_body": 1},
    ),
    "HalfCheetah": ("half_cheetah.xml", 5, _FAR, _runs(1.0, 0.1, 0.1)),
    "Hopper": (
        "hopper.xml", 4, _level_with(1.15, 3),
        _runs(1.0, 1e-3, 5e-3) | _falls(1.0, (0.7, inf))
        | {"healthy_state_range": (-100, 100), "healthy_angle_range": (-0.2, 0.2)},
    ),
    "Humanoid": (
        "humanoid.xml", 5, _level_with(2, 4),
        _runs(1.25, 0.1, 0.01) | _falls(5.0, (1.0, 2.0)) | _BODY
        | {"contact_cost_weight": 5e-7, "contact_cost_range": (-inf, 10)},
    ),
    "HumanoidStandup": (
        "humanoidstandup.xml", 5, _level_with(0.8925, 4),
        _runs(None, 0.1, 0.01) | _BODY
        | {"uph_cost_weight": 1.0, "impact_cost_weight": 5e-7, "impact_cost_range": (-inf, 10)},
    ),
    "InvertedDoublePendulum": (
        "inverted_double_pendulum.xml", 5, {}, {"healthy_reward": 10.0, "reset_noise_scale": 0.1},
    ),
    "InvertedPendulum": (
        "inverted_pendulum.xml", 2, {"distance": 2.04}, {"reset_noise_scale": 0.01},
    ),
    "Pusher": (
        "pusher_v5.xml", 5, _FAR,
        {"reward_near_weight": 0.5, "reward_dist_weight": 1.0, "reward_control_weight": 0.1},
    ),
    "Reacher": ("reacher.xml", 2, {}, {"reward_dist_weight": 1.0, "reward_control_weight": 1.0}),
    "Swimmer": ("swimmer.xml", 4, {}, _runs(1.0, 1e-4, 0.1)),
    "Walker2d": (
        "walker2d_v5.xml", 4, _level_with(1.15, 4),
        _runs(1.0, 1e-3, 5e-3) | _falls(1.0, (0.8, 2.0)) | {"healthy_angle_range": (-1, 1)},
    ),
}  # fmt: skip
_OUTPUTS = {"Ant": ("xpos",), "Humanoid": ("xipos",)}  # where a step's progress is measured from

KINDS = {f"gym/{kind}-v5": kind for kind in _TASKS}


def original_spec(name: str) -> gymnasium.envs.registration.EnvSpec:
    return gymnasium.spec(name.removeprefix("gym/"))


def _find_model(xml_file: str | os.PathLike[str]) -> Path:
    """As in Gymnasium, a string is one of its own models unless it begins with / . or ~."""
    path = Path(xml_file).expanduser()
    if isinstance(xml_file, str) and not xml_file.startswith(("/", ".", "~")):
        path = Path(gymnasium.__file__).parent / "envs/mujoco/assets" / path
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}. Begin a relative xml_file with './'.")
    return path


def _find_body(model: mujoco.MjModel, key: int | str) -> int:
    if not isinstance(key, str):
        return whole("main_body", key, 0, model.nbody - 1)
    known = [model.body(i).name for i in range(model.nbody)]
    if key not in known:
        raise ValueError(f"There is no body {key!r}. The model has: {', '.join(known)}.")
    return known.index(key)


def load(name: str, given: Mapping[str, Any]) -> tuple[mujoco.MjModel, Recipe]:
    kind = KINDS[name]
    xml_file, frame_skip, camera, defaults = _TASKS[kind]
    settings = fill(name, {"xml_file": xml_file, "frame_skip": frame_skip, **defaults}, given)
    with without_deprecations():
        model = load_model_from_path(_find_model(settings.pop("xml_file")))
    if "main_body" in settings:
        settings["main_body"] = _find_body(model, settings["main_body"])

    # Gymnasium's free camera looks at the middle of the geoms, from the model's extent away.
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    middle = np.median(data.geom_xpos, axis=0) if model.ngeom else np.zeros(3)
    view = {"lookat": middle, "distance": model.stat.extent, "azimuth": 90, "elevation": -45}
    low, high = model.actuator_ctrlrange.astype(np.float32).T
    return model, Recipe(
        kind=kind,
        nsubsteps=whole("frame_skip", settings.pop("frame_skip"), 1, 1_000_000),
        settings=settings,
        max_episode_steps=original_spec(name).max_episode_steps,
        action_space=spaces.Box(low, high, dtype=np.float32),
        legacy_random=False,
        outputs=_OUTPUTS.get(kind, ()),
        free_camera=view | camera,
    )
