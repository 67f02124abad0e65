"""Random sequences of public calls give what lone simulations in a Python loop give."""

import copy
import os
import pickle
import signal
import traceback

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from lone_envs import FEATURES, Episodes, LoneGym, LoneSuite, LoneSwing, Swing
from originals import assert_same
from support import run_python

import mjsim.envs

COUNT, SHOWN = 3, (20, 14)
MODES = ["NextStep", "SameStep", "Disabled"]
LONE = {"gym": LoneGym, "dmc": LoneSuite}
TASKS = [*FEATURES, "gym/Hopper-v5", "dmc/reacher-hard", "dmc/finger-turn_easy"]
EDITS = {"geom_rgba": (0.3, 1), "dof_damping": (0.1, 0.5), "opt.gravity": (-10, 0)}

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def field(model, name):
    return model.opt.gravity if name == "opt.gravity" else getattr(model, name)


def row(observations, index):
    if isinstance(observations, dict):
        return {key: part[index] for key, part in observations.items()}
    return observations[index]


class Signalling:
    """Actions that raise a signal when they are read, which is inside the step."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        signal.raise_signal(signal.SIGUSR1)
        return self.values


class Trial:
    """Each method in CALLS does one thing to a vector environment and to its reference."""

    def __init__(self, task, seed):
        self.rng = np.random.default_rng([seed, *task.encode()])
        self.mode, self.expanded = MODES[seed % 3], set()
        # Gymnasium and dm_control sum in another order.
        self.tolerance = 0 if task in FEATURES else 1e-9
        options = {"max_episode_steps": 9, "action_repeat": self.rng.integers(1, 3)}
        if seed % 2:
            options |= {"pixels": (16, 12), "frame_stack": 2}
        self.envs = mjsim.envs.make_vec(
            Swing(task) if task in FEATURES else task,
            COUNT,
            threads=self.rng.integers(1, 3),
            autoreset_mode=self.mode,
            state=True,
            render_mode="rgb_array",
            width=SHOWN[0],
            height=SHOWN[1],
            camera_id=0,
            **options,
        )
        lone = LONE.get(task[:3], LoneSwing)
        self.references = [Episodes(lone(task), **options) for _ in range(COUNT)]
        self.reset(np.arange(COUNT), seed)

    def some(self):
        return self.rng.permutation(COUNT)[: self.rng.integers(1, COUNT + 1)]

    def reset(self, ids=None, seed=None):
        if ids is None:
            ids, seed = self.some(), self.rng.choice([None, int(self.rng.integers(99))])
        observations, _ = self.envs.reset(ids=ids, seed=seed)
        for index, sim in enumerate(ids.tolist()):
            expected = self.references[sim].reset(None if seed is None else seed + sim)
            assert_same(row(observations, index), expected, self.tolerance)

    def actions(self, count):
        return self.rng.uniform(-1, 1, (count, *self.envs.single_action_space.shape))

    def step(self, wrap=np.asarray):
        ids = self.some()
        actions = self.actions(len(ids))
        over = [sim for sim in ids if self.references[sim].over]
        if over and self.mode == "Disabled":
            with pytest.raises(ResetNeeded):
                self.envs.step(actions, ids)
            self.reset(np.array(over))
        observations, *outcome, infos = self.envs.step(wrap(actions), ids)
        finals = infos.get("final_obs", [None] * len(ids))
        for index, sim in enumerate(ids):
            found = [row(part, index) for part in (observations, *outcome, finals)]
            assert_same(found, self.references[sim].step(actions[index], self.mode), self.tolerance)

    def bad_step(self):
        actions = self.actions(COUNT)
        actions[-1, 0] = np.nan
        with pytest.raises((ValueError, ResetNeeded)):
            self.envs.step(actions)

    def render(self):
        expected = [reference.picture(SHOWN) for reference in self.references]
        assert_same(self.envs.render(), expected)

    def push(self):
        sim, speed = self.some()[0], self.rng.normal()
        self.envs.batch.qvel[sim, 1] = self.references[sim].lone.data.qvel[1] = speed

    def draw_values(self):
        name = str(self.rng.choice(list(EDITS)))
        return name, self.rng.uniform(*EDITS[name], field(self.envs.batch.model, name).shape)

    def edit(self):
        name, values = self.draw_values()
        field(self.envs.batch.model, name)[:] = values
        for reference in [] if name in self.expanded else self.references:
            field(reference.lone.model, name)[:] = values

    def expand(self):
        (name, values), sim = self.draw_values(), self.some()[0]
        self.expanded.add(name)
        self.envs.batch.expand(name)[sim] = values
        field(self.references[sim].lone.model, name)[:] = values

    def read_a_derived_field(self):
        assert np.isfinite(getattr(self.envs.batch, ("xpos", "qacc")[self.some()[0] % 2])).all()

    def pickle(self):
        self.envs = pickle.loads(pickle.dumps(self.envs))

    def close(self):
        closed, self.envs = self.envs, copy.deepcopy(self.envs)
        closed.close()
        self.require_closed(closed)

    def require_closed(self, envs):
        for call in (envs.reset, envs.render, lambda: envs.step(self.actions(COUNT))):
            with pytest.raises(RuntimeError, match="closed"):
                call()
        envs.close()

    def fork(self):
        child = os.fork()
        if not child:
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(60)
                self.step(), self.render()
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0

    def step_with_handler(self, handler):
        calls = []
        previous = signal.signal(signal.SIGUSR1, lambda *_: calls.append(handler()))
        try:
            self.step(Signalling)
        finally:
            signal.signal(signal.SIGUSR1, previous)
        assert calls

    def call_from_a_handler(self):
        envs, actions = self.envs, self.actions(COUNT)
        calls = [envs.reset, envs.render, envs.batch.step, lambda: pickle.dumps(envs)]
        call = self.rng.choice([*calls, lambda: envs.step(actions), lambda: envs.reset(seed=1)])

        def refused():
            with pytest.raises(RuntimeError, match="busy"):
                call()

        self.step_with_handler(refused)

    def close_from_a_handler(self):
        """The step still returns its right results. A copy takes the same step, and goes on."""
        twin = copy.deepcopy(self.envs)
        closing, self.envs = self.envs, Both(self.envs, twin)
        self.step_with_handler(closing.close)
        self.envs = twin
        self.require_closed(closing)


class Both:
    """Passes resets and steps to two environments, and returns the first one's results."""

    def __init__(self, first, second):
        self.first, self.second = first, second
        self.single_action_space = first.single_action_space

    def reset(self, **arguments):
        self.second.reset(**arguments)
        return self.first.reset(**arguments)

    def step(self, actions, ids):
        self.second.step(getattr(actions, "values", actions), ids)
        return self.first.step(actions, ids)


