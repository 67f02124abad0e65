import pickle

import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import mjsim.envs

GRID = [[-1, -1], [-1, 0], [-1, 1], [0, -1], [0, 0], [0, 1], [1, -1], [1, 0], [1, 1]]
OWN = [[0.25, -0.5], [1, 0]]


class Unlimited(mjsim.envs.Task):
    def __init__(self):
        xml = """<mujoco><worldbody><body><joint name="j"/><geom size=".1"/></body></worldbody>
        <actuator><motor joint="j"/></actuator></mujoco>"""
        super().__init__(mujoco.MjModel.from_xml_string(xml))

    def observe(self, batch):
        return batch.ctrl

    def reward(self, batch):
        return batch.qvel[:, 0]


@pytest.mark.parametrize(("given", "table"), [(3, GRID), (OWN, OWN)])
def test_a_number_does_what_its_row_does(given, table):
    discrete = mjsim.envs.make_vec("dmc/reacher-easy", 3, discrete_actions=given)
    continuous = mjsim.envs.make_vec("dmc/reacher-easy", 3)
    assert discrete.single_action_space == gymnasium.spaces.Discrete(len(table))
    assert discrete.action_table.tolist() == table
    assert continuous.action_table is None
    discrete.reset(seed=0)
    continuous.reset(seed=0)
    discrete.action_space.seed(0)
    for ids in [None, [2, 0], [1], []] * 5:
        discrete = pickle.loads(pickle.dumps(discrete))
        actions = discrete.action_space.sample()[: 3 if ids is None else len(ids)]
        ours, theirs = discrete.step(actions, ids), continuous.step(np.array(table)[actions], ids)
        np.testing.assert_equal(ours, theirs)


def test_levels_span_each_actuator_s_own_range():
    env = mjsim.envs.make("gym/InvertedPendulum-v5", discrete_actions=5)
    assert env.action_table.ravel().tolist() == [-3, -1.5, 0, 1.5, 3]


@pytest.mark.filterwarnings("ignore:.*Box observation space")
def test_one_environment_passes_gymnasium_s_checker():
    check_env(mjsim.envs.make("dmc/cartpole-balance", discrete_actions=3), skip_render_check=True)


def test_the_dm_env_view_has_a_discrete_spec():
    env = mjsim.envs.make_dm_env("dmc/cartpole-balance", 0, discrete_actions=3)
    assert env.action_spec().num_values == 3
    env.reset()
    env.step(env.action_spec().generate_value())
    assert env.env.batch.ctrl.tolist() == [[-1]]


def test_an_unbounded_task_needs_a_table_and_keeps_its_own_copy():
    with pytest.raises(ValueError, match=r"unbounded.*table"):
        mjsim.envs.make(Unlimited(), discrete_actions=3)
    table = np.array([[-7.0], [9.0]])
    env = mjsim.envs.make(Unlimited(), discrete_actions=table)
    table[:] = env.action_table[:] = 0
    env.reset()
    assert env.step(1)[0].tolist() == [9]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (1, "between 2"),
        (True, "whole number"),
        (2.5, "whole number"),
        (300, "more than 65,536"),
        ("three", "table"),
        ([], "shape"),
        ([1, 2], "rows of 2"),
        ([[1, 2], [3]], "table"),
        ([[0, np.nan]], "NaN"),
    ],
)
def test_a_bad_option_is_refused(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mjsim.envs.make("dmc/reacher-easy", discrete_actions=given)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 3], "no action 3"),
        ([-1, 0], "no action -1"),
        ([0.0, 1.0], "whole number"),
        ([[0], [1]], "a number for each"),
        (1, "a number for each"),
        ([0, 1, 2], "shape"),
    ],
)
def test_a_bad_action_is_refused_and_steps_nothing(actions, message):
    envs = mjsim.envs.make_vec("dmc/cartpole-balance", 2, discrete_actions=3)
    envs.reset()
    with pytest.raises((TypeError, ValueError), match=message):
        envs.step(actions)
    assert not envs.batch.time.any()
