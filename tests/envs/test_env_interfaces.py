"""Gymnasium's checker and registry, dm_env's test suite, and what bad arguments get."""

import unittest

import gymnasium
import mujoco
import numpy as np
import pytest
from dm_env.test_utils import EnvironmentTestMixin
from gymnasium.utils.env_checker import check_env
from originals import assert_same
from support import python, run_python

import mjsim.envs

# The originals get the same advice about their unbounded spaces.
pytestmark = pytest.mark.filterwarnings("ignore:.*Box (observation|action) space")


@pytest.mark.parametrize("name", mjsim.envs.NAMES)
def test_gymnasiums_checker(name):
    check_env(mjsim.envs.make(name), skip_render_check=True, skip_close_check=True)


@pytest.mark.parametrize("name", ["dmc/stacker-stack_2", "dmc/fish-swim", "gym/Pusher-v5"])
def test_gymnasiums_checker_on_dicts(name):
    check_env(mjsim.envs.make(name, flatten=False), skip_render_check=True)


class TestDmEnv(EnvironmentTestMixin, unittest.TestCase):
    def make_object_under_test(self):
        return mjsim.envs.make_dm_env("dmc/walker-walk", time_limit=0.2)


def episode_length(env):
    env.reset(seed=0)
    steps = 1
    while not np.any(env.step(np.zeros(env.action_space.shape))[3]):
        steps += 1
    return steps


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec, mjsim.envs.make])
def test_limits_hold_however_an_environment_is_made(make):
    assert episode_length(make("gym/Reacher-v5")) == 50
    assert episode_length(make("gym/Reacher-v5", max_episode_steps=70)) == 70
    assert episode_length(make("gym/Reacher-v5", action_repeat=4)) == 13
    assert episode_length(make("dmc/pendulum-swingup", time_limit=30)) == 1500
    assert episode_length(make("dmc/pendulum-swingup")) == 1000
    assert episode_length(make("dmc/pendulum-swingup", action_repeat=3)) == 334
    assert episode_length(make("dmc/pendulum-swingup", max_episode_steps=1500)) == 1500
    assert episode_length(make("dmc/pendulum-swingup", max_episode_steps=7)) == 7


@pytest.mark.parametrize(
    ("name", "options", "length"),
    [
        ("dmc/cartpole-balance", {}, 1000),
        ("dmc/cartpole-balance", {"max_episode_steps": 1500}, 1500),
        ("dmc/cartpole-balance", {"time_limit": 12}, 1200),
        ("dmc/cartpole-balance", {"action_repeat": 8}, 125),
        ("dmc/cartpole-balance", {"action_repeat": 8, "max_episode_steps": 200}, 200),
        ("gym/Reacher-v5", {"action_repeat": 4, "max_episode_steps": 70}, 70),
    ],
)
def test_gymnasiums_spec_and_wrappers_know_the_limit(name, options, length):
    env = gymnasium.make(name, **options)
    assert episode_length(env) == env.spec.max_episode_steps == length
    assert episode_length(gymnasium.make(env.spec)) == length
    assert episode_length(gymnasium.make_vec(name, 1, "sync", **options)) == length
    timed = gymnasium.wrappers.TimeAwareObservation(env, normalize_time=True)
    timed.reset()
    assert timed.step(np.zeros(env.action_space.shape))[0][-1] == pytest.approx(1 / length)


@pytest.mark.parametrize("make", [gymnasium.make, mjsim.envs.make])
def test_a_limit_of_minus_one_is_none(make):
    env = make("dmc/pendulum-swingup", max_episode_steps=-1)
    env.reset()
    assert env.spec.max_episode_steps is None
    assert not any(env.step([0])[3] for _ in range(1001))


