"""`step_async` and `step_wait` equal `step`, and whatever comes between them is safe."""

import copy
import gc
import multiprocessing
import os
import pickle
import signal
import threading
import time

import gymnasium
import numpy as np
import pytest
from originals import random_actions
from support import TABLETOP, run_python
from test_own_tasks import Puck

import mjsim
import mjsim.envs

COUNT = 4
STILL = np.zeros((COUNT, 2))
PIXELS = {"pixels": (16, 12), "frame_stack": 2}
CASES = {
    "state": ("gym/Hopper-v5", {}),
    "pixels": ("dmc/cartpole-swingup", {**PIXELS, "depth": True, "discrete_actions": 3}),
    "own task": (Puck(), {**PIXELS, "state": True}),
}


class Held(Puck):
    """Stays in its step until `gate` opens. The events are the class's, so copies share them."""

    entered, gate = threading.Event(), threading.Event()

    def act(self, batch, ids, actions):
        self.entered.set()
        assert self.gate.wait(30)
        super().act(batch, ids, actions)


def started(task, **options):
    envs = mjsim.envs.make_vec(task, COUNT, **{"threads": 1, **options})
    envs.reset(seed=0)
    return envs


@pytest.fixture
def held():
    """Environments in the middle of a step."""
    Held.entered.clear()
    Held.gate.clear()
    envs = started(Held(), render_mode="rgb_array")
    envs.step_async(STILL + 1)
    assert Held.entered.wait(30)
    yield envs
    Held.gate.set()
    envs.close()


def held_result():
    return started(Puck()).step(STILL + 1)


def plain(result):
    *rest, infos = result
    return rest, {key: list(part) if key == "final_obs" else part for key, part in infos.items()}


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize(("task", "options"), CASES.values(), ids=CASES)
def test_the_results_are_those_of_step(task, options, mode):
    options = {**options, "autoreset_mode": mode, "max_episode_steps": 4}
    ours, theirs = started(task, threads=2, **options), started(task, **options)
    random, ended = np.random.default_rng(0), 0
    ours.action_space.seed(0)
    for step in range(20):
        ids = random.permutation(COUNT)[: 3 if step % 2 else COUNT]
        actions = ours.action_space.sample()[ids]
        expected = theirs.step(actions, ids)
        given = ids.copy()
        ours.step_async(actions, given)
        actions[...], given[...] = 0, 0  # both were copied
        np.testing.assert_equal(plain(ours.step_wait()), plain(expected))
        done = ids[expected[2] | expected[3]]
        ended += len(done)
        if mode == "Disabled":
            np.testing.assert_equal(ours.reset(ids=done), theirs.reset(ids=done))
        if step == 10:
            ours = pickle.loads(pickle.dumps(ours))
    assert ended > COUNT


def test_a_batch_steps_as_step_does():
    model = mjsim.load_model_from_path(TABLETOP)
    ours, theirs = (mjsim.MjSimBatch(model, COUNT, 3) for _ in range(2))
    ours.xpos, theirs.xpos  # noqa: B018
    for actions in random_actions(gymnasium.spaces.Box(-1, 1, (2, model.nu)), 5):
        theirs.step(actions, ids=[3, 1], observe=True)
        ours.step_async(actions, ids=[3, 1], observe=True)
        actions[...] = 0
        with pytest.raises(RuntimeError, match="batch's step_wait"):
            ours.step_async()
        ours.step_wait()
    with pytest.raises(ValueError, match="shape"):
        ours.step_async(np.zeros(3))
    theirs.step()
    ours.step_async()
    ours.step_wait()
    np.testing.assert_array_equal(ours.state, theirs.state)
    np.testing.assert_array_equal(ours.xpos, theirs.xpos)


@pytest.mark.parametrize(
    ("options", "arguments", "error", "message"),
    [
        ({}, [STILL[1:]], ValueError, "shape"),
        ({}, [STILL + np.nan], ValueError, "NaN"),
        ({}, [STILL[:2], [0, 9]], ValueError, "between 0 and 3"),
        ({"discrete_actions": 2}, [[0, 1, 2, 4]], ValueError, "no action 4"),
    ],
)
def test_bad_arguments_are_refused_at_once(options, arguments, error, message):
    envs = started(Puck(), **options)
    before = envs.batch.state.copy()
    with pytest.raises(error, match=message):
        envs.step_async(*arguments)
    np.testing.assert_array_equal(envs.batch.state, before)
    with pytest.raises(RuntimeError, match="no step to wait for"):
        envs.step_wait()


def test_a_missing_reset_is_refused_at_once():
    with pytest.raises(gymnasium.error.ResetNeeded):
        mjsim.envs.make_vec(Puck(), COUNT).step_async(STILL)


