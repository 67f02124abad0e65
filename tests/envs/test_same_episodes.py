"""The same seed gives the same episode as dm_control and Gymnasium."""

import inspect

import gymnasium
import mujoco
import numpy as np
import pytest
from originals import (
    GYM,
    SUITE,
    assert_same,
    flat,
    gym_original,
    random_actions,
    state_of,
    suite_original,
)
from support import quick_if, run

import mjsim.envs

START, RUN, STEP = 1e-12, 1e-6, 1e-9
ONE_OF_EACH_DOMAIN = {name.split("-")[0]: name for name in sorted(SUITE, reverse=True)}.values()


def test_every_original_is_here():
    from dm_control import suite

    assert sorted(f"dmc/{domain}-{task}" for domain, task in suite.ALL_TASKS) == SUITE
    theirs = [
        f"gym/{name}"
        for name, spec in gymnasium.registry.items()
        if spec.version == 5 and "gymnasium.envs.mujoco" in str(spec.entry_point)
    ]
    assert (len(SUITE), len(GYM), sorted(theirs)) == (51, 11, GYM)


def assert_same_step(ours, theirs, tolerance):
    assert list(ours.observation) == list(theirs.observation)
    assert (ours.step_type, ours.discount) == (theirs.step_type, theirs.discount)
    assert_same((ours.observation, ours.reward), (theirs.observation, theirs.reward), tolerance)


def compare_suite(ours, theirs, episodes=3, steps=50):
    for episode in range(episodes):
        assert_same_step(ours.reset(), theirs.reset(), START)
        for action in random_actions(ours.env.action_space, steps, episode):
            assert_same_step(ours.step(action), theirs.step(action), RUN)


@pytest.mark.parametrize("name", quick_if(lambda name: name in ONE_OF_EACH_DOMAIN, SUITE))
def test_suite_task(name):
    ours, theirs = mjsim.envs.make_dm_env(name, random=7), suite_original(name, 7)
    compare_suite(ours, theirs)
    assert ours.action_spec() == theirs.action_spec()
    assert ours.control_timestep() == theirs.control_timestep()
    assert repr(ours.observation_spec()) == repr(theirs.observation_spec())

    # A whole episode, each step from the original's state. That of lqr never ends.
    assert_same_step(ours.reset(), theirs.reset(), START)
    model, data = theirs.physics.model.ptr, theirs.physics.data.ptr
    for action in random_actions(ours.env.action_space, 1000):
        ours.env.batch.state[0] = state_of(model, data)
        step = ours.step(action)
        assert_same_step(step, theirs.step(action), STEP)
    assert step.last() != name.startswith("dmc/lqr")

    # The models agree in everything, colours and cameras too.
    own_model = ours.env.batch.get_sim(0).model
    for field in dir(model):
        is_text = field.startswith(("_", "name")) or "path" in field
        if isinstance(getattr(model, field), np.ndarray) and not is_text:
            # Older compilers leave NaN in the normals of flat polygons.
            np.testing.assert_allclose(getattr(own_model, field), getattr(model, field), 0, START)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in SUITE if "dog" not in name])
def test_suite_starts_for_other_seeds(name):
    ours = mjsim.envs.make(name)
    for seed in (0, 2**32 - 1):
        theirs = suite_original(name, seed)
        for episode in range(12):
            observation, _ = ours.reset(seed=None if episode else seed)
            assert_same(observation, flat(theirs.reset().observation), START)


def put_ball_in_cup(physics):
    physics.named.data.qpos[["ball_x", "ball_z"]] = 0, 0.35


def spin(physics):
    physics.data.qpos[:2], physics.data.qvel[2] = (-1.5, 0), -40


def stand_hopper(physics):
    physics.data.qpos[:], physics.data.qvel[0] = 0, 1.3


def hang_upright(physics):
    physics.data.qpos[:] = physics.data.qvel[:] = 0