def test_a_spec_makes_the_same_environment():
    env = mjsim.envs.make("gym/Reacher-v5", action_repeat=4, max_episode_steps=80)
    assert episode_length(gymnasium.make(env.spec)) == env.spec.max_episode_steps == 20
    envs = mjsim.envs.make_vec("dmc/hopper-hop", 3, action_repeat=2, time_limit=1)
    again = gymnasium.make_vec(envs.spec)
    assert isinstance(again, mjsim.envs.VectorEnv) and episode_length(again) == 25
    assert_same(again.reset(seed=1), envs.reset(seed=1))


def test_gymnasiums_vector_wrappers_work():
    envs = mjsim.envs.make_vec("gym/Reacher-v5", 3)
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(
        gymnasium.wrappers.vector.NormalizeObservation(gymnasium.wrappers.vector.ClipAction(envs))
    )
    envs.reset(seed=0)
    results = [envs.step(envs.action_space.sample()) for _ in range(50)]
    assert np.allclose(results[-1][4]["episode"]["r"], sum(result[1] for result in results))
    assert envs.unwrapped.observation_space.sample() in envs.unwrapped.observation_space


def test_making_environments_is_silent_and_leaves_dm_control_alone(tmp_path):
    printed = run_python(
        "import sys, mjsim.envs\n"
        "mjsim.envs.make('dmc/cheetah-run').reset()\n"
        "mjsim.envs.make('gym/HalfCheetah-v5').reset()\n"
        "assert not {'dm_control', 'scipy', 'lxml'} & set(sys.modules)",
        cwd=tmp_path,
    )
    assert printed == ""
    assert not list(tmp_path.iterdir())


def test_one_environment_or_one_core_starts_no_thread(tmp_path):
    code = """
import os, mjsim.envs
before = os.listdir("/proc/self/task")
made = [mjsim.envs.make("gym/Ant-v5"), mjsim.envs.make_vec("gym/Ant-v5", 1, pixels=(8, 8))]
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
for env in [*made, mjsim.envs.make_vec("gym/Ant-v5", 8, pixels=(8, 8))]:
    env.reset(), env.step(env.action_space.sample())
    assert os.listdir("/proc/self/task") == before
"""
    run_python(code, cwd=tmp_path)


def test_a_forked_child_goes_on_with_the_same_episodes(tmp_path):
    code = """
import os, signal, mjsim.envs
envs = mjsim.envs.make_vec("dmc/reacher-easy", 4, threads=2, pixels=(16, 16), max_episode_steps=2)
envs.reset(seed=0)
actions = envs.action_space.sample()
read, write = os.pipe()
child = os.fork()
signal.alarm(60)
seen = b"".join(envs.step(actions)[0].tobytes() for _ in range(4))
if child:
    assert os.waitpid(child, 0)[1] == 0 and os.read(read, len(seen)) == seen
else:
    os.write(write, seen)
"""
    python("-c", code, cwd=tmp_path)


