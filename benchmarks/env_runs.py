"""Runs of environments under random actions, resets included, and how they are timed."""

import contextlib
import os
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

os.environ.setdefault("MUJOCO_GL", "disable")  # or dm_control looks for a display

import gymnasium
import numpy as np
from numpy.typing import NDArray

import mjsim.envs
from mjsim._core import cpus

EPISODE = 1000
CORES = cpus.available()
ENVPOOL = {
    "dmc/cheetah-run": "CheetahRun-v1",
    "dmc/walker-walk": "WalkerWalk-v1",
    "dmc/cartpole-swingup": "CartpoleSwingup-v1",
    "dmc/humanoid-walk": "HumanoidWalk-v1",
    "gym/Ant-v5": "Ant-v5",
}

Actions = list[NDArray[np.float64]]
Run = Callable[[], float]  # returns steps a second
Clock = Callable[[], float]

warnings.simplefilter("ignore")


@contextlib.contextmanager
def hushed() -> Iterator[None]:
    """The peers warn about their own models, on the terminal and in a file."""
    terminal = os.dup(2)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), open("log", "w") as log:
        os.dup2(log.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


def random_actions(space: Any, steps: int) -> Actions:
    low, high = np.maximum(space.low, -3), np.minimum(space.high, 3)
    return list(np.random.default_rng(0).uniform(low, high, (steps, *space.shape)))


def timed(play: Callable[[], Any], steps: int, clock: Clock = time.perf_counter) -> Run:
    def run() -> float:
        start = clock()
        play()
        return steps / (clock() - start)

    return run


def one_run(env: Any, actions: Actions, clock: Clock = time.perf_counter) -> Run:
    """For Gymnasium's interface. Each run begins with a reset."""

    def play() -> None:
        over = True
        for action in actions:
            if over:
                env.reset()
            _, _, terminated, truncated, _ = env.step(action)
            over = terminated or truncated

    env.reset(seed=0)
    return timed(play, len(actions), clock)


@hushed()
def original_run(name: str, actions: Actions, clock: Clock = time.perf_counter) -> Run:
    if name.startswith("gym/"):
        return one_run(gymnasium.make(name[4:], disable_env_checker=True), actions, clock)

    from dm_control import suite

    domain, task = name[4:].split("-")
    env = suite.load(domain, task, {"random": 0})
    # The escape task would open an OpenGL context to upload its terrain.
    env.physics.__class__ = type("Headless", (type(env.physics),), {"contexts": None})

    def play() -> None:
        env.reset()
        for action in actions:
            env.step(action)

    env.reset()
    return timed(play, len(actions), clock)


def vector_run(envs: Any, actions: Actions) -> Run:
    """For environments that reset themselves."""

    def play() -> None:
        for action in actions:
            envs.step(action)

    envs.step(actions[0])
    return timed(play, len(actions) * len(actions[0]))


def make_ours(name: str, count: int, threads: int, **options: Any) -> mjsim.envs.VectorEnv:
    envs = mjsim.envs.make_vec(name, count, threads=threads, **options)
    envs.reset(seed=0)
    return envs


@hushed()
def make_envpool(name: str, count: int, threads: int, **options: Any) -> Any:
    try:
        import envpool
    except ImportError:
        raise SystemExit("This compares with envpool. Run `pip install envpool`.") from None
    envs = envpool.make_gymnasium(ENVPOOL[name], num_envs=count, num_threads=threads, **options)
    envs.reset()
    return envs


def race(runs: Mapping[str, Run], seconds: float, rounds: int = 1) -> dict[str, float]:
    """Takes turns for at least `seconds` and `rounds`, and returns the median rate of each."""
    rates: dict[str, list[float]] = {name: [] for name in runs}
    end = time.perf_counter() + seconds
    while True:
        for name, run in runs.items():
            rates[name].append(run())
        rounds -= 1
        if rounds <= 0 and time.perf_counter() > end:
            return {name: statistics.median(values) for name, values in rates.items()}


def print_row(*cells: Any) -> None:
    texts = [f"{cell:,.0f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)


def print_heading(titles: Iterable[str]) -> None:
    first, *others = titles
    print_row(first, *others)
    print(f"|---|{'--:|' * len(others)}")
