"""Plays robosuite's and LIBERO's episodes, and hashes all that a program can read between steps.

    python robosuite_digests.py CASES OUTPUT

CASES is a JSON list of the keywords of `play`. Nothing here knows of mjsim. It runs on Python 3.8.
"""

import json
import pickle
import random
import sys
import zlib
from pathlib import Path

import mujoco
import numpy as np
import robosuite
import robosuite_tampering

IS_NEW = robosuite.__version__ >= "1.5"
STATISTICS = ("timer", "solver", "maxuse_", "threadpool")
OF_ISLANDS = ("iacc", "iefc_", "ifrc_", "iLD", "iM", "map_")


def _hash(array):
    content = repr(array).encode() if array.dtype == object else array.tobytes()
    return array.dtype.str, array.shape, array.strides, zlib.crc32(content)


def _walk(value, path, found, seen):
    """Hashes every number that can be reached, except through a simulation or a model's XML."""
    if isinstance(value, (np.ndarray, np.generic)):
        found[path] = (type(value).__name__, *_hash(np.asarray(value)))
    elif isinstance(value, (bool, int, float, str, type(None))):
        found[path] = repr(value)
    elif isinstance(value, (list, tuple)):
        for index, item in enumerate(value):
            _walk(item, f"{path}[{index}]", found, seen)
    elif isinstance(value, dict):
        for key, item in value.items():
            _walk(item, f"{path}[{key}]", found, seen)
    elif hasattr(value, "current_action"):
        _walk(value.current_action, f"{path}.current_action", found, seen)
    elif hasattr(value, "__dict__") and not callable(value) and id(value) not in seen:
        seen.add(id(value))
        if not type(value).__module__.startswith(("robosuite.models", "robosuite.utils.binding")):
            for name, item in vars(value).items():
                if name != "robot_model":
                    _walk(item, f"{path}.{name}", found, seen)


def _is_unset(model, data, name):
    """MuJoCo leaves arrays as it finds them that the solver in use has no need of."""
    if name.startswith("efc_AR"):
        return not mujoco.mj_isDual(model) or (name != "efc_AR" and not mujoco.mj_isSparse(model))
    if name.startswith(("efc_J_", "efc_JT")):
        return not mujoco.mj_isSparse(model)
    return ("island" in name or name.startswith(OF_ISLANDS)) and not getattr(data, "nisland", 0)


def _island_blocks(data):
    """A dense `iefc_J` has a block for each island, and MuJoCo writes nothing between them."""
    starts, sizes = data.nidof * data.island_iefcadr, data.island_nefc * data.island_nv
    return [data.iefc_J[start : start + size] for start, size in zip(starts, sizes)]


def _data(model, data, found):
    for name in dir(data):
        if not name.startswith(("_", *STATISTICS)) and not _is_unset(model, data, name):
            value = getattr(data, name)
            if name == "iefc_J" and not mujoco.mj_isSparse(model):
                _walk(_island_blocks(data), f"data.{name}", found, set())
            elif isinstance(value, (np.ndarray, int, float)):
                _walk(value, f"data.{name}", found, set())
    found["data.warning"] = [warning.number for warning in data.warning]
    for name in ("dist", "pos", "frame", "friction", "mu", "H", "geom1", "geom2", "efc_address"):
        found[f"contact.{name}"] = _hash(np.array([getattr(each, name) for each in data.contact]))


def digest(env, result):
    found = {}
    if isinstance(result, tuple):
        result = ({k: v for k, v in result[0].items() if "image" not in k}, *result[1:])
    observables = {k: v for k, v in env._observables.items() if "image" not in k}
    cache = {k: v for k, v in env._obs_cache.items() if "image" not in k}
    parts = {"result": result, "robots": env.robots, "observables": observables, "cache": cache}
    parts["clocks"] = env.timestep, env.cur_time, env.done
    parts["random"] = np.random.get_state(), hash(random.getstate()[1])
    parts["log"] = getattr(env, "log", None)
    _walk(parts, "", found, set())
    _data(env.sim.model._model, env.sim.data._data, found)
    return found


def _controller(name, robot, settings):
    if not IS_NEW:
        return {**robosuite.load_controller_config(default_controller=name), **settings}
    config = robosuite.load_composite_controller_config(robot=robot)
    for arm in set(config["body_parts"]) & {"right", "left"}:
        part = robosuite.load_part_controller_config(default_controller=name)
        config["body_parts"][arm] = {**part, "gripper": {"type": "GRIP"}, **settings}
    return config


def make(task, robots=("Panda",), controller="OSC_POSE", settings=(), size=0, **options):
    """`task` is robosuite's name, or LIBERO's suite and the number of a task in it."""
    np.random.seed(0)
    random.seed(0)
    options = {"ignore_done": True, "hard_reset": False, "use_camera_obs": size > 0, **options}
    options.update(has_offscreen_renderer=size > 0, camera_heights=size, camera_widths=size)
    if task.startswith("libero"):
        from libero.libero import get_default_path_dict
        from libero.libero.envs.env_wrapper import ControlEnv

        suite, number = task.split("/")
        files = sorted(Path(get_default_path_dict()["bddl_files"], suite).glob("*.bddl"))
        return ControlEnv(str(files[int(number)]), **options).env
    if IS_NEW:
        options["seed"] = 0
    config = controller and _controller(controller, robots[0], dict(settings))
    return robosuite.make(task, robots=list(robots), controller_configs=config, **options)


def actions(env, steps, dtype="float64"):
    """Yields noise, under which the first hand presses down on whatever is below it."""
    low, high = env.action_spec
    for step, action in enumerate(np.random.default_rng(0).uniform(low, high, (steps, len(low)))):
        if step % 20 < 17 and len(action) > 2:
            action[:3] = 0.3 * action[0], 0.3 * action[1], low[2]
        yield action.tolist() if dtype == "list" else action.astype(dtype)


def play(steps=4, episodes=1, dtype="float64", tamper=False, **options):
    """Returns a digest of each step, under the names of the episode and the step."""
    env = make(**options)
    moments = {}
    for episode in robosuite_tampering.TAMPERINGS if tamper else range(episodes):
        env.reset()
        with robosuite_tampering.tampered(env, tamper and episode):
            for step, action in enumerate(actions(env, steps, dtype)):
                try:
                    result = env.step(action)
                except (np.linalg.LinAlgError, robosuite_tampering.Refusal) as error:
                    result = repr(error)
                moments[episode, step] = digest(env, result)
    env.close()
    return moments


if __name__ == "__main__":
    mujoco.set_mju_user_warning(lambda text: None)
    played = [play(**case) for case in json.loads(sys.argv[1])]
    Path(sys.argv[2]).write_bytes(pickle.dumps(played))
