"""A derived field has one value, whether or not it was read before."""

import pickle

import mujoco
import numpy as np
import playground
import pytest
from support import quick_if

import mjsim
import mjsim.envs

COUNT = 3
FIELDS = (
    *("xpos", "geom_xmat", "cam_xpos", "subtree_com", "cvel", "qacc", "qfrc_constraint"),
    *("actuator_force", "sensordata", "cfrc_ext", "energy", "ncon"),
)
PUSH = playground.actions(1, COUNT)[0]


def read(batch):
    return {name: getattr(batch, name).copy() for name in FIELDS}


def overwrite_state(batch):
    batch.step(PUSH)
    batch.qpos[:, 0], batch.qvel, batch.ctrl = 0.5, 1, 0


def diverge(batch):
    batch.qvel[1] = np.nan
    batch.step(PUSH)
    assert batch.failed[1]


def meet_an_error(batch):
    batch.expand("opt.integrator")[1] = 99
    batch.step(PUSH)
    batch.expand("opt.integrator")[1] = batch.model.opt.integrator


CALLS = {
    "step": lambda batch: batch.step(PUSH),
    "observe": lambda batch: batch.step(PUSH, observe=True),
    "some": lambda batch: (batch.step(PUSH[:1], ids=[2], observe=True), batch.reset([0])),
    "forward": lambda batch: batch.forward([0, 1]),
    "set_state": lambda batch: batch.set_state(batch.get_state(0), [1]),
    "set_variant": lambda batch: batch.set_variant(0, [1], keyframe="pushed"),
    "async": lambda batch: (batch.step_async(PUSH), batch.step_wait()),
    "picture": lambda batch: batch.render(4, 4),
    "written state": overwrite_state,
    "divergence": diverge,
    "error": meet_an_error,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize(("integrator", "nsubsteps"), [("EULER", 1), ("EULER", 3), ("RK4", 2)])
def test_after_any_call(call, integrator, nsubsteps):
    model = playground.model('<flag energy="enable"/>')
    model.opt.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator}")
    early, late = (mjsim.MjSimBatch(model, COUNT, nsubsteps, threads) for threads in (1, 2))
    read(early)
    for batch in early, late:
        for rows in playground.actions(60 // nsubsteps, COUNT):
            batch.step(rows)
        call(batch)
    copied = pickle.loads(pickle.dumps(late))
    np.testing.assert_equal(read(late), read(early))
    np.testing.assert_equal(read(copied), read(early))
    np.testing.assert_equal((late.state, late.errors), (early.state, early.errors))


@pytest.mark.parametrize("flags", ["", '<flag sleep="enable"/>'])
def test_the_value_is_a_lone_sims(flags):
    batch = mjsim.MjSimBatch(playground.model(flags), COUNT, 4)
    sims = playground.twins(batch)
    batch.qpos[:, 0] = 0.3
    assert np.array_equal(batch.xipos[0], sims[0].data.xipos)
    batch.reset()
    playground.step_both(batch, sims, 15)
    assert np.array_equal(batch.qacc, [sim.data.qacc for sim in sims])
    batch.model.opt.gravity[2] = 5  # too late for the poses
    assert np.array_equal(batch.xpos, [sim.data.xpos for sim in sims])


QUICK = ("dmc/cheetah-run", "gym/Hopper-v5")
OTHERS = ("dmc/finger-spin", "dmc/cartpole-swingup", "dmc/quadruped-walk", "gym/Humanoid-v5")


@pytest.mark.parametrize("name", quick_if(lambda name: name in QUICK, QUICK + OTHERS))
def test_in_a_built_in_environment(name):
    options = {"threads": 1, "action_repeat": 2, "max_episode_steps": 3}
    early, late = (mjsim.envs.make_vec(name, 2, **options) for _ in range(2))
    read(early.batch)
    early.reset(seed=0), late.reset(seed=0)
    early.action_space.seed(0)
    for _ in range(3):  # a whole step, one that the limit cuts short, and a new episode
        actions = early.action_space.sample()
        early.step(actions), late.step(actions)
        np.testing.assert_equal(read(pickle.loads(pickle.dumps(late.batch))), read(early.batch))
