"""A user's task on a list of variants."""

import pickle

import numpy as np
import pytest
import virtual_display

import mjsim
import mjsim.envs

XML = """
<mujoco><visual><quality shadowsize="64"/></visual>
  <asset><texture name="sky" type="skybox" builtin="flat" width="2" height="2"/></asset>
  <worldbody><light pos="0 0 3"/><camera pos="0 -2 0" xyaxes="1 0 0 0 0 1"/>
    <body><joint name="x" type="slide" axis="1 0 0"/><geom {}/></body></worldbody>
  <actuator><motor joint="x" ctrlrange="-1 1" gear="1000"/></actuator></mujoco>
"""
SHAPES = ['size=".2" rgba="1 0 0 1"', 'type="box" size=".3 .2 .1"', 'type="capsule" size=".1 .3"']


class Shapes(mjsim.envs.Task):
    def __init__(self):
        super().__init__([mjsim.load_model_from_xml(XML.format(s)) for s in SHAPES], 5, 3)

    def reset(self, batch, ids, rng):
        batch.set_variant(rng.integers(len(batch.models)), ids)
        batch.set_texture("sky", rng.integers(0, 256, (12, 2, 3), np.uint8), ids)
        batch.expand("body_mass")[ids, 1] *= 2
        batch.set_const(ids)

    def observe(self, batch):
        return np.column_stack([batch.variant, batch.qpos, batch.expand("body_mass")[:, 1]])

    def reward(self, batch):
        return batch.qvel[:, 0]


def test_each_episode_draws_its_variant_from_its_own_seed():
    options = {"pixels": (24, 16), "state": True}
    envs = mjsim.envs.make_vec(Shapes(), 5, threads=2, autoreset_mode="SameStep", **options)
    alone = mjsim.envs.make(Shapes(), **options)
    masses = np.array([model.body_mass[1] for model in envs.batch.models])
    envs.reset(seed=0), alone.reset(seed=3)
    seen = set()
    for step in range(20):
        if step == 10:
            envs, alone = pickle.loads(pickle.dumps((envs, alone)))
        observations, rewards, *_ = envs.step(np.ones((5, 1)))
        observation, reward, _, truncated, _ = alone.step([1.0])
        if truncated:
            observation, _ = alone.reset()
        assert rewards[3] == reward > 0
        assert all(np.array_equal(observations[key][3], observation[key]) for key in observation)
        variants = envs.batch.variant
        assert np.array_equal(observations["state"][:, 2], 2 * masses[variants])
        for i, picture in enumerate(observations["pixels"]):
            assert np.array_equal(picture, envs.batch.get_sim(i).render(24, 16, camera_id=0))
        seen.add(int(variants[3]))
    assert len(seen) == 3


def test_a_task_refuses_variants_that_do_not_fit():
    models = [mjsim.load_model_from_xml(XML.format(s)) for s in ('size="1"', 'size="1"/><site')]
    with pytest.raises(ValueError, match="Variant 1 does not fit the batch: it has 1 sites"):
        mjsim.envs.Task(models)


class Plain(mjsim.envs.Task):
    def observe(self, batch):
        return batch.qpos

    reward = Shapes.reward


def with_ranges(*ranges):
    text = XML.format(SHAPES[0])
    return [mjsim.load_model_from_xml(text.replace('ctrlrange="-1 1"', r)) for r in ranges]


def test_the_action_space_covers_the_ranges_of_all_variants():
    ranges = 'ctrlrange="-1 1"', 'ctrlrange="-3 0"', 'ctrlrange="0 2"'
    space = mjsim.envs.make_vec(Plain(with_ranges(*ranges)), 2).single_action_space
    assert (space.low, space.high) == (-3, 2)
    env = mjsim.envs.make(Plain(with_ranges(*ranges)), discrete_actions=2)
    assert env.action_table.tolist() == [[-3], [2]]
    space = Plain(with_ranges(*ranges, "")).action_space
    assert (space.low, space.high) == (-np.inf, np.inf)


def test_dt_is_refused_where_timesteps_differ():
    models = with_ranges("", "", "")
    models[2].opt.timestep = 0.005
    envs = mjsim.envs.make_vec(Plain(models, 5), 2, action_repeat=2)
    envs.reset(), envs.step(np.zeros((2, 1)))
    assert envs.metadata["render_fps"] == 50
    with pytest.raises(ValueError, match=r"timestep is 0.002 in variant 0 and 0.005 in variant 2"):
        _ = envs.dt
    envs.batch.models[2].opt.timestep = 0.002
    assert envs.dt == 0.02
    envs.batch.expand("opt.timestep")[:] = 0.004
    assert envs.dt == 0.04
    envs.batch.expand("opt.timestep")[1] = 0.001
    with pytest.raises(ValueError, match=r"0.004 in simulation 0 and 0.001 in simulation 1"):
        _ = envs.dt


def test_the_window_follows_the_variant_and_its_textures(monkeypatch):
    virtual_display.use(monkeypatch)
    with mjsim.envs.make(Shapes(), render_mode="human", width=96, height=64) as env:
        variants = []
        for seed in range(5):
            env.reset(seed=seed)
            shown, model = env._display._window.sim.model, env.batch.get_sim(0).model
            assert np.array_equal(shown.geom_type, model.geom_type)
            assert np.array_equal(shown.tex_data, model.tex_data)
            variants.append(int(env.batch.variant[0]))
        assert len(set(np.diff(variants) == 0)) == 2  # it stayed, and it changed
