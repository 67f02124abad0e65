"""Each simulation of a batch equals a lone MjSim, bit for bit."""

import copy
import pickle

import mujoco
import numpy as np
import playground
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playground import actions, assert_same_states, step_both, twins

import mjsim

DERIVED = ("xpos", "site_xmat", "sensordata", "qacc", "actuator_force", "ncon")


def assert_same_derived(batch, sims):
    for name in DERIVED:
        assert np.array_equal(getattr(batch, name), [getattr(sim.data, name) for sim in sims]), name


@pytest.mark.parametrize("flags", ["", '<flag sleep="enable"/>'])
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_slots_equal_lone_sims(threads, flags):
    batch = mjsim.MjSimBatch(playground.model(flags), 7, nsubsteps=3, threads=threads)
    sims = twins(batch)
    assert_same_derived(batch, sims)
    for i, sim in enumerate(sims):
        batch.mocap_pos[i, 0, 0] = sim.data.mocap_pos[0, 0] = 0.3 + 0.05 * i
        batch.xfrc_applied[i, 3, 1] = sim.data.xfrc_applied[3, 1] = 0.1 * i
    step_both(batch, sims, 200)
    assert_same_states(batch, sims)
    assert_same_derived(batch, sims)
    assert batch.ncon.any() and len(np.unique(batch.qpos, axis=0)) == 7


CALLS = st.tuples(
    st.sampled_from(["step", "forward", "reset", "keyframe", "copy"]),
    st.lists(st.integers(0, 3), unique=True),
)


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.lists(CALLS, max_size=12))
def test_any_calls_on_any_ids(calls):
    batch = mjsim.MjSimBatch(playground.model(), 4, nsubsteps=20, threads=2)
    sims = twins(batch)
    assert_same_derived(batch, sims)
    for (call, ids), rows in zip(calls, actions(len(calls), 4), strict=True):
        if call == "step":
            batch.step(rows[ids], ids=ids)
            for i in ids:
                sims[i].step(rows[i])
        elif call == "forward":
            batch.forward(np.isin(range(4), ids))
            for i in ids:
                sims[i].forward()
        elif call == "copy":
            state = batch.get_state(0)
            batch.set_state(state, ids)
            for i in ids:
                sims[i].set_state(state)
        else:
            keyframe = "pushed" if call == "keyframe" else None
            batch.reset(ids, keyframe=keyframe)
            for i in ids:
                sims[i].reset(keyframe)
        assert_same_states(batch, sims)
        assert_same_derived(batch, sims)


def test_observe_makes_poses_current_and_leaves_the_run_alone():
    batch = mjsim.MjSimBatch(playground.model(), 2, nsubsteps=5)
    sims, xpos = twins(batch), batch.xpos
    for rows in actions(30, 2):
        batch.step(rows, observe=True)
        for sim, row in zip(sims, rows, strict=True):
            sim.step(row)
    assert_same_states(batch, sims)
    assert not np.array_equal(xpos[1], sims[1].data.xpos)
    sims[1].forward()
    assert np.array_equal(xpos[1], sims[1].data.xpos)


def test_physical_parameters_for_each_simulation():
    batch = mjsim.MjSimBatch(playground.model(), 4, nsubsteps=4, threads=2)
    sims, untouched = twins(batch), copy.copy(batch.model)
    for i, sim in enumerate(sims):
        batch.expand("body_mass")[i, 4] = sim.model.body_mass[4] = 1 + i
        batch.expand("geom_friction")[i, :, 0] = sim.model.geom_friction[:, 0] = 0.2 + 0.3 * i
        batch.expand("opt.gravity")[i, 0] = sim.model.opt.gravity[0] = i
        batch.expand("opt.timestep")[i] = sim.model.opt.timestep = 0.002 + 0.001 * i
        batch.expand("hfield_data")[i, 4] = sim.model.hfield_data[4] = 1 - 0.2 * i
        mujoco.mj_setConst(sim.model, mujoco.MjData(sim.model))
    batch.set_const()
    step_both(batch, sims, 80)
    assert_same_states(batch, sims)
    assert pickle.dumps(batch.model) == pickle.dumps(untouched)
    alone = batch.get_sim(2)
    alone.step(), sims[2].step()
    assert alone.get_state() == sims[2].get_state()


def test_an_edit_of_the_shared_model_reaches_all():
    batch = mjsim.MjSimBatch(playground.model(), 3)
    batch.step()
    batch.model.opt.gravity[2] = 50
    batch.step()
    assert (batch.qvel[:, 8] > 0).all()


