"""Takes five million pixel steps with resets, and shows whether speed and memory stay flat.

python benchmarks/soak.py
"""

import argparse
import os
import sys
import time
from pathlib import Path

import numpy as np

import mjsim.envs

ENVS = 20
WARM_UP = 1500  # steps of each environment, which pass a reset


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def soak(envs: mjsim.envs.VectorEnv, rounds: int) -> tuple[float, float, int]:
    """Returns the steps a second in processor time and in wall time, and the episodes ended."""
    episodes = 0
    processor, wall = time.process_time(), time.perf_counter()
    for _ in range(rounds):
        _, _, terminated, truncated, _ = envs.step(envs.action_space.sample())
        episodes += int(np.count_nonzero(terminated | truncated))
    steps = rounds * envs.num_envs
    return steps / (time.process_time() - processor), steps / (time.perf_counter() - wall), episodes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--steps", type=int, default=5_000_000)
    add("--task", default="dmc/cartpole-swingup")
    add("--size", type=int, default=84, help="of the square pictures (default: 84)")
    add("--threads", type=int, help="(default: every core)")
    args = parser.parse_args()
    if args.steps < 10 * ENVS:
        parser.error(f"--steps must be at least {10 * ENVS}")
    options = {"pixels": (args.size, args.size), "frame_stack": 3, "channels_first": True}
    try:
        envs = mjsim.envs.make_vec(
            args.task, ENVS, threads=args.threads, autoreset_mode="SameStep", **options
        )
    except ValueError as error:
        parser.error(str(error))
    envs.reset(seed=0)
    envs.action_space.seed(0)

    rounds = args.steps // (10 * ENVS)
    print(f"Warming up for {WARM_UP * ENVS:,} steps", file=sys.stderr, flush=True)
    soak(envs, WARM_UP)
    memory = [resident_megabytes()]
    tenths = []
    for tenth in range(1, 11):
        tenths.append(soak(envs, rounds))
        memory.append(resident_megabytes())
        processor, wall, _ = tenths[-1]
        print(
            f"{tenth}/10: {processor:,.0f} ({wall:,.0f}) steps/s, {memory[-1]:.1f} MB",
            file=sys.stderr,
        )

    first, last = np.array(tenths[0][:2]), np.array(tenths[-1][:2])
    print("| Steps | Resets | First tenth, steps/s | Last tenth | Last / first | Memory growth |")
    print("|--:|--:|--:|--:|--:|--:|")
    print(
        f"| {10 * rounds * ENVS:,} | {sum(episodes for *_, episodes in tenths):,} |",
        *("{:,.0f} ({:,.0f}) |".format(*rates) for rates in (first, last)),
        "{:.1%} ({:.1%}) |".format(*last / first),
        f"{max(memory) - memory[0]:.2f} MB |",
    )


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