def bring_dogs_ball(physics):
    physics.named.data.qpos["ball_root"][:3] = physics.named.data.geom_xpos["target"] + 0.05


def stack(physics):
    x, _, z = physics.named.data.xpos["target"]
    physics.named.data.qpos[["box1_x", "box1_z"]] = x, z


@pytest.mark.parametrize(
    ("name", "arrange"),
    [
        ("dmc/acrobot-swingup_sparse", hang_upright),
        ("dmc/ball_in_cup-catch", put_ball_in_cup),
        ("dmc/cartpole-swingup_sparse", hang_upright),
        ("dmc/dog-fetch", bring_dogs_ball),
        ("dmc/finger-spin", spin),
        ("dmc/hopper-hop", stand_hopper),
        ("dmc/hopper-stand", stand_hopper),
        ("dmc/pendulum-swingup", hang_upright),
        ("dmc/point_mass-hard", hang_upright),
        ("dmc/stacker-stack_2", stack),
    ],
)
def test_rewards_that_random_actions_seldom_earn(name, arrange):
    ours, theirs = mjsim.envs.make_dm_env(name, random=1), suite_original(name, 1)
    ours.reset(), theirs.reset()
    arrange(theirs.physics)
    theirs.physics.forward()
    ours.env.batch.state[0] = state_of(theirs.physics.model.ptr, theirs.physics.data.ptr)
    action = np.full(ours.action_spec().shape, 0.1)
    step = ours.step(action)
    assert_same_step(step, theirs.step(action), STEP)
    assert step.reward > 0.1


def test_lqr_terminates_at_rest_and_keeps_its_model_until_seeded():
    env = mjsim.envs.make("dmc/lqr-lqr_6_2")
    stiffness = env.batch.expand("jnt_stiffness")
    env.reset(seed=4)
    first = stiffness.copy()
    env.reset()
    assert np.array_equal(stiffness, first)
    env.reset(seed=5)
    assert (stiffness != first).all()
    env.batch.qpos = 0
    assert env.step([0, 0])[1:4] == (1, True, False)


@pytest.mark.parametrize(
    ("name", "arguments", "environment"),
    [
        ("dmc/cartpole-three_poles", {"num_poles": 5, "sparse": True}, {}),
        ("dmc/cartpole-balance", {"time_limit": 0.255}, {"n_sub_steps": 3}),
        ("dmc/cheetah-run", {"time_limit": 0.9}, {"control_timestep": 0.04}),
        ("dmc/cheetah-run", {}, {"legacy_step": False}),
        ("dmc/finger-turn_easy", {}, {"legacy_step": False}),
        ("dmc/manipulator-insert_peg", {"fully_observable": False}, {}),
        ("dmc/stacker-stack_4", {"fully_observable": False}, {}),
    ],
)
def test_suite_arguments(name, arguments, environment):
    ours = mjsim.envs.make_dm_env(name, random=2, **arguments, **environment)
    compare_suite(ours, suite_original(name, 2, environment, **arguments))


def test_flat_observations_and_reward_colours():
    name = "dmc/walker-stand"
    ours = mjsim.envs.make_dm_env(name, random=2, flatten=True, visualize_reward=True)
    theirs = suite_original(name, 2, {"flat_observation": True}, visualize_reward=True)
    compare_suite(ours, theirs, steps=5)
    colours = ours.env.batch.expand("mat_rgba")[0]
    assert_same(colours, theirs.physics.model.mat_rgba, 1e-6)
    assert not np.array_equal(colours, ours.env.batch.model.mat_rgba)


@pytest.mark.parametrize("name", ["dmc/cheetah-run", "dmc/quadruped-escape", "dmc/acrobot-swingup"])
def test_derived_fields_that_the_user_reads_are_the_originals(name):
    ours, theirs = mjsim.envs.make_dm_env(name, random=3), suite_original(name, 3)
    fields = {field: getattr(ours.env.batch, field) for field in ("cvel", "energy", "sensordata")}
    compare_suite(ours, theirs, episodes=1)
    for field, rows in fields.items():
        assert_same(rows[0], getattr(theirs.physics.data, field), RUN)


