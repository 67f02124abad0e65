"""Plays one project's environment on the MuJoCo that it needs, and pickles its model and motion."""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

FRAMES = 24


def play(step: Callable[[Any], object], size: int, data: Any, repeat: int) -> list[dict[str, Any]]:
    """Takes random actions, each held for six frames, so that the arm travels."""
    random, states = np.random.default_rng(0), []
    for action in np.repeat(random.uniform(-0.5, 0.5, (FRAMES // 6, size)), 6, axis=0):
        for _ in range(repeat):
            step(action)
        names = ("qpos", "mocap_pos", "mocap_quat")
        states.append({name: getattr(data, name).copy() for name in names})
    return states


def metaworld() -> dict[str, Any]:
    import metaworld

    tasks = metaworld.MT1("pick-place-v3", seed=0)
    env = tasks.train_classes["pick-place-v3"]()
    env.set_task(tasks.train_tasks[0])
    env.reset()
    return {"path": env.model_name, "states": play(env.step, 4, env.data, 4)}


def lift() -> dict[str, Any]:
    import robosuite

    env = robosuite.make(
        "Lift", robots="Panda", has_offscreen_renderer=False, use_camera_obs=False, seed=0
    )
    env.reset()
    states = play(env.step, env.action_dim, env.sim.data, 1)
    return {"xml": env.model.get_xml(), "states": states, "hidden_groups": [0]}


def libero() -> dict[str, Any]:
    from libero.libero import get_default_path_dict
    from libero.libero.envs.env_wrapper import ControlEnv

    task = min(Path(get_default_path_dict()["bddl_files"], "libero_spatial").glob("*.bddl"))
    np.random.seed(0)
    env = ControlEnv(str(task), use_camera_obs=False, has_offscreen_renderer=False)
    env.reset()
    for _ in range(10):  # as its evaluations do, until the objects have landed
        env.step(np.zeros(7))
    states = play(env.step, 7, env.sim.data, 1)
    return {"xml": env.env.model.get_xml(), "states": states, "hidden_groups": [0]}


def cube() -> dict[str, Any]:
    import gymnasium
    from ogbench.manipspace import mjcf_utils

    env: Any = gymnasium.make("cube-single-v0").unwrapped
    env.reset(seed=0)
    xml, assets = mjcf_utils.to_string(env.mjcf_model), mjcf_utils.get_assets(env.mjcf_model)
    return {"xml": xml, "assets": assets, "states": play(env.step, 5, env.data, 1)}


if __name__ == "__main__":
    with open(sys.argv[2], "wb") as file:
        pickle.dump(globals()[sys.argv[1]](), file)
