"""Whether the pixel example slows down as it goes, apart from how the machine's own speed drifts.

A whole DQN run takes turns with a fixed piece of work: a gradient of a network that never learns.
"""

import argparse
import contextlib
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))

import train_pixels
from train_pixels import BATCH, ENVS, SIZE, STACK, STEPS, TASK, WARM_UP

TURN = 10  # steps of all the environments between two pieces of the fixed work
PARTS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=3)
    seed = parser.parse_args().seed
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    network = train_pixels.Network("dqn", 3)
    frames = np.random.default_rng(0).integers(256, size=(BATCH, STACK, SIZE, SIZE), dtype=np.uint8)
    envs: Any = train_pixels.make_envs(TASK, 1)
    step, calls, turns = envs.step, 0, []

    def step_in_turns(*arguments: Any) -> Any:
        nonlocal calls
        calls += 1
        if calls > WARM_UP // ENVS and calls % TURN == 0:
            start = time.process_time()
            for _ in range(3):
                network(frames)[0].sum().backward()
            turns.append((start, time.process_time()))
        return step(*arguments)

    envs.step = step_in_turns
    with contextlib.redirect_stdout(sys.stderr):
        train_pixels.train("dqn", TASK, envs, STEPS, seed)
    starts, ends = np.transpose(turns)
    shares = (ends - starts)[1:] / (starts[1:] - ends[:-1])
    rates = [np.median(part) for part in np.array_split(shares, PARTS)]  # which skips evaluations
    print("The rate in each fifth, of the first's:", *(f"{rate / rates[0]:.0%}" for rate in rates))


if __name__ == "__main__":
    main()
