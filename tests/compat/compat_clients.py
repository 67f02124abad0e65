"""What the tests do with gym and Gymnasium-Robotics. It runs where `mujoco_py` is installed."""

import warnings

import numpy as np


def _make(package, name, **options):
    warnings.simplefilter("ignore")
    if package == "gym":
        import gym

        return gym.make(name, disable_env_checker=True, **options)
    import gymnasium
    import gymnasium_robotics

    gymnasium.register_envs(gymnasium_robotics)
    return gymnasium.make(name, **options)


def old_environments(package):
    """Returns the ids that a package runs on mujoco-py."""
    _make(package, "CartPole-v1")
    if package == "gym":
        from gym import envs

        return [k for k, v in envs.registry.items() if "mujoco" in v.entry_point and v.version < 4]
    from gymnasium import envs

    return [k for k, v in envs.registry.items() if "MujocoPy" in str(v.entry_point)]


def play(package, name, render_mode="rgb_array"):
    """Takes 20 random steps, and returns the first and last observations and frames."""
    env = _make(package, name, render_mode=render_mode, width=96, height=96)
    env.action_space.seed(0)
    first, _ = env.reset(seed=0)
    # Without a "track" camera gym reads pixels that it never drew.
    first_frame = env.render()
    for _ in range(20):
        last, reward, *_ = env.step(env.action_space.sample())
    result = {
        "observations": [o["observation"] if isinstance(o, dict) else o for o in (first, last)],
        "frames": [first_frame, env.render()],
        "reward": reward,
        "sim": type(env.unwrapped.sim).__module__,
    }
    env.close()
    return result


def pick_up_block(seed):
    """Hovers, descends, grips and carries. Returns the block's start, end and goal."""
    env = _make("gymnasium", "FetchPickAndPlace-v1", max_episode_steps=100)
    observation, _ = env.reset(seed=seed)
    start = observation["achieved_goal"]
    goal = start + np.array([0.05, 0.05, 0.2])
    for target, fingers, steps in [
        (start + np.array([0, 0, 0.06]), 1, 15), (start, 1, 10), (start, -1, 8), (goal, -1, 25),
    ]:  # fmt: skip
        for _ in range(steps):
            motion = np.clip(10 * (target - observation["observation"][:3]), -1, 1)
            observation, *_ = env.step(np.append(motion, fingers).astype(np.float32))
    return start, observation["achieved_goal"], goal
