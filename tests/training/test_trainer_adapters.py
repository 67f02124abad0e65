"""Each adapter against the trainer's own loop over single environments."""

import pickle

import gymnasium
import numpy as np
import pytest
import torch
from PIL import Image
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize
from support import python
from tianshou.algorithm import DQN as TianshouDQN
from tianshou.algorithm.algorithm_base import Policy
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import AsyncCollector, Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, VectorEnvNormObs
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import mjsim.envs

pytestmark = pytest.mark.slow

COUNT = 4
# Under random actions the pendulum falls before, at and after this limit.
TASK, LIMIT = "gym/InvertedPendulum-v5", {"max_episode_steps": 5}
PIXELS = {"pixels": (36, 36), "frame_stack": 2, "channels_first": True}
CASES = {
    "state": (TASK, LIMIT),
    "infos": ("gym/Hopper-v5", {"max_episode_steps": 12}),
    "stacks": (TASK, {**LIMIT, **PIXELS, "discrete_actions": 3}),
    "dict": (TASK, {**LIMIT, **PIXELS, "state": True}),
    "repeat": ("dmc/cartpole-swingup", {"max_episode_steps": 7, "action_repeat": 2}),
}
each_case = pytest.mark.parametrize(("task", "options"), CASES.values(), ids=CASES)
each_adapter = pytest.mark.parametrize("make", [mjsim.envs.make_tianshou, mjsim.envs.make_sb3])


def singles(task, options):
    return [lambda: mjsim.envs.make(task, **options)] * COUNT


def plain(value):
    """Turns tianshou's arrays of dicts into lists, which NumPy compares deeply."""
    if isinstance(value, tuple):
        return [plain(part) for part in value]
    return list(value) if value.dtype == object else value


def collector(envs, size=400):
    actions = envs.action_space[0]
    network = Net(state_shape=envs.observation_space[0].shape, action_shape=int(actions.n))
    policy = DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.5)
    agent = TianshouDQN(policy=policy, optim=AdamOptimizerFactory())
    return agent, Collector(agent, envs, VectorReplayBuffer(size, len(envs)))


@each_case
def test_tianshou_steps_and_resets_subsets_as_its_own_loop_does(task, options):
    ours = mjsim.envs.make_tianshou(task, COUNT, **options)
    theirs = DummyVectorEnv(singles(task, options))
    assert ours.seed(3) == theirs.seed(3)
    assert ours.observation_space == theirs.observation_space
    np.testing.assert_equal(plain(ours.reset()), plain(theirs.reset()))
    random, ended = np.random.default_rng(0), 0
    for step in range(60):
        ids = random.permutation(COUNT)[: random.integers(1, COUNT + 1)]
        actions = np.array([ours.action_space[sim].sample() for sim in ids])
        np.testing.assert_equal(actions, [theirs.action_space[sim].sample() for sim in ids])
        result = ours.step(torch.as_tensor(actions) if step % 2 else actions, ids)
        np.testing.assert_equal(plain(result), plain(theirs.step(actions, ids)))
        for sim in ids[result[2] | result[3]].tolist():
            np.testing.assert_equal(plain(ours.reset(sim)), plain(theirs.reset(sim)))
            ended += 1
        if step == 30:
            ours = pickle.loads(pickle.dumps(ours))
    assert ended > COUNT


@pytest.mark.parametrize("amount", [{"n_step": 200}, {"n_episode": 31}])
def test_tianshou_s_buffer_gets_final_observations_and_truncation(amount):
    task, options = CASES["stacks"]
    buffers = []
    for envs in (
        mjsim.envs.make_tianshou(task, COUNT, **options),
        DummyVectorEnv(singles(task, options)),
    ):
        envs.seed(0)
        _, collecting = collector(envs)
        collecting.collect(**amount, random=True, reset_before_collect=True)
        buffers.append(collecting.buffer[:])
    ours, theirs = buffers
    for key in ("obs", "obs_next", "act", "rew", "terminated", "truncated"):
        np.testing.assert_array_equal(ours[key], theirs[key])
    assert (ours.terminated & ~ours.truncated).any() and (ours.truncated & ~ours.terminated).any()
    # The last stack of an episode goes on from the one before, which a first stack would not.
    np.testing.assert_array_equal(ours.obs_next[:, :3], ours.obs[:, 3:])