@pytest.mark.parametrize("finished", [False, True])
def test_all_else_is_refused_until_step_wait(held, finished):
    if finished:
        Held.gate.set()
        time.sleep(0.1)
    batch = held.batch
    for call in (
        lambda: held.step_async(STILL),
        lambda: held.step(STILL),
        held.reset,
        held.render,
        lambda: pickle.dumps(held),
        lambda: copy.deepcopy(held),
        batch.step,
        batch.step_async,
        batch.step_wait,
        lambda: batch.render(8, 8),
        lambda: batch.expand("geom_rgba"),
        lambda: batch.qpos,
        lambda: batch.qacc,
        lambda: batch.state,
        lambda: batch.failed,
        lambda: batch.variant,
        lambda: batch.set_variant(0),
    ):
        with pytest.raises(RuntimeError, match=r"pending. Call the environment's step_wait"):
            call()
    Held.gate.set()
    np.testing.assert_equal(held.step_wait(), held_result())


def test_ctrl_c_leaves_the_step_to_be_waited_for(held):
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        held.step_wait()
    Held.gate.set()
    np.testing.assert_equal(held.step_wait(), held_result())


def test_closing_waits_for_the_step(held):
    threading.Timer(0.05, Held.gate.set).start()
    held.close()
    assert (held.batch.time > 0).all()
    with pytest.raises(RuntimeError, match="closed"):
        held.step_wait()


def test_a_handler_may_close_during_step_wait(held):
    def close(*_):
        Held.gate.set()
        held.close()

    before = signal.signal(signal.SIGUSR1, close)
    try:
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGUSR1)).start()
        np.testing.assert_equal(held.step_wait(), held_result())
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert held.closed


def test_another_thread_may_wait(held):
    results = []
    waiter = threading.Thread(target=lambda: results.append(held.step_wait()))
    waiter.start()
    Held.gate.set()
    waiter.join()
    np.testing.assert_equal(results, [held_result()])


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda envs: np.ones(1) / 0, FloatingPointError, "divide"),  # by the caller's errstate
        (lambda envs: envs.step_wait(), RuntimeError, "busy"),
        (lambda envs: envs.batch.step_async(), RuntimeError, "busy"),
    ],
)
def test_a_task_s_error_comes_from_step_wait(act, error, message):
    envs = started(Puck())
    envs.task.act = lambda *_: act(envs)
    with np.errstate(divide="raise"):
        envs.step_async(STILL)
    with pytest.raises(error, match=message):
        envs.step_wait()
    del envs.task.act
    envs.reset(seed=0)
    envs.step_async(STILL + 1)
    np.testing.assert_equal(envs.step_wait(), held_result())


@pytest.mark.parametrize("close", [False, True])
def test_the_thread_ends_with_its_batch(close):
    before = set(threading.enumerate())
    batch = mjsim.MjSimBatch(mjsim.load_model_from_path(TABLETOP), 2, threads=1)
    batch.step_async()
    (thread,) = set(threading.enumerate()) - before
    if close:
        batch.close()
    else:
        del batch
        gc.collect()
    thread.join(30)
    assert not thread.is_alive()


def test_forks_and_an_exit_in_the_middle_of_a_step():
    code = """
    import os, sys, warnings
    import numpy as np
    import mjsim.envs

    warnings.simplefilter("ignore", DeprecationWarning)  # of a fork with threads
    envs = mjsim.envs.make_vec("gym/Hopper-v5", 8, pixels=(32, 32), action_repeat=20)
    envs.reset(seed=0)
    actions = np.zeros((8, 3))

    def report():
        try:
            print(envs.step_wait()[0].sum(), flush=True)
        except RuntimeError as error:
            print(error, flush=True)

    for pending in (True, False):
        if pending:
            envs.step_async(actions)
        child = os.fork()
        if child:
            assert os.waitpid(child, 0)[1] == 0
        if not pending:
            envs.step_async(actions)
        report()
        if not child:
            envs.close()
            sys.exit()
    envs.step_async(actions)
    """
    refused, first, child, parent = run_python(code, timeout=120).splitlines()
    assert "fork between step_async() and step_wait()" in refused
    assert child == parent and int(first) > 0


def test_a_wait_that_times_out_leaves_the_step_pending(held):
    for timeout in (0, 0.01, np.float32(0.06)):
        began = time.monotonic()
        with pytest.raises(multiprocessing.TimeoutError, match=r"Call step_wait\(\) again"):
            held.step_wait(timeout=timeout)
        assert time.monotonic() - began >= timeout
    for timeout in ("1", np.nan):
        with pytest.raises(TypeError, match="number of seconds"):
            held.step_wait(timeout)
    Held.gate.set()
    np.testing.assert_equal(held.step_wait(timeout=30), held_result())
    held.batch.step_async()
    held.batch.step_wait(timeout=30)