@pytest.mark.parametrize("fault", [np.nan, 1e30])
def test_a_divergence_is_flagged_and_isolated(fault, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    batch = mjsim.MjSimBatch(playground.model(), 8, nsubsteps=2, threads=2)
    sims = twins(batch)
    batch.qvel[5, 0] = fault
    step_both(batch, sims, 30)
    assert list(batch.errors) == list(np.flatnonzero(batch.failed)) == [5]
    assert "QVEL" in batch.errors[5] and np.isfinite(batch.state).all()
    batch.reset([5]), sims[5].reset()
    assert not batch.failed.any() and not batch.errors
    assert_same_states(batch, sims)
    assert not list(tmp_path.iterdir())


def test_an_engine_error_is_flagged_and_isolated():
    batch = mjsim.MjSimBatch(playground.model(), 3, threads=1)
    sims = twins(batch)
    batch.expand("opt.integrator")[1] = 99
    step_both(batch, sims, 40)
    assert list(batch.errors) == [1] and "integrator" in batch.errors[1]
    assert batch.get_state(2) == sims[2].get_state()


@pytest.mark.parametrize("flags", ["", '<flag sleep="enable"/>'])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_copies_go_on_alike(clone, flags):
    batch = mjsim.MjSimBatch(playground.model(flags), 3, nsubsteps=10)
    batch.expand("geom_friction")[1] *= 0.1
    batch.model.dof_damping[-1] = 1
    batch.qvel[2] = np.nan
    batch.label = "kept"
    sensors = batch.sensordata
    for rows in actions(40, 3):
        batch.step(rows)
    other = clone(batch)
    assert np.array_equal(other.sensordata, sensors)
    assert (other.label, other.errors) == ("kept", batch.errors)
    for rows in actions(40, 3):
        batch.step(rows), other.step(rows)
    assert np.array_equal(other.state, batch.state)
    assert not np.shares_memory(other.state, batch.state)


def test_pickles_keep_what_is_asleep():
    sim = mjsim.MjSim(playground.model('<flag sleep="enable"/>'), nsubsteps=10)
    for rows in actions(40, 3):
        sim.step(rows[2])
    assert sim.data.ntree_awake == 2
    twin, batch = pickle.loads(pickle.dumps(sim)), mjsim.MjSimBatch(sim.model, 1, 10)
    for count in ("ntree_awake", "nbody_awake", "nparent_awake", "nv_awake"):
        assert getattr(twin.data, count) == getattr(sim.data, count)
    batch.set_state(pickle.loads(pickle.dumps(sim.get_state())))
    sim.step(), twin.step(), batch.step()
    assert_same_states(batch, [sim])
    assert twin.get_state() == sim.get_state()


def test_a_later_format_is_refused():
    make, arguments, stored = mjsim.MjSimBatch(playground.model(), 1).__reduce__()
    with pytest.raises(ValueError, match="Upgrade mjsim"):
        make(*arguments).__setstate__({**stored, "format": 99})


OTHER_STATE = mjsim.MjSim(mjsim.load_model_from_xml("<mujoco/>")).get_state()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda b: mjsim.MjSimBatch("arm.xml", 2), TypeError, "MjModel"),
        (lambda b: mjsim.MjSimBatch(b.model, 0), ValueError, "1 to"),
        (lambda b: mjsim.MjSimBatch(b.model, 2**40), ValueError, "1 to"),
        (lambda b: mjsim.MjSimBatch(b.model, 2, threads=-1), ValueError, "threads"),
        (lambda b: mjsim.MjSimBatch(b.model, 2, nsubsteps=0), ValueError, "nsubsteps"),
        (lambda b: b.step(np.zeros(2)), ValueError, r"\(3, 2\)"),
        (lambda b: b.step([[0, np.nan]], ids=[2]), ValueError, "environment 2"),
        (lambda b: b.step(np.ones((3, 2)) * 1j), TypeError, "real numbers"),
        (lambda b: b.step("abc"), TypeError, "real numbers"),
        (lambda b: b.step([[0, 0], [0, 0], [0]]), ValueError, "differ in length"),
        (lambda b: b.contact, AttributeError, "get_sim"),
        (lambda b: b.step(ids=[3]), ValueError, "between 0 and 2"),
        (lambda b: b.step(ids=[-1]), ValueError, "between 0 and 2"),
        (lambda b: b.step(ids=[1, 1]), ValueError, "twice"),
        (lambda b: b.step(ids=[0.5]), TypeError, "integers"),
        (lambda b: b.reset([True]), ValueError, "mask"),
        (lambda b: b.reset(1), ValueError, "list"),
        (lambda b: b.reset(keyframe="home"), ValueError, "pushed"),
        (lambda b: b.get_sim(3), ValueError, "between"),
        (lambda b: b.set_state(OTHER_STATE), ValueError, "this model"),
        (lambda b: b.set_state([b.get_state(0)] * 2), ValueError, "one state or 3"),
        (lambda b: b.expand("geom_rgb"), ValueError, "geom_rgba"),
        (lambda b: b.expand("jnt_qposadr"), ValueError, "share"),
        (lambda b: b.expand("mesh_vert"), ValueError, "share"),
        (lambda b: b.qposs, AttributeError, "qpos"),
        (lambda b: b.body_mass, AttributeError, "expand"),
        (lambda b: setattr(b, "xpos", 0), AttributeError, "forward"),
        (lambda b: b.xpos.fill(0), ValueError, "read-only"),
    ],
)
def test_bad_calls_change_nothing(call, error, message):
    batch = mjsim.MjSimBatch(playground.model(), 3)
    before = batch.state.copy()
    with pytest.raises(error, match=message):
        call(batch)
    assert np.array_equal(batch.state, before)


def test_every_field_can_be_read_or_expanded():
    batch = mjsim.MjSimBatch(playground.model(), 2)
    sims = twins(batch)
    fields = [name for name in dir(batch) if hasattr(sims[0].data, name) and name[0] != "_"]
    for name in set(fields) - {"model"}:
        assert getattr(batch, name).shape == (2, *np.shape(getattr(sims[0].data, name))), name
    for name in dir(batch.model):
        if isinstance(getattr(batch.model, name), np.ndarray) and name[0] != "_":
            try:
                assert np.array_equal(batch.expand(name)[1], getattr(batch.model, name))
            except ValueError as error:
                assert "share" in str(error)
    step_both(batch, sims, 50)
    assert_same_states(batch, sims)


def test_python_callbacks_are_refused():
    batch = mjsim.MjSimBatch(playground.model(), 2)
    mujoco.set_mjcb_control(lambda model, data: None)
    try:
        with pytest.raises(ValueError, match="mjcb_control"):
            batch.step()
    finally:
        mujoco.set_mjcb_control(None)
    batch.step()
    assert batch.time.all()
