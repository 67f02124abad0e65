"""Other projects' scenes, loaded from their installed packages, and a way to set them moving."""

from __future__ import annotations

import contextlib
import importlib.util
import io
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np

import mjsim


class Scene(NamedTuple):
    model: mujoco.MjModel
    camera: int  # -1 is the default free camera


DM_CONTROL = [
    f"dmc/{domain}"
    for domain in (
        *("acrobot", "ball_in_cup", "cartpole", "cheetah", "dog", "finger", "fish", "hopper"),
        *("humanoid", "humanoid_CMU", "lqr", "manipulator", "pendulum", "point_mass"),
        *("quadruped", "reacher", "stacker", "swimmer", "walker"),
    )
]
GYMNASIUM = [
    f"gym/{name}"
    for name in (
        *("ant", "half_cheetah", "hopper", "humanoid", "humanoidstandup", "inverted_pendulum"),
        *("inverted_double_pendulum", "point", "pusher_v5", "reacher", "swimmer", "walker2d_v5"),
    )
]
_ROBOTICS = {
    "fetch": "fetch/pick_and_place.xml",
    "shadow_hand": "hand/manipulate_block.xml",
    "kitchen": "kitchen_franka/kitchen_assets/kitchen_env_model.xml",
}
# The distance, azimuth, elevation and target that their environments look from.
VIEWS = {
    "fetch": (2.5, 132, -14, (1.3, 0.75, 0.55)),
    "shadow_hand": (0.5, 55, -25, (1, 0.96, 0.14)),
    "kitchen": (2.2, 70, -35, (-0.2, 0.5, 2.0)),
}
ROBOTS = [f"robot/{name}" for name in (*_ROBOTICS, "panda")]
PRIMITIVES = [
    *("dmc/cheetah", "dmc/walker", "dmc/humanoid", "dmc/cartpole", "dmc/reacher"),
    *("gym/ant", "gym/half_cheetah"),
]
ALL = [*DM_CONTROL, *GYMNASIUM, *ROBOTS]


def package(name: str) -> Path:
    """Finds a package without importing it, since some look for a display when imported."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"{name} is not installed. ./test installs every scene.")
    return Path(spec.origin).parent


def panda_xml() -> str:
    logging.getLogger("robosuite_logs").disabled = True
    with contextlib.redirect_stdout(io.StringIO()):
        from robosuite.models import MujocoWorldBase
        from robosuite.models.arenas import TableArena
        from robosuite.models.robots import Panda

    world, robot, arena = MujocoWorldBase(), Panda(), TableArena()
    robot.set_base_xpos([-0.56, 0, 0.8])
    world.merge(robot)
    world.merge(arena)
    return str(world.get_xml())


def _panda_on_table() -> Scene:
    model = mjsim.load_model_from_xml(panda_xml())
    return Scene(model, model.camera("frontview").id)


def path_of(name: str) -> Path:
    """The file of one of `ALL`, unless its model is generated."""
    family, short = name.split("/")
    if family == "robot":
        return package("gymnasium_robotics") / "envs/assets" / _ROBOTICS[short]
    if family == "gym":
        return package("gymnasium") / f"envs/mujoco/assets/{short}.xml"
    return package("dm_control") / f"suite/{short}.xml"


def _robotics(name: str) -> Scene:
    """Adds the free camera of the environment as a fixed one, which every renderer can use."""
    spec = mujoco.MjSpec.from_file(str(path_of(f"robot/{name}")))
    distance, azimuth, elevation, target = VIEWS[name]
    turn, tilt = np.radians([azimuth, elevation])
    forward = np.array([np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)])
    right = np.array([np.sin(turn), -np.cos(turn), 0])
    spec.worldbody.add_camera(
        name="view", pos=target - distance * forward, xyaxes=[*right, *np.cross(right, forward)]
    )
    if name == "shadow_hand":
        # Its environment shows the target beside the block. The file has both in one place.
        spec.body("target").pos[0] += 0.15
    model = spec.compile()
    return Scene(model, model.camera("view").id)


def _generated_dm_control(domain: str) -> mujoco.MjModel:
    """These domains' files hold no body until their task adds a chain of them."""
    from dm_control import suite

    task = {"lqr": "lqr_6_2", "swimmer": "swimmer6"}[domain]
    return suite.load(domain, task, task_kwargs={"random": 0}).physics.model.ptr


def load(name: str) -> Scene:
    """Loads one of `ALL`, with the camera that its users train from."""
    family, short = name.split("/")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if family == "robot":
            return _panda_on_table() if short == "panda" else _robotics(short)
        if family == "dmc" and short in ("lqr", "swimmer"):
            model = _generated_dm_control(short)
        else:
            model = mjsim.load_model_from_path(path_of(name))
    return Scene(model, 0 if model.ncam else -1)


def motion(sim: mjsim.MjSim, frames: int, steps: int = 5, seed: int = 0) -> Iterator[int]:
    """Steps `sim` under random controls, pausing `frames` times with its poses current."""
    random = np.random.default_rng(seed)
    model = sim.model
    low, high = np.where(model.actuator_ctrllimited, model.actuator_ctrlrange.T, [[-1], [1]])
    for frame in range(frames):
        action = random.uniform(low, high)
        for _ in range(steps):
            sim.step(action)
        sim.forward()
        yield frame
