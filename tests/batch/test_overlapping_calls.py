"""Signal handlers, callbacks, forks and debuggers that reach an object in the middle of a call."""

import ctypes
import gc
import inspect
import os
import pickle
import threading
import time

import mujoco
import numpy as np
import playground
import pytest
from support import run_python

import mjsim


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("closed", ["batch", "batch.render_context"])
def test_a_handler_may_close_a_batch_that_is_drawing(closed, threads):
    code = f"""
        import signal, mjsim, numpy as np, playground
        batch = mjsim.MjSimBatch(playground.model(), 8, threads={threads})
        sky = np.ones((8, 12, 512, 512, 3), np.uint8)
        sky[:, ::2] = 2  # each frame has a new background, so it is drawn in full
        first = batch.render_cameras(512, 512, [-1] * 12, ids=[0], background=sky[:1])
        out = np.zeros((8, 12, 512, 512, 3), np.uint8)
        interrupted = set()
        def handler(*_):
            if out[0, 0].any() and not out[-1, -1].any():
                {closed}.close()
                interrupted.add(True)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        batch.render_cameras(512, 512, [-1] * 12, background=sky, out=out)
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert interrupted and (out == first).all()
        try:
            batch.render(8, 8)
        except RuntimeError as error:
            print("closed" in str(error))
    """
    assert run_python(code, MJSIM_SIMD="baseline") == "True"


@pytest.fixture
def control():
    yield mujoco.set_mjcb_control
    mujoco.set_mjcb_control(None)


CALLS = {
    "step": lambda sim: sim.step(),
    "reset": lambda sim: sim.reset(),
    "render": lambda sim: sim.render(8, 8),
    "get_state": lambda sim: sim.get_state(),
    "pickle": pickle.dumps,
    "upload": lambda sim: sim.render_context.upload_texture(0),
    "marker": lambda sim: sim.render_context.add_marker(),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_callback_is_refused_and_harms_nothing(tabletop, control, call):
    twin, refusals = pickle.loads(pickle.dumps(tabletop)), []
    tabletop.render(8, 8)

    def callback(model, data):
        with pytest.raises(RuntimeError, match="busy"):
            CALLS[call](tabletop)
        refusals.append(tabletop.render_context.shadows)  # settings stay readable

    control(callback)
    tabletop.step()
    control(None)
    twin.step()
    assert len(refusals) >= tabletop.nsubsteps and tabletop.get_state() == twin.get_state()


def test_a_callback_may_close_its_sim(tabletop, control):
    tabletop.render(8, 8)
    control(lambda model, data: tabletop.close())
    tabletop.step()
    assert tabletop.data.time == pytest.approx(4 * tabletop.model.opt.timestep)
    with pytest.raises(RuntimeError, match="closed"):
        tabletop.step()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_in_the_middle_of_another_threads_call_is_named(tabletop):
    inside, forked = threading.Event(), threading.Event()

    class Width:
        def __index__(self):
            inside.set(), forked.wait()
            return 8

    thread = threading.Thread(target=tabletop.render, args=(Width(), 8))
    thread.start()
    inside.wait()
    if not (child := os.fork()):
        try:
            with pytest.raises(RuntimeError, match="fork"):
                tabletop.reset()
            tabletop.close()
            os._exit(0 if mjsim.MjSim(tabletop.model).render(8, 8).any() else 1)
        finally:
            os._exit(1)
    forked.set(), thread.join()
    assert os.waitpid(child, 0)[1] == 0
    tabletop.reset()


def test_looking_at_every_member_binds_nothing_for_good():
    batch, twin = (mjsim.MjSimBatch(playground.model(), 2, nsubsteps=9) for _ in range(2))
    held, bound = dict(inspect.getmembers(batch))["xpos"][1], twin.xpos[1]
    gc.collect()
    batch.step(), twin.step()
    assert np.array_equal(held, bound)
    # A bound field would be one substep old, and the first read of one is current.
    assert np.array_equal(batch.cvel, twin.cvel) and batch.cvel.any()


def test_a_field_that_is_read_after_a_look_stays_bound():
    batch, twin = (mjsim.MjSimBatch(playground.model(), 2, nsubsteps=9) for _ in range(2))
    assert "xpos" in dir(batch)
    for thing in (batch, twin):
        thing.xpos, thing.step(), thing.xpos, thing.step()
    assert np.array_equal(batch.xpos, twin.xpos)


def test_a_batch_leaves_the_profiling_clock_as_it_was():
    data = mujoco.MjData(model := playground.model())
    clock = ctypes.c_void_p.in_dll(ctypes.CDLL(mujoco._structs.__file__), "mjcb_time")
    before = clock.value
    mjsim.MjSimBatch(model, 4, threads=2).step()
    mujoco.mj_step(model, data, 10)
    assert clock.value == before and data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration > 0


def test_idle_threads_sleep():
    batch = mjsim.MjSimBatch(playground.model(), 8, threads=2)
    before = set(os.listdir("/proc/self/task"))
    batch.step()
    (helper,) = set(os.listdir("/proc/self/task")) - before

    def run_time():
        with open(f"/proc/self/task/{helper}/schedstat") as file:
            return file.read()

    assert any(run_time() == (time.sleep(0.05), run_time())[1] for _ in range(100))
