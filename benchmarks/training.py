"""Runs the training examples one at a time, and tabulates what they learned and how fast.

python benchmarks/training.py dqn-0 ppo-0

Each run takes up to five minutes and is kept in runs/. With no names, the missing ones are made.
"""

import argparse
import functools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

import mjsim.envs

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "examples"))

import train_pixels  # noqa: E402
import train_state  # noqa: E402
import training_log  # noqa: E402

RUNS = ("dqn-0", "dqn-1", "dqn-2", "rainbow-0", "qrdqn-0", "dqn-0-balance", "ppo-0")


def task_of(name: str) -> str:
    if name.startswith("ppo"):
        return train_state.TASK
    return "dmc/cartpole-balance" if name.endswith("balance") else train_pixels.TASK


def command(name: str, out: Path) -> list[str]:
    algorithm, seed, *_ = name.split("-")
    pixels = ["train_pixels.py", "--algorithm", algorithm, "--task", task_of(name)]
    script = ["train_state.py"] if algorithm == "ppo" else pixels
    options = ["--seed", seed, "--out", str(out)]
    return [sys.executable, str(ROOT / "examples" / script[0]), *script[1:], *options]


@functools.cache
def baselines(task: str) -> tuple[float, float]:
    """The returns of random actions, and of applying no force."""
    options = {} if task == train_state.TASK else train_pixels.CONTROL
    envs = mjsim.envs.make_vec(task, 100, threads=1, **options)
    space = envs.single_action_space
    space.seed(0)
    table = envs.action_table
    still = np.zeros(1) if table is None else np.abs(table).argmin()
    return (
        training_log.evaluate(envs, lambda rows: np.array([space.sample() for _ in rows])),
        training_log.evaluate(envs, lambda rows: np.array([still] * len(rows))),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"any of {', '.join(RUNS)}")
    parser.add_argument("--plots", type=Path, default=ROOT / "runs", help="the curves' folder")
    args = parser.parse_args()
    if unknown := set(args.runs) - set(RUNS):
        parser.error(f"there is no run {', '.join(unknown)}; there are {', '.join(RUNS)}")
    if args.plots != ROOT / "runs" and not args.plots.is_dir():
        parser.error(f"--plots must be a folder, and {args.plots} is none")
    files = {name: ROOT / "runs" / name / "results.json" for name in RUNS}
    for name in args.runs or [name for name in RUNS if not files[name].exists()]:
        subprocess.run(command(name, ROOT / "runs" / name), check=True, stdout=sys.stderr)

    results = {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}
    curves = {
        name: [training_log.Point(**point) for point in result["points"]]
        for name, result in results.items()
    }
    print("| Run | Steps | Random | Idle | Trained | Time | Steps/s |")
    print("|---|" + "--:|" * 6)
    for name, points in curves.items():
        last, (chance, idle) = points[-1], baselines(task_of(name))
        print(
            f"| {name} | {last.steps:,} | {chance:.0f} | {idle:.0f} | {last.score:,.0f} "
            f"| {last.processor:.0f} s | {last.steps / last.processor:,.0f} |"
        )
    print("\n| Run | Physics | Rendering | Buffer | Learner | Other |\n|---|--:|--:|--:|--:|--:|")
    for name, result in results.items():
        print(f"| {name} |", *(f"{share:.1%} |" for share in result["shares"].values()))
    for kind, task in ("pixels", train_pixels.TASK), ("state", train_state.TASK):
        chosen = {name: points for name, points in curves.items() if task_of(name) == task}
        if chosen:
            training_log.plot(chosen).savefig(args.plots / f"training_{kind}.png")


if __name__ == "__main__":
    main()
