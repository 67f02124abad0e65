"""The environments that ours must equal."""

import logging
import tempfile
import warnings

import gymnasium
import mujoco
import numpy as np
import pytest

import mjsim.envs

SUITE = [name for name in mjsim.envs.NAMES if name.startswith("dmc/")]
GYM = [name for name in mjsim.envs.NAMES if name.startswith("gym/")]
STATE = mujoco.mjtState.mjSTATE_INTEGRATION


def suite_original(name, seed, environment_kwargs=None, visualize_reward=False, **task_kwargs):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it looks for a display
        from dm_control import suite

    logging.getLogger("absl").setLevel(logging.ERROR)
    domain, task = name.removeprefix("dmc/").split("-")
    env = suite.load(
        domain, task, {"random": seed, **task_kwargs}, environment_kwargs, visualize_reward
    )
    # The escape task would open an OpenGL context to upload its terrain.
    env.physics.__class__ = type("Headless", (type(env.physics),), {"contexts": None})
    return env


def gym_original(name, **kwargs):
    # Gymnasium lets MuJoCo write its log file.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return gymnasium.make(name.removeprefix("gym/"), disable_env_checker=True, **kwargs)


def state_of(model, data):
    state = np.empty(mujoco.mj_stateSize(model, STATE))
    mujoco.mj_getState(model, data, state, STATE)
    return state


def flat(observation):
    return np.concatenate([np.ravel(value) for value in observation.values()])


def random_actions(space, steps, seed=0):
    low, high = np.maximum(space.low, -3), np.minimum(space.high, 3)
    return np.random.default_rng(seed).uniform(low, high, (steps, *space.shape))


def assert_same(ours, theirs, tolerance=0.0):
    """Compares nested results, in shape too."""
    if isinstance(theirs, dict):
        assert set(ours) == set(theirs)
        for key in theirs:
            assert_same(ours[key], theirs[key], tolerance)
    elif isinstance(theirs, (tuple, list)) or getattr(theirs, "dtype", None) == np.dtype(object):
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other, tolerance)
    elif theirs is None:
        assert ours is None
    else:
        assert np.shape(ours) == np.shape(theirs)
        error = np.abs(np.subtract(ours, theirs, dtype=float)).max(initial=0)
        assert error <= tolerance, (ours, theirs)


def compare_vectors(ours, theirs, seed, steps, tolerance):
    """Follows one of Gymnasium's vector environments through terminations and truncations."""
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    mode = theirs.metadata["autoreset_mode"]
    assert ours.metadata["autoreset_mode"] is mode
    assert_same(ours.reset(seed=seed), theirs.reset(seed=seed), 1e-12)
    ends = np.zeros(2, int)
    for actions in random_actions(ours.action_space, steps):
        result = ours.step(actions)
        assert_same(result, theirs.step(actions), tolerance)
        ends += result[2].sum(), result[3].sum()
        done = result[2] | result[3]
        if mode is gymnasium.vector.AutoresetMode.DISABLED and done.any():
            first = ours.reset(options={"reset_mask": done})
            assert_same(first, theirs.reset(options={"reset_mask": done}), tolerance)
    assert ends.all()