@pytest.mark.parametrize(
    ("module", "extra"), [("gymnasium", "gym"), ("dm_control", "dmc"), ("dm_env", "dmc")]
)
def test_a_missing_extra_is_named(module, extra, tmp_path):
    code = f"import sys; sys.modules[{module!r}] = None; import mjsim.envs\n"
    result = python(
        "-c", code + "mjsim.envs.make_dm_env('dmc/cheetah-run')", cwd=tmp_path, status=1
    )
    assert "ModuleNotFoundError" in result.stderr and f".[{extra}]" in result.stderr
    if module == "dm_control":
        assert f"`pip install dm_control mujoco=={mujoco.__version__}`" in result.stderr


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("cheetah-run", {}, ValueError, "Did you mean 'dmc/cheetah-run'.*gym/Ant-v5"),
        (mjsim.envs.Task, {}, TypeError, "Task instance"),
        ("dmc/cheetah-run", {"frame_skip": 2}, TypeError, "no argument 'frame_skip'.*time_limit"),
        ("dmc/cheetah-run", {"time_limit": 0}, ValueError, "positive"),
        ("dmc/cheetah-run", {"control_timestep": 0.015}, ValueError, "multiple of 0.01"),
        ("dmc/cheetah-run", {"control_timestep": 0.02, "n_sub_steps": 2}, ValueError, "not both"),
        ("dmc/cheetah-run", {"action_repeat": 0}, ValueError, "action_repeat"),
        ("dmc/cheetah-run", {"max_episode_steps": 2.5}, TypeError, "whole number"),
        ("dmc/cheetah-run", {"frame_stack": 3}, ValueError, "Add pixels="),
        ("dmc/cheetah-run", {"pixels": 84}, TypeError, r"\(width, height\)"),
        ("dmc/cheetah-run", {"pixels": (0, 84)}, ValueError, "width"),
        ("dmc/cheetah-run", {"pixels": (8, 8), "cameras": "top"}, ValueError, "'side'"),
        ("dmc/cheetah-run", {"pixels": (8, 8), "cameras": []}, ValueError, "cameras"),
        ("dmc/cheetah-run", {"pixels": (8, 8), "camera_id": 1}, ValueError, "cameras=1"),
        ("dmc/cheetah-run", {"flatten": "no"}, TypeError, "True or False"),
        ("dmc/cheetah-run", {"backend": "metal"}, ValueError, "cpu"),
        ("dmc/cheetah-run", {"render_mode": "ansi"}, ValueError, "rgb_array"),
        ("dmc/cheetah-run", {"num_envs": 0}, ValueError, "1 to"),
        ("dmc/cheetah-run", {"num_envs": 2.5}, TypeError, "whole number"),
        ("dmc/cheetah-run", {"threads": 1.5}, TypeError, "threads"),
        ("dmc/cheetah-run", {"seed": 1}, TypeError, r"reset\(seed="),
        ("gym/Ant-v5", {"default_camera_config": {"distanc": 3}}, ValueError, "'distance'"),
        ("gym/Ant-v5", {"visual_options": {99: True}}, ValueError, "mjtVisFlag"),
        ("dmc/cheetah-run", {"threads": 0}, ValueError, "threads"),
        ("dmc/cheetah-run", {"autoreset_mode": "never"}, ValueError, "Disabled"),
        ("dmc/cartpole-three_poles", {"num_poles": 0}, ValueError, "num_poles"),
        ("gym/Ant-v5", {"main_body": 99}, ValueError, "main_body"),
        ("gym/Ant-v5", {"main_body": "head"}, ValueError, "torso"),
        ("gym/Ant-v5", {"healthy_z_range": 1}, TypeError, "pair"),
        ("gym/Ant-v5", {"ctrl_cost_weight": "1"}, TypeError, "number"),
        ("gym/Ant-v5", {"xml_file": "mine.xml"}, FileNotFoundError, "relative"),
        ("gym/Ant-v5", {"xml_file": "inverted_pendulum.xml"}, ValueError, "three positions"),
        ("gym/Pusher-v5", {"xml_file": "ant.xml"}, ValueError, "body named 'object'"),
    ],
)
def test_bad_arguments(name, options, error, message):
    with pytest.raises(error, match=message):
        mjsim.envs.make_vec(name, **options)


@pytest.mark.parametrize("seed", [-1, 2**32 - 1, 1.5, [1], [1, "2"], True])
def test_bad_seeds_change_nothing(seed):
    envs, fresh = (mjsim.envs.make_vec("dmc/pendulum-swingup", 2) for _ in range(2))
    envs.reset(seed=0), fresh.reset(seed=0)
    with pytest.raises((TypeError, ValueError), match="seed"):
        envs.reset(seed=seed)
    assert_same(envs.reset(), fresh.reset())


def test_use_after_close():
    for env in (mjsim.envs.make("gym/Reacher-v5"), mjsim.envs.make_vec("gym/Reacher-v5", 2)):
        env.reset()
        env.close()
        env.close()
        with pytest.raises(RuntimeError, match="closed"):
            env.step(env.action_space.sample())
        with pytest.raises(RuntimeError, match="closed"):
            env.reset()