def test_tianshou_s_trainer_and_wrapper_run():
    train, test = (mjsim.envs.make_tianshou(TASK, COUNT, discrete_actions=3) for _ in range(2))
    agent, collecting = collector(VectorEnvNormObs(train))
    result = agent.run_training(
        OffPolicyTrainerParams(
            training_collector=collecting,
            test_collector=Collector(agent, test),
            max_epochs=1,
            epoch_num_steps=40,
            collection_step_num_env_steps=8,
            test_step_num_episodes=5,
            batch_size=8,
            show_progress=False,
        )
    )
    assert result.train_step == len(collecting.buffer) == 40


class Leaning(Policy):
    def forward(self, batch, state=None, **kwargs):
        # AsyncCollector fails, on any environment, without a hidden state and a `policy` entry.
        angles = batch.obs[:, 1]
        return Batch(
            act=np.where(angles > 0, 2, 0), state=angles[:, None], policy=Batch(angles=angles)
        )


@pytest.mark.parametrize("amount", [{"n_step": 40}, {"n_episode": 9}], ids=str)
def test_tianshou_s_async_collector_collects_as_on_its_own_loop(amount):
    options = {**LIMIT, "discrete_actions": 3}
    buffers = []
    for envs in (
        mjsim.envs.make_tianshou(TASK, COUNT, **options),
        DummyVectorEnv(singles(TASK, options)),
    ):
        envs.seed(0)
        buffers.append(VectorReplayBuffer(400, COUNT))
        collecting = AsyncCollector(Leaning(envs.action_space[0]), envs, buffers[-1])
        for _ in range(2):
            collecting.reset(reset_buffer=False)
            assert collecting.collect(**amount).n_collected_steps > 0
    ours, theirs = (buffer[buffer.sample_indices(0)] for buffer in buffers)
    for key in ("obs", "act", "rew", "obs_next", "terminated", "truncated"):
        np.testing.assert_array_equal(ours[key], theirs[key])


@pytest.mark.parametrize("wait_num", [1, 2, 3])
def test_tianshou_s_groups_take_turns_and_play_the_same_episodes(wait_num):
    buffers = []
    for number in (wait_num, None):
        envs = mjsim.envs.make_tianshou(TASK, COUNT, wait_num=number, discrete_actions=3, **LIMIT)
        envs.seed(0)
        buffers.append(VectorReplayBuffer(400, COUNT))
        collecting = AsyncCollector(Leaning(envs.action_space[0]), envs, buffers[-1])
        collecting.reset()
        for _ in range(3):
            collecting.collect(n_step=30)
        assert bool(envs.waiting_id) == envs.is_async == (number is not None)
        collecting.reset(reset_buffer=False)
        assert envs.ready_id == list(range(COUNT))
    for ours, theirs in zip(*(buffer.buffers for buffer in buffers), strict=True):
        for key in ("obs", "act", "rew", "obs_next", "terminated", "truncated"):
            np.testing.assert_array_equal(ours[:20][key], theirs[:20][key])


def test_tianshou_s_waiting_group_loses_nothing():
    envs, plain_envs = (mjsim.envs.make_tianshou(TASK, COUNT, wait_num=n) for n in (2, None))
    actions = np.linspace(-1, 1, COUNT)[:, None]
    envs.reset(seed=0)
    plain_envs.reset(seed=0)
    with pytest.raises(RuntimeError, match="needs actions"):
        envs.step(None)
    with pytest.raises(ValueError, match="environment 3"):
        envs.step(actions * [[1], [1], [1], [np.nan]])
    expected = plain_envs.step(actions)[0]
    np.testing.assert_array_equal(envs.step(actions)[0], expected[:2])
    assert envs.envs._stepping and (envs.ready_id, envs.waiting_id) == ([0, 1], [2, 3])
    with pytest.raises(RuntimeError, match="are stepping"):
        envs.reset()
    envs = pickle.loads(pickle.dumps(envs))
    with pytest.raises(ValueError, match="shape"):
        envs.step(actions, [0, 1])
    np.testing.assert_array_equal(envs.step(None)[0], expected[2:])
    with pytest.raises(ValueError, match="wait_num"):
        mjsim.envs.make_tianshou(TASK, COUNT, wait_num=5)


