"""Times environments under random actions, beside dm_control, Gymnasium and envpool.

One environment, then a batch, from the state and from pixels. Resets are included.

    python examples/env_speed.py --steps 200000 --envs 32 --threads 2
"""

from __future__ import annotations

import argparse
import importlib.util
import itertools
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from typing import Any, Callable, NamedTuple

import numpy as np

import mjsim.envs

CHEETAH, HALF_CHEETAH = "dmc/cheetah-run", "gym/HalfCheetah-v5"
MOTORS = 6  # of either
SIZE = (84, 84)
SPAWN = multiprocessing.get_context("spawn")

Step = Callable[[Any], Any]


class Work(NamedTuple):
    task: str
    envs: int | None  # None is one environment without a batch axis
    threads: int
    pixels: bool


def with_resets(env: Any) -> Step:
    def step(action: Any) -> None:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()

    env.reset(seed=0)
    return step


def start_mjsim(work: Work) -> Step:
    pixels = SIZE if work.pixels else None
    if work.envs is None:
        return with_resets(mjsim.envs.make(work.task, pixels=pixels))
    envs = mjsim.envs.make_vec(work.task, work.envs, threads=work.threads, pixels=pixels)
    envs.reset(seed=0)
    return envs.step


def start_dm_control(work: Work) -> Step:
    from dm_control import suite
    from dm_control.suite.wrappers import pixels

    env = suite.load("cheetah", "run", task_kwargs={"random": 0})
    if work.pixels:
        view = {"width": SIZE[0], "height": SIZE[1], "camera_id": 0}
        env = pixels.Wrapper(env, render_kwargs=view)
    env.reset()
    return env.step


def start_gymnasium(work: Work) -> Step:
    import gymnasium

    if work.envs is None:
        return with_resets(gymnasium.make("HalfCheetah-v5"))
    envs = gymnasium.make_vec("HalfCheetah-v5", work.envs, "sync")
    envs.reset(seed=0)
    return envs.step


def start_envpool(work: Work) -> Step:
    import envpool

    view = {"render_width": SIZE[0], "render_height": SIZE[1], "render_camera_id": 0}
    envs = envpool.make_gymnasium(
        "CheetahRun-v1" if work.task == CHEETAH else "HalfCheetah-v5",
        num_envs=work.envs or 1,
        num_threads=work.threads,
        **({"from_pixels": True, **view} if work.pixels else {}),
    )
    envs.reset()
    return envs.step if work.envs else lambda action: envs.step(action[None])


STARTS = {
    "mjsim": start_mjsim,
    "dm_control": start_dm_control,
    "gymnasium": start_gymnasium,
    "envpool": start_envpool,
}


def measure(library: str, work: Work, steps: float, seconds: float) -> float:
    """Returns environment steps a second, over `steps` or `seconds`, whichever ends first."""
    terminal = os.fdopen(os.dup(2), "w")
    if library != "mjsim":  # the others warn about their own models, once for each environment
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    step = STARTS[library](work)
    shape = (MOTORS,) if work.envs is None else (work.envs, MOTORS)
    actions = list(np.random.default_rng(0).uniform(-1, 1, (251, *shape)))
    step(actions[0])
    start = reported = time.perf_counter()
    done = 0
    for action in itertools.cycle(actions):
        step(action)
        done += work.envs or 1
        now = time.perf_counter()
        if done >= steps or now > start + seconds:
            break
        if now > reported + 0.25 and terminal.isatty():
            reported = now
            print(f"  {library:12}{done:12,} steps", end="\r", file=terminal, flush=True)
    return done / (now - start)


def compare(work: Work, steps: float, seconds: float) -> None:
    many = f"{work.envs} environments on {work.threads} thread(s)"
    seen = "{}x{} pixels".format(*SIZE) if work.pixels else "the state"
    print(f"\n{work.task}, {many if work.envs else 'one environment'}, from {seen}", flush=True)
    original = "dm_control" if work.task == CHEETAH else "gymnasium"
    ours = 0.0
    for library in ("mjsim", original, "envpool"):
        if library == "dm_control" and work.envs:
            continue  # it has no batches
        if importlib.util.find_spec(library) is None:
            print(f"  {library:12}is not installed", flush=True)
            continue
        # A process for each, since OpenGL is chosen at import and a bad choice can abort.
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())  # for MuJoCo's log
            pool = stack.enter_context(ProcessPoolExecutor(1, SPAWN, os.chdir, (folder,)))
            try:
                rate = pool.submit(measure, library, work, steps, seconds).result()
            except Exception as error:
                if library == "mjsim":
                    raise
                print(f"  {library:12}cannot run this here: {error!r:.100}", flush=True)
                continue
        ours = ours or rate
        ratio = "" if library == "mjsim" else f"   mjsim is {ours / rate:,.1f} times as fast"
        print(f"  {library:12}{rate:12,.0f} steps/s{ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--steps", type=int, default=200_000, help="for the first run (default: 200,000)")
    add("--seconds", type=float, default=3, help="for each of the other runs (default: 3)")
    add("--envs", type=int, default=32, help="environments in a batch (default: 32)")
    add("--threads", type=int, help="for a batch (default: the cores that may be used)")
    args = parser.parse_args()
    if args.steps < 1 or not 0 <= args.seconds <= 86_400:
        parser.error("--steps must be positive, and --seconds between 0 and 86400")
    try:
        threads = mjsim.envs.make_vec(CHEETAH, args.envs, threads=args.threads).batch.threads
    except (ImportError, ValueError) as error:
        sys.exit(f"error: {error}")

    chosen = os.environ.get("MUJOCO_GL", "egl")
    os.environ["MUJOCO_GL"] = "disable"
    compare(Work(CHEETAH, None, 1, False), args.steps, np.inf)
    compare(Work(HALF_CHEETAH, None, 1, False), np.inf, args.seconds)
    for task in (CHEETAH, HALF_CHEETAH):
        compare(Work(task, args.envs, threads, False), np.inf, args.seconds)
    os.environ["MUJOCO_GL"] = chosen
    compare(Work(CHEETAH, None, 1, True), np.inf, args.seconds)
    compare(Work(CHEETAH, args.envs, threads, True), np.inf, args.seconds)


if __name__ == "__main__":
    main()
