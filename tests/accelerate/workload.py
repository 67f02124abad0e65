"""Other people's programs, written as their users write them. Nothing here knows of mjsim.

    python workload.py NAME EPISODES STEPS OUTPUT

Each workload is a generator. It yields after each reset and each step, with that moment's
pictures and data. A picture's name ends in "depth" or "ids", or else it is colour.
It runs on Python 3.8 too.
"""

import pickle
import sys
import time
from pathlib import Path

import numpy as np


def _actions(low, high, steps):
    return np.random.default_rng(0).uniform(low, high, (steps, len(low)))


def _dm_control(env, episodes, steps, look):
    spec = env.action_spec()
    for _ in range(episodes):
        yield look(env.reset()), env.physics.data
        for action in _actions(spec.minimum, spec.maximum, steps):
            yield look(env.step(action)), env.physics.data


def _suite(domain, task, episodes, steps, outputs):
    from dm_control import suite

    env = suite.load(domain, task, task_kwargs={"random": 0})

    def look(_):
        return {name: env.physics.render(84, 84, 0, **given) for name, given in outputs.items()}

    return _dm_control(env, episodes, steps, look)


def walker(episodes, steps):
    return _suite("walker", "walk", episodes, steps, {"rgb": {}})


def terrain(episodes, steps):
    outputs = {"rgb": {}, "depth": {"depth": True}, "ids": {"segmentation": True}}
    return _suite("quadruped", "escape", episodes, steps, outputs)


def lift_brick(episodes, steps):
    from dm_control import manipulation

    env = manipulation.load("lift_brick_vision", seed=0)
    return _dm_control(env, episodes, steps, lambda s: {"rgb": s.observation["front_close"][0]})


def _gymnasium(env, episodes, steps, look, data=lambda env: env.data):
    for episode in range(episodes):
        yield look(env.reset(seed=episode)[0]), data(env.unwrapped)
        for action in _actions(env.action_space.low, env.action_space.high, steps):
            yield look(env.step(action)[0]), data(env.unwrapped)


def _rendered(env, episodes, steps):
    return _gymnasium(env, episodes, steps, lambda _: {"rgb": env.render()})


def humanoid(episodes, steps):
    import gymnasium

    env = gymnasium.make("Humanoid-v5", render_mode="rgb_array", terminate_when_unhealthy=False)
    return _rendered(env, episodes, steps)


def hopper_rgbd(episodes, steps):
    import gymnasium

    env = gymnasium.make("Hopper-v5", render_mode="rgbd_tuple", width=128, height=96)
    names = "rgb", "buffer depth"
    return _gymnasium(env, episodes, steps, lambda _: dict(zip(names, env.render())))


def fetch(episodes, steps):
    import gymnasium
    import gymnasium_robotics

    gymnasium.register_envs(gymnasium_robotics)
    env = gymnasium.make("FetchPickAndPlace-v4", render_mode="rgb_array", max_episode_steps=10**6)
    return _rendered(env, episodes, steps)


def metaworld(episodes, steps):
    import gymnasium
    import metaworld  # noqa: F401

    view = {"render_mode": "rgb_array", "camera_name": "corner2", "width": 84, "height": 84}
    env = gymnasium.make("Meta-World/MT1", env_name="pick-place-v3", seed=0, **view)
    return _rendered(env, episodes, steps)


def ogbench(episodes, steps):
    import gymnasium
    import ogbench  # noqa: F401

    # Its resets take random steps, from a space that it makes anew and does not seed.
    gymnasium.spaces.Box.sample = lambda space: np.zeros(space.shape)
    np.random.seed(0)
    env = gymnasium.make("visual-cube-single-v0")
    return _gymnasium(env, episodes, steps, lambda rgb: {"rgb": rgb})


def aloha(episodes, steps):
    import gym_aloha  # noqa: F401
    import gymnasium

    env = gymnasium.make("gym_aloha/AlohaTransferCube-v0")
    return _gymnasium(
        env, episodes, steps, lambda seen: {"rgb": seen["top"]}, lambda env: env._env.physics.data
    )


def make_lift(size, **options):
    import robosuite

    np.random.seed(0)
    if robosuite.__version__ >= "1.5":
        options["seed"] = 0
    cameras = ["agentview", "robot0_eye_in_hand"]
    sizes = {"camera_heights": size, "camera_widths": size}
    return robosuite.make("Lift", robots="Panda", camera_names=cameras, **sizes, **options)


def _robosuite(env, episodes, steps, bounds=None):
    def look(observation):
        names = {"_image": "rgb", "_depth": "buffer depth", "_element": "ids"}
        return {
            f"{key[: -len(ending)]} {name}": value
            for key, value in observation.items()
            for ending, name in names.items()
            if key.endswith(ending)
        }

    for _ in range(episodes):
        yield look(env.reset()), env.sim.data
        for action in _actions(*(bounds or env.action_spec), steps):
            yield look(env.step(action)[0]), env.sim.data


def lift_256(episodes, steps):
    return _robosuite(make_lift(256), episodes, steps)


def lift_128(episodes, steps):
    return _robosuite(make_lift(128), episodes, steps)


def lift_geometry(episodes, steps):
    env = make_lift(128, camera_depths=True, camera_segmentations="element")
    return _robosuite(env, episodes, steps)


def lift_randomized(episodes, steps):
    import mujoco
    from robosuite.wrappers import DomainRandomizationWrapper

    env = make_lift(128, hard_reset=False)  # as the wrapper needs
    wrapped = DomainRandomizationWrapper(env, seed=0, randomize_dynamics=False)
    for pictures, data in _robosuite(wrapped, episodes, steps):
        yield pictures, data
        # The wrapper edits the textures, and leaves it to the program to upload them.
        for texture in range(env.sim.model.ntex):
            mujoco.mjr_uploadTexture(
                env.sim.model._model, env.sim._render_context_offscreen.con, texture
            )


def _libero(suite, episodes, steps):
    """The suite's first task by name, as openpi's client sets it up."""
    from libero.libero import get_default_path_dict
    from libero.libero.envs import OffScreenRenderEnv

    task = min(Path(get_default_path_dict()["bddl_files"], suite).glob("*.bddl"))
    np.random.seed(0)
    env = OffScreenRenderEnv(bddl_file_name=str(task), camera_heights=256, camera_widths=256)
    env.seed(0)
    return _robosuite(env, episodes, steps, env.env.action_spec)


def libero_spatial(episodes, steps):
    return _libero("libero_spatial", episodes, steps)


def libero_object(episodes, steps):
    return _libero("libero_object", episodes, steps)


def main(name, episodes, steps, output):
    """Writes each moment's pictures, state, and seconds on the clock and on the processors."""
    moments = []
    workload = globals()[name](int(episodes), int(steps))
    start = time.perf_counter(), time.process_time()
    for pictures, data in workload:
        seconds = time.perf_counter() - start[0], time.process_time() - start[1]
        # Each environment has its own NumPy, whose pickles another may not read.
        kept = pictures.items() if len(moments) < 16 else ()
        plain = {key: (a.tobytes(), a.dtype.str, a.shape) for key, a in kept}
        moments.append((plain, data.qpos.tobytes() + data.qvel.tobytes(), seconds))
        start = time.perf_counter(), time.process_time()
    with open(output, "wb") as file:
        pickle.dump(moments, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