def compare_gym(ours, theirs, episodes=3):
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert ours.dt == theirs.unwrapped.dt
    for episode in range(episodes):
        seed = None if episode else 11
        assert_same(ours.reset(seed=seed), theirs.reset(seed=seed), START)
        for action in random_actions(ours.action_space, 50, episode):
            assert_same(ours.step(action), theirs.step(action), RUN)


@pytest.mark.parametrize("name", GYM)
def test_gym_environment(name):
    ours, theirs = mjsim.envs.make(name), gym_original(name)
    compare_gym(ours, theirs)
    assert ours.spec.max_episode_steps == theirs.spec.max_episode_steps
    assert ours.spec.reward_threshold == theirs.spec.reward_threshold

    # Whole episodes, each step from the original's state.
    over = True
    for action in random_actions(ours.action_space, 1001):
        if over:
            assert_same(ours.reset(), theirs.reset(), START)
        ours.batch.state[0] = state_of(theirs.unwrapped.model, theirs.unwrapped.data)
        result = theirs.step(action)
        assert_same(ours.step(action), result, STEP)
        over = result[2] or result[3]


def other_value(name, default):
    if name == "main_body":
        return "aux_1"
    if isinstance(default, bool):
        return not default
    if isinstance(default, tuple):
        low, high = default
        return (low + 0.1, high - 0.1) if np.isfinite(low) else (0.01, 0.02)
    return default + 1 if name == "frame_skip" else default * 1.5


@pytest.mark.parametrize("name", GYM)
def test_every_gym_argument(name):
    signature = inspect.signature(type(gym_original(name).unwrapped).__init__)
    for key, parameter in signature.parameters.items():
        if key not in ("self", "kwargs", "xml_file", "default_camera_config"):
            arguments = {key: other_value(key, parameter.default)}
            compare_gym(mjsim.envs.make(name, **arguments), gym_original(name, **arguments), 1)


def test_gym_environment_on_another_model():
    arguments = {"xml_file": "walker2d.xml", "max_episode_steps": 30}
    name = "gym/Hopper-v5"
    compare_gym(mjsim.envs.make(name, **arguments), gym_original(name, **arguments))


def test_progress_is_measured_from_a_state_that_was_set():
    ours, theirs = mjsim.envs.make("gym/Ant-v5"), gym_original("gym/Ant-v5")
    ours.reset(seed=0), theirs.reset(seed=0)
    data = theirs.unwrapped.data
    data.qpos[0] = ours.batch.qpos[0, 0] = 5
    mujoco.mj_forward(theirs.unwrapped.model, data)
    ours.batch.forward()
    assert_same(ours.step(np.zeros(8)), theirs.step(np.zeros(8)), STEP)


def test_a_generator_that_was_assigned_is_used():
    ours, theirs = mjsim.envs.make("gym/Ant-v5"), gym_original("gym/Ant-v5")
    ours.np_random, theirs.np_random = (np.random.Generator(np.random.SFC64(1)) for _ in range(2))
    assert_same(ours.reset(), theirs.reset(), START)
    assert ours.np_random.random() == theirs.np_random.random()


@pytest.mark.slow
def test_the_originals_of_the_oldest_release(tmp_path):
    import installs

    then = ["mujoco==3.3.0", "dm_control==1.0.28", "gymnasium==1.1.1", "numpy<2.3"]
    python = installs.environment("originals-3.3.0", [*then, "imageio", "packaging", "pytest"])
    bare = "-q", "--tb=short", "--noconftest", "-p", "no:cacheprovider"
    run(
        python, "-m", "pytest", *bare, "-m", "not slow", __file__, cwd=tmp_path, MUJOCO_GL="disable"
    )
