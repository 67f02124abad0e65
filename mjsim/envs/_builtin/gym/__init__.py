"""Gymnasium's MuJoCo environments."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import mujoco
import numpy as np
from gymnasium import spaces

from mjsim._core.checks import MAX_SUBSTEPS, whole
from mjsim._mjcf.loaders import load_model_from_path
from mjsim.envs._builtin.gym import ant, arms, humanoids, pendulums, racers, walkers
from mjsim.envs._builtin.spec import TaskSpec, fill, without_deprecations

_DOMAINS = (ant, arms, humanoids, pendulums, racers, walkers)
TASKS = {f"gym/{kind}-v5": entry for domain in _DOMAINS for kind, entry in domain.TASKS.items()}


def original_spec(name: str) -> gymnasium.envs.registration.EnvSpec:
    return gymnasium.spec(name.rpartition("/")[2])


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


def load(name: str, given: Mapping[str, Any]) -> tuple[mujoco.MjModel, TaskSpec]:
    entry = TASKS[name]
    defaults = {"xml_file": entry.xml_file, "frame_skip": entry.frame_skip, **entry.arguments}
    settings = fill(name, defaults, given)
    with without_deprecations():
        model = load_model_from_path(_find_model(settings.pop("xml_file")))
    if "main_body" in settings:
        settings["main_body"] = _find_body(model, settings["main_body"])

    # Gymnasium's free camera draws at the middle of the geoms, from the model's extent away.
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    middle = np.median(data.geom_xpos, axis=0) if model.ngeom else np.zeros(3)
    view = {"lookat": middle, "distance": model.stat.extent, "azimuth": 90, "elevation": -45}
    low, high = model.actuator_ctrlrange.astype(np.float32).T
    return model, TaskSpec(
        kind=name.rpartition("/")[2].replace("-v5", ""),
        nsubsteps=whole("frame_skip", settings.pop("frame_skip"), 1, MAX_SUBSTEPS),
        settings=settings,
        max_episode_steps=original_spec(name).max_episode_steps,
        action_space=spaces.Box(low, high, dtype=np.float32),
        legacy_random=False,
        outputs=entry.outputs,
        free_camera={**view, **entry.camera},
    )
