"""What train_pixels.py and train_state.py share: options, clocks, progress, a plot and a video."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import mjsim
import mjsim.envs

Policy = Callable[[NDArray[Any]], NDArray[Any]]  # a batch of observations -> their actions

POINTS = 20  # on a learning curve
EVALUATION_SEED = 1_000_000  # far from the seeds of training
MAX_SEED = 999


class Point(NamedTuple):
    steps: int
    processor: float  # seconds of training so far, without evaluation
    wall: float
    score: float  # the mean return of the policy without exploration


def clocks() -> NDArray[np.float64]:
    return np.array([time.process_time(), time.perf_counter()])


class Log:
    """A learning curve, and the processor time of each part of the training."""

    def __init__(self) -> None:
        self.points: list[Point] = []
        self.parts: dict[str, float] = {}
        self._open: list[str] = []
        self.start()

    def start(self) -> None:
        """Sets the clocks to zero. Call it when learning begins."""
        self.parts.clear()
        self._origin = clocks()
        self._switched = time.process_time()

    def _charge(self) -> None:
        now, part = time.process_time(), self._open[-1] if self._open else "other"
        self.parts[part] = self.parts.get(part, 0) + now - self._switched
        self._switched = now

    def watch(self, part: str, owner: Any, *methods: str) -> None:
        """Charges calls of the methods to `part`, less what they spend in other watched ones."""

        def timed(method: Callable[..., Any]) -> Callable[..., Any]:
            def call(*args: Any, **kwargs: Any) -> Any:
                self._charge()
                self._open.append(part)
                try:
                    return method(*args, **kwargs)
                finally:
                    self._charge()
                    self._open.pop()

            return call

        for name in methods:
            setattr(owner, name, timed(getattr(owner, name)))

    def record(self, steps: int, total: int, evaluate: Callable[[], float]) -> None:
        """Adds a point to the curve and prints it. The clocks stand still meanwhile."""
        self._charge()
        before, parts = clocks(), dict(self.parts)
        processor, wall = before - self._origin
        self.points.append(Point(steps, processor, wall, evaluate()))
        line = f"{steps:>9,} of {total:,} steps   return {self.points[-1].score:6.1f}"
        if len(self.points) > 1:
            processor, wall = rates(self.points[-2:])[0]
            line += f"   {wall:6,.0f} steps/s ({processor:,.0f} a second of processor time)"
        print(line, flush=True)
        self._origin += clocks() - before
        self.parts, self._switched = parts, time.process_time()

    def save(self, folder: Path, title: str, drawing: float) -> None:
        """Prints and saves the results. `drawing` is rendering's share of the environment."""
        parts = dict(self.parts)
        environment = parts.pop("environment")
        parts.update(physics=environment * (1 - drawing), rendering=environment * drawing)
        order = ("physics", "rendering", "buffer", "learner", "other")
        shares = {part: parts[part] / sum(parts.values()) for part in order}
        last = self.points[-1]
        print(f"Trained for {last.wall:.0f} s, with {last.processor:.0f} s of processor time:")
        print("  " + ", ".join(f"{part} {share:.1%}" for part, share in shares.items()))
        results = {"points": [point._asdict() for point in self.points], "shares": shares}
        (folder / "results.json").write_text(json.dumps(results, indent=1))
        plot({title: self.points}).savefig(folder / "curves.png")


def rates(points: list[Point]) -> NDArray[np.float64]:
    """Steps a second from each point to the next, in processor time and in wall time."""
    gaps = np.diff(np.array(points), axis=0)
    return gaps[:, :1] / gaps[:, 1:3]


def plot(runs: dict[str, list[Point]]) -> Figure:
    figure = Figure(figsize=(9, 3.2), dpi=90, layout="constrained")
    returns, speed = figure.subplots(1, 2)
    for name, points in runs.items():
        thousands = [point.steps / 1000 for point in points]
        (line,) = returns.plot(thousands, [point.score for point in points], label=name)
        speed.plot(thousands[1:], rates(points)[:, 0], color=line.get_color())
    returns.legend(loc="lower right")
    returns.set_title("Return")
    speed.set_title("Steps a second of processor time")
    for axes in (returns, speed):
        axes.set(xlabel="thousands of steps", ylim=(0, 1.05 * axes.get_ylim()[1]))
        axes.grid(alpha=0.3)
    return figure


def evaluate(envs: mjsim.envs.VectorEnv, policy: Policy) -> float:
    """The mean return of one episode in each environment, from the same starts every time."""
    observations, _ = envs.reset(seed=EVALUATION_SEED)
    running, total = np.arange(envs.num_envs), 0.0
    while len(running):
        observations, rewards, terminated, truncated, _ = envs.step(policy(observations), running)
        going = ~(terminated | truncated)
        running, observations, total = running[going], observations[going], total + rewards.sum()
    return total / envs.num_envs


def film(task: str, options: dict[str, Any], policy: Policy, path: Path) -> None:
    """Records one episode, or its first ten seconds."""
    with mjsim.envs.make(task, render_mode="rgb_array", width=320, height=240, **options) as env:
        observation, _ = env.reset(seed=EVALUATION_SEED)
        with mjsim.VideoRecorder(env.batch.get_sim(0), path, 320, 240, fps=1 / env.dt) as video:
            for _ in range(round(10 / env.dt)):
                video.add_frame(env.render())
                observation, _, terminated, truncated, _ = env.step(policy(observation[None])[0])
                if terminated or truncated:
                    break


def parse(parser: argparse.ArgumentParser, steps: int, least: int) -> argparse.Namespace:
    """Adds the options of both examples, and reads the command line."""
    add = parser.add_argument
    add("--steps", type=int, default=steps, help=f"steps to learn from (default: {steps})")
    add("--seed", type=int, default=0)
    add("--threads", type=int, default=1, help="for PyTorch and the environments (default: 1)")
    add("--out", type=Path, help="the folder for the results (default: runs/ALGORITHM-SEED)")
    args = parser.parse_args()
    for name, low, high in ("steps", least, 10**9), ("seed", 0, MAX_SEED), ("threads", 1, 256):
        if not low <= getattr(args, name) <= high:
            parser.error(f"--{name} must be between {low} and {high}")
    args.out = args.out or Path(f"runs/{args.algorithm}-{args.seed}")
    try:
        args.out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=args.out).close()  # fails now rather than after the training
    except OSError as error:
        parser.error(f"--out must be a folder that you can write to: {error}")
    return args


@contextlib.contextmanager
def quiet_interrupt() -> Iterator[None]:
    """Ends the program on Ctrl-C with a line instead of a traceback."""
    try:
        yield
    except KeyboardInterrupt:
        sys.stdout.flush()
        print("Interrupted.", file=sys.stderr, flush=True)
        os._exit(130)  # unloading PyTorch would take a second or two
