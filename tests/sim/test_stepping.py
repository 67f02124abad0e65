import threading

import mujoco
import numpy as np
import pytest
import scenes
from support import everything, wander, world

import mjsim


@pytest.mark.parametrize("name", ["dmc/humanoid", "dmc/quadruped", "gym/ant", "robot/fetch"])
def test_steps_equal_mj_step_bit_for_bit_with_rendering_between(name):
    model = scenes.load(name).model
    sim, data = mjsim.MjSim(model, nsubsteps=4), mujoco.MjData(model)
    contacts = 0
    for action in np.random.default_rng(0).uniform(-1, 1, (100, model.nu)):
        sim.step(action)
        everything(sim, 16, 16, -1)
        data.ctrl[:] = action
        mujoco.mj_step(model, data, 4)
        contacts += data.ncon
    assert sim.get_state() == mjsim.MjSimState(model, data)
    assert contacts and np.array_equal(sim.data.sensordata, data.sensordata)


def test_any_kind_of_action_gives_the_same_step(tabletop):
    values = np.arange(tabletop.model.nu) / 8
    states = []
    for action in (
        values,
        values.astype("f4"),
        values.astype(">f8"),
        np.repeat(values, 2)[::2],
        list(values),
    ):
        tabletop.reset()
        tabletop.step(action)
        states.append(tabletop.get_state())
    assert all(state == states[0] for state in states)
    assert np.array_equal(tabletop.data.ctrl, values)


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e30])
def test_a_bad_action_changes_nothing(tabletop, bad):
    before, nu = tabletop.get_state(), tabletop.model.nu
    with pytest.raises(ValueError, match="NaN, infinite or huge"):
        tabletop.step(np.r_[np.ones(nu - 1), bad])
    with pytest.raises(ValueError, match=rf"shape \({nu},\)"):
        tabletop.step(np.ones(nu + 1))
    assert tabletop.get_state() == before


def test_bad_arguments_of_the_constructor(tabletop):
    with pytest.raises(TypeError, match="MjModel"):
        mjsim.MjSim("model.xml")
    with pytest.raises(ValueError, match="model"):
        mjsim.MjSim(tabletop.model, data=world("").data)
    with pytest.raises(ValueError, match="nsubsteps"):
        mjsim.MjSim(tabletop.model, nsubsteps=0)
    with pytest.raises(TypeError):
        mjsim.MjSim(tabletop.model, nsubsteps=1.5)


def test_a_given_data_is_used_and_made_current(tabletop):
    data = mujoco.MjData(tabletop.model)
    sim = mjsim.MjSim(tabletop.model, data)
    assert sim.data is data and sim.model is tabletop.model
    assert np.array_equal(data.xpos, tabletop.data.xpos) and data.xpos.any()


def test_reset_to_a_keyframe():
    sim = world(
        '<body><joint type="slide"/><geom size=".1"/></body>',
        '<keyframe><key name="high" qpos="3"/></keyframe>',
    )
    for keyframe, height in (("high", 3), (None, 0), (0, 3)):
        sim.step()
        sim.reset(keyframe)
        assert (sim.data.time, sim.data.xpos[1, 2]) == (0, height)
    with pytest.raises(ValueError, match="high"):
        sim.reset("low")


@pytest.mark.parametrize("field", ["qpos", "qvel", "qfrc_applied"])
def test_divergence_raises_every_time_and_leaves_no_log(
    tabletop, field, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        getattr(tabletop.data, field)[0] = np.nan
        with pytest.raises(mjsim.MujocoException, match=r"diverged.*reset"):
            tabletop.step()
    tabletop.reset()
    wander(tabletop, 3)
    assert not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "")


def test_an_engine_error_raises_and_the_sim_goes_on(tabletop):
    integrator = tabletop.model.opt.integrator
    tabletop.model.opt.integrator = 99
    with pytest.raises(mjsim.MujocoException, match="integrator"):
        tabletop.step()
    tabletop.model.opt.integrator = integrator
    tabletop.reset()
    twin = mjsim.MjSim(tabletop.model, nsubsteps=4)
    wander(tabletop, 10), wander(twin, 10)
    assert tabletop.get_state() == twin.get_state()


def test_an_exception_in_a_callback_reaches_the_caller(tabletop):
    mujoco.set_mjcb_control(lambda model, data: 1 / 0)
    try:
        with pytest.raises(ZeroDivisionError):
            tabletop.step()
    finally:
        mujoco.set_mjcb_control(None)
    tabletop.reset()
    tabletop.step()
    assert tabletop.data.time > 0


@pytest.mark.parametrize("work", [lambda sim: sim.step(), lambda sim: sim.render(4096, 4096)])
def test_other_threads_run_meanwhile_but_cannot_enter(tabletop, work):
    """Meeting the guard proves that this thread ran while the other was inside."""
    tabletop.nsubsteps = 5000
    tabletop.render(8, 8)
    refused = threading.Event()

    def keep_working():
        for _ in range(50):
            if refused.is_set():
                return
            work(tabletop)

    worker = threading.Thread(target=keep_working)
    worker.start()
    while worker.is_alive() and not refused.is_set():
        try:
            tabletop.render_context.info  # noqa: B018
        except RuntimeError as error:
            assert "thread" in str(error)
            refused.set()
    worker.join()
    assert refused.is_set()