def test_sb3_steps_in_the_background_and_can_reset_meanwhile():
    envs = mjsim.envs.make_sb3(TASK, COUNT)
    envs.seed(0)
    first = envs.reset()
    with pytest.raises(ValueError, match="NaN"):
        envs.step_async(np.full((COUNT, 1), np.nan))
    envs.step_async(np.ones((COUNT, 1)))
    with pytest.raises(RuntimeError, match="pending"):
        envs.step_async(np.ones((COUNT, 1)))
    envs.seed(0)
    np.testing.assert_array_equal(envs.reset(), first)


def test_sb3_draws_and_pickles_between_step_async_and_step_wait():
    envs, plain = (mjsim.envs.make_sb3(TASK, COUNT, render_mode="rgb_array") for _ in range(2))
    actions = np.ones((COUNT, 1))
    for each in (envs, plain):
        each.seed(0)
        each.reset()
    old = object.__new__(type(envs))  # as format 1 stored it
    old.__setstate__({**vars(pickle.loads(pickle.dumps(envs))), "_actions": actions})
    expected = plain.step(actions)

    envs.step_async(actions)
    np.testing.assert_equal(envs.get_images(), plain.get_images())
    assert envs.get_attr("dt", 0) == [0.04]
    with pytest.raises(RuntimeError, match="step_wait"):
        envs.step_async(actions)
    for each in (pickle.loads(pickle.dumps(envs)), old, envs):
        np.testing.assert_equal(each.step_wait(), expected)
        with pytest.raises(RuntimeError, match="no step to wait for"):
            each.step_wait()


def test_tianshou_records_a_divergence_as_a_truncation():
    envs = mjsim.envs.make_tianshou("dmc/cartpole-balance", COUNT, discrete_actions=3)
    _, collecting = collector(envs)
    collecting.collect(n_step=COUNT, random=True, reset_before_collect=True)
    envs.envs.batch.qvel[2] = 1e30
    collecting.collect(n_step=2 * COUNT, random=True)
    stored = collecting.buffer[:]
    assert stored.info.env_id[stored.truncated].tolist() == [2]
    np.testing.assert_array_equal(stored.info.diverged, stored.truncated)
    assert np.isfinite(stored.obs_next).all() and not stored.terminated.any()


def test_tianshou_cannot_step_past_an_end():
    envs = mjsim.envs.make_tianshou(TASK, 2, max_episode_steps=1)
    envs.reset()
    envs.step(np.zeros((1, 1)), 1)
    with pytest.raises(gymnasium.error.ResetNeeded, match="environment 1"):
        envs.step(np.zeros((2, 1)))


@each_case
def test_sb3_steps_as_its_own_loop_does(task, options):
    ours, theirs = mjsim.envs.make_sb3(task, COUNT, **options), DummyVecEnv(singles(task, options))
    assert ours.seed(3) == theirs.seed(3)
    assert ours.observation_space == theirs.observation_space
    ours.action_space.seed(0)
    endings = set()
    for _ in range(2):  # the second reset is unseeded
        np.testing.assert_equal(ours.reset(), theirs.reset())
        for _ in range(30):
            actions = np.array([ours.action_space.sample() for _ in range(COUNT)])
            result = ours.step(actions)
            np.testing.assert_equal(result, theirs.step(actions))
            np.testing.assert_equal(ours.reset_infos, theirs.reset_infos)
            endings |= {i["TimeLimit.truncated"] for i in result[3] if "terminal_observation" in i}
        ours = pickle.loads(pickle.dumps(ours))
    assert endings == {True, False} if task == TASK else True in endings