CALLS = [
    *["step"] * 14,
    *("reset", "bad_step", "render", "push", "edit", "expand", "read_a_derived_field"),
    *("pickle", "close", "fork", "call_from_a_handler", "close_from_a_handler"),
]


def run_trial(task, seed, rounds):
    trial = Trial(task, seed)
    for name in trial.rng.permutation(CALLS * rounds):
        print(name)
        getattr(trial, name)()


@pytest.mark.parametrize(("seed", "task"), list(enumerate(TASKS)))
def test_a_sequence_of_calls(task, seed):
    run_trial(task, seed, 2)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10, 16))
@pytest.mark.parametrize("task", [*TASKS, "dmc/quadruped-escape"])
def test_longer_sequences(task, seed):
    run_trial(task, seed, 1 if "escape" in task else 4)


@pytest.mark.parametrize(
    "made",
    [
        'make_vec("dmc/cheetah-run", 64, threads=1, pixels=(128, 128))',
        'make_vec("dmc/cheetah-run", 64, threads=2, pixels=(128, 128))',
        'make_vec("dmc/humanoid-walk", 256, threads=2)',
        'make_vec(Swing("plugin"), 64, pixels=(64, 64), autoreset_mode="SameStep")',
        'make("gym/Hopper-v5", pixels=(256, 256), action_repeat=50)',
    ],
)
def test_a_sigterm_handler_may_close_an_environment_in_mid_step(made):
    code = f"""
        import os, signal, threading
        from lone_envs import Swing
        from mjsim.envs import make, make_vec

        env = {made}
        env.reset(seed=0)
        actions = env.action_space.sample().clip(-1, 1)
        signal.signal(signal.SIGTERM, lambda *_: env.close())
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGTERM)).start()
        try:
            while True:
                env.step(actions)
        except RuntimeError as error:
            print(error)
    """
    assert "closed" in run_python(code, timeout=120)
