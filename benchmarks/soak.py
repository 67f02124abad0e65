"""Takes five million pixel steps with resets, and shows whether speed and memory stay flat.

python benchmarks/soak.py

A machine's own speed drifts over minutes. So the last tenth also takes turns with a new process
that repeats the first tenth, and the two meet the same machine.
"""

import argparse
import functools
import multiprocessing
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from memory import resident_bytes
from numpy.typing import NDArray

import mjsim.envs

ENVS = 20
WARM_UP = 1500  # steps of each environment, which pass a reset
TURNS = 100  # in a tenth

Setup = tuple[str, int, int | None]  # task, size and threads


def resident_megabytes() -> float:
    return resident_bytes() / 1e6


@functools.cache
def environments(task: str, size: int, threads: int | None) -> mjsim.envs.VectorEnv:
    options = {"pixels": (size, size), "frame_stack": 3, "channels_first": True}
    envs = mjsim.envs.make_vec(task, ENVS, threads=threads, autoreset_mode="SameStep", **options)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    return envs


def play(setup: Setup, rounds: int) -> NDArray[np.float64]:
    """Steps this process's environments. Returns processor time, wall time and episodes ended."""
    envs, episodes = environments(*setup), 0
    processor, wall = time.process_time(), time.perf_counter()
    for _ in range(rounds):
        _, _, terminated, truncated, _ = envs.step(envs.action_space.sample())
        episodes += int(np.count_nonzero(terminated | truncated))
    return np.array([time.process_time() - processor, time.perf_counter() - wall, episodes])


def soak(setup: Setup, rounds: int, young: ProcessPoolExecutor) -> None:
    steps = rounds * TURNS * ENVS  # in a tenth
    young.submit(play, setup, 1).result()
    print(f"Warming up for {WARM_UP * ENVS:,} steps", file=sys.stderr, flush=True)
    for _ in range(TURNS):
        play(setup, WARM_UP // TURNS)
        young.submit(play, setup, WARM_UP // TURNS).result()
    memory = [resident_megabytes()]
    tenths, repeated = np.zeros((10, 3)), np.zeros(3)
    for number, tenth in enumerate(tenths, 1):
        for _ in range(TURNS):
            tenth += play(setup, rounds)
            if number == 10:
                repeated += young.submit(play, setup, rounds).result()
        memory.append(resident_megabytes())
        print(f"{number}/10: {steps / tenth[1]:,.0f} steps/s, {memory[-1]:.1f} MB", file=sys.stderr)

    first, last, again = (steps / times[:2] for times in (tenths[0], tenths[-1], repeated))
    print("| Steps | Resets | First tenth, steps/s | Last / first | Side by side | Memory growth |")
    print("|--:|--:|--:|--:|--:|--:|")
    print(
        f"| {10 * steps:,} | {tenths[:, 2].sum():,.0f} |",
        "{:,.0f} ({:,.0f}) |".format(*first),
        *("{:.1%} ({:.1%}) |".format(*last / rates) for rates in (first, again)),
        f"{max(memory) - memory[0]:.2f} MB |",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--steps", type=int, default=5_000_000)
    add("--task", default="dmc/cartpole-swingup")
    add("--size", type=int, default=84, help="of the square pictures (default: 84)")
    add("--threads", type=int, help="(default: every core)")
    args = parser.parse_args()
    least, setup = 10 * TURNS * ENVS, (args.task, args.size, args.threads)
    if args.steps < least:
        parser.error(f"--steps must be at least {least}")
    try:
        environments(*setup)
    except ValueError as error:
        parser.error(str(error))
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as young:
        soak(setup, args.steps // least, young)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