def test_sb3_s_ppo_learns_the_same_weights_as_on_its_own_loop():
    weights = []
    for envs in mjsim.envs.make_sb3(TASK, COUNT, **LIMIT), DummyVecEnv(singles(TASK, LIMIT)):
        wrapped = VecNormalize(VecMonitor(envs))
        agent = PPO("MlpPolicy", wrapped, n_steps=16, n_epochs=2, seed=0, device="cpu").learn(128)
        weights.append((agent.policy.parameters_to_vector(), evaluate_policy(agent, wrapped)))
    np.testing.assert_equal(*weights)


@pytest.mark.parametrize(("policy", "state"), [("CnnPolicy", False), ("MultiInputPolicy", True)])
def test_sb3_s_dqn_takes_pictures_with_channels_last(policy, state):
    options = {"pixels": (36, 36), "state": state, "discrete_actions": 3, "max_episode_steps": 2}
    envs = mjsim.envs.make_sb3("dmc/cartpole-balance", COUNT, **options)
    agent = DQN(policy, envs, buffer_size=64, learning_starts=8, batch_size=4, device="cpu")
    buffer = agent.learn(16).replay_buffer
    assert buffer.timeouts[:4, 0].tolist() == buffer.dones[:4, 0].tolist() == [0, 1, 0, 1]


def test_both_render_every_environment():
    options = {"render_mode": "rgb_array", "width": 20, "height": 10}
    sb3, tianshou = (
        mjsim.envs.make_sb3(TASK, 4, **options),
        mjsim.envs.make_tianshou(TASK, 4, **options),
    )
    sb3.seed(0)
    sb3.reset()
    tianshou.reset(seed=0)
    frames = tianshou.render()
    np.testing.assert_array_equal(sb3.render()[10:, :20], frames[2])
    np.testing.assert_array_equal(sb3.env_method("render", indices=3), frames[3:])


@each_adapter
def test_both_show_in_notebooks_and_videos(make, tmp_path):
    envs = make(TASK, COUNT)
    assert TASK in envs._repr_html_() and "<img" in envs._repr_html_()
    source = VecMonitor(envs) if make is mjsim.envs.make_sb3 else envs
    with mjsim.VideoRecorder(source, tmp_path / "grid.gif", 20, 10) as video:
        video.capture()
    assert Image.open(tmp_path / "grid.gif").size == (40, 20)


def test_without_a_render_mode_each_environment_shows_none():
    with pytest.warns(UserWarning, match="render_mode"):
        assert mjsim.envs.make_tianshou(TASK, 2).render() == [None, None]
    with pytest.warns(UserWarning, match="render_mode"):
        assert mjsim.envs.make_sb3(TASK, 2).env_method("render") == [None, None]


def test_what_needs_an_object_for_each_environment_is_refused():
    sb3, tianshou = mjsim.envs.make_sb3(TASK, 2), mjsim.envs.make_tianshou(TASK, 2)
    assert sb3.get_attr("dt", 1) == tianshou.get_env_attr("dt", 1) == [0.04]
    assert not sb3.has_attr("action_masks")
    for change in (sb3.set_attr, sb3.env_method, tianshou.set_env_attr):
        with pytest.raises(AttributeError, match=r"\.envs\.batch"):
            change("gravity", 1)
    with pytest.raises(RuntimeError, match="step_async"):
        sb3.step_wait()


@each_adapter
def test_autoreset_mode_is_refused_and_closing_twice_is_not(make):
    with pytest.raises(TypeError, match="autoreset_mode"):
        make(TASK, 2, autoreset_mode="SameStep")
    envs = make(TASK, 2)
    envs.close()
    envs.close()
    with pytest.raises(RuntimeError, match="closed"):
        envs.reset()


@pytest.mark.parametrize(
    ("extra", "module"), [("tianshou", "tianshou"), ("sb3", "stable_baselines3")]
)
def test_a_missing_trainer_names_its_extra(extra, module):
    code = f"""
import sys, mjsim.envs
assert "torch" not in sys.modules
sys.modules["{module}"] = None
mjsim.envs.make_{extra}("{TASK}")"""
    done = python("-c", code, status=1)
    assert f"`{extra}` extra" in done.stderr
