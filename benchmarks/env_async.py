"""`step_async` and `step_wait` beside `step`, with a learner that takes as long as a step."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # the learner has one core

import time
from collections.abc import Callable
from typing import Any

import env_runs as runs
import numpy as np
from timing import best_of

SECONDS = 3  # for each row
STEPS = 40
CASES: list[tuple[str, int, dict[str, Any]]] = [
    ("dmc/cheetah-run", 64, {"pixels": (84, 84)}),
    ("dmc/walker-walk", 16, {"pixels": (84, 84), "frame_stack": 3, "action_repeat": 2}),
    ("dmc/humanoid-walk", 64, {}),
    ("dmc/cheetah-run", 64, {}),
]


def make_learner(seconds: float) -> Callable[[], object]:
    """Returns one product of matrices that takes about this long. NumPy releases the GIL for it."""
    weights, rows = np.ones((256, 256), np.float32), 256
    for _ in range(3):
        inputs, outputs = np.ones((2, rows, 256), np.float32)

        def learn(inputs: Any = inputs, outputs: Any = outputs) -> None:
            np.matmul(inputs, weights, out=outputs)

        rows = max(1, round(rows * seconds / best_of([learn], 10)[0]))
    return learn


def compare(name: str, count: int, options: dict[str, Any], computes: bool) -> None:
    envs = runs.make_ours(name, count, 1, **options)
    actions = runs.random_actions(envs.action_space, STEPS)
    ends = {}

    def timed(turn: Callable[[Any], Any]) -> runs.Run:
        def play() -> None:
            for action in actions:
                ends[turn] = turn(action)

        def run() -> float:
            envs.reset(seed=0)
            return runs.timed(play, STEPS * count)()

        return run

    seconds = count / runs.race({"step": timed(envs.step)}, 1)["step"]
    learn = make_learner(seconds) if computes else lambda: time.sleep(seconds)

    def in_turn(action: Any) -> Any:
        result = envs.step(action)
        learn()
        return result

    def together(action: Any) -> Any:
        envs.step_async(action)
        learn()
        return envs.step_wait()

    turns = {"step": envs.step, "learn": lambda _: learn(), "sync": in_turn, "async": together}
    rates = runs.race({key: timed(turn) for key, turn in turns.items()}, SECONDS, rounds=3)
    np.testing.assert_equal(ends[in_turn], ends[together])
    runs.print_row(
        f"{count} `{name}`" + ", 84x84 pixels" * ("pixels" in options),
        "computes" if computes else "waits",
        *(f"{1000 * count / rates[key]:.2f}" for key in ("step", "learn")),
        rates["sync"],
        rates["async"],
        f"{rates['async'] / rates['sync']:.2f}",
    )


def main() -> None:
    runs.print_heading(
        [
            "Environments",
            "Learner",
            "Step, ms",
            "Learner, ms",
            "`step`",
            "`step_async`",
            "Ratio",
        ]
    )
    for computes in (False, True):
        for case in CASES:
            compare(*case, computes)


if __name__ == "__main__":
    main()
