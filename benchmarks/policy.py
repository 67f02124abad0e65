"""Compares a pixel policy's success on OpenGL's images and under `mjsim run`, on the same starts.

The policy is cloned from Metaworld's scripted expert, on OpenGL's images. Each stage keeps its
result in runs/policy/. Those that are missing or named are run, and so are those that use them.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path += [str(TESTS), str(TESTS / "accelerate")]

import stacks  # noqa: E402
from scenes.reference import psnr  # noqa: E402
from support import ROOT, run  # noqa: E402

PROGRAM = Path(__file__).resolve().with_name("policy_episodes.py")
ONE_THREAD = {"LP_NUM_THREADS": 0, "OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1}
Z = 1.96  # of a 95% interval


class Stage(NamedTuple):
    arguments: str
    source: str | None = None
    title: str = ""  # of an evaluation's row


STAGES = {
    "demonstrations": Stage("demonstrate"),
    "policy": Stage("train", "demonstrations"),
    "blind-policy": Stage("train --blank", "demonstrations"),
    "opengl": Stage("evaluate", "policy", "OpenGL (Mesa)"),
    "mjsim": Stage("evaluate", "policy", "`mjsim run`"),
    "black": Stage("evaluate --blank", "policy", "Black images"),
    "blind": Stage("evaluate --blank", "blind-policy", "Black images, in training too"),
}


def run_stage(name: str, folder: Path) -> None:
    stage = STAGES[name]
    source = ["--source", folder / stage.source] if stage.source else []
    with tempfile.TemporaryDirectory(dir=folder) as scratch:  # a stage that fails leaves nothing
        output = Path(scratch, "output.npz")
        command = [PROGRAM, *stage.arguments.split(), *source, output]
        variables = {"MUJOCO_GL": "osmesa"}
        if name == "mjsim":
            command, variables = ["-m", "mjsim", "run", *command], stacks.without_opengl(scratch)
        python = stacks.interpreter("metaworld")
        run(python, *command, cwd=scratch, timeout=None, **variables, **ONE_THREAD)
        output.replace(folder / name)


def wilson_interval(successes: int, count: int) -> tuple[float, float]:
    centre = successes + Z**2 / 2
    spread = Z * math.sqrt(successes * (count - successes) / count + Z**2 / 4)
    return (centre - spread) / (count + Z**2), (centre + spread) / (count + Z**2)


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact, two-sided chance of so uneven a split, if neither side were better."""
    count = only_first + only_second
    tail = sum(math.comb(count, k) for k in range(min(only_first, only_second) + 1))
    return min(1.0, 2 * tail / 2**count)


def report(folder: Path) -> None:
    results = {name: np.load(folder / name) for name, stage in STAGES.items() if stage.title}
    print("| Images | Successes | Rate | 95% interval | Frames | Processor time |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, result in results.items():
        successes, count = int(result["successes"].sum()), len(result["successes"])
        low, high = wilson_interval(successes, count)
        drawn = "--blank" not in STAGES[name].arguments
        cost = f"{int(result['frames']):,} | {float(result['seconds']):.1f} s" if drawn else "|"
        print(
            f"| {STAGES[name].title} | {successes} of {count} | {successes / count:.1%} "
            f"| {100 * low:.1f} to {high:.1%} | {cost} |"
        )

    opengl, mjsim = results["opengl"], results["mjsim"]
    only_opengl = np.flatnonzero(opengl["successes"] & ~mjsim["successes"]).tolist()
    only_mjsim = np.flatnonzero(mjsim["successes"] & ~opengl["successes"]).tolist()
    decibels = [
        psnr(a, b) for a, b in zip(mjsim["first_images"], opengl["first_images"], strict=True)
    ]
    print(f"\nStarts that succeed only on OpenGL: {only_opengl}")
    print(f"Starts that succeed only under mjsim: {only_mjsim}")
    print(f"McNemar's exact test: p = {mcnemar(len(only_opengl), len(only_mjsim)):.2f}")
    print(f"PSNR of first images: least {min(decibels):.1f} dB, median {np.median(decibels):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", help=f"run again some of: {', '.join(STAGES)}")
    again = parser.parse_args().stages
    if unknown := set(again) - set(STAGES):
        parser.error(f"unknown stages: {', '.join(unknown)}. Choose from {', '.join(STAGES)}.")
    folder = ROOT / "runs/policy"
    folder.mkdir(parents=True, exist_ok=True)
    for name, stage in STAGES.items():
        if name in again or stage.source in again or not (folder / name).exists():
            again.append(name)
            (folder / name).unlink(missing_ok=True)
    for name in filter(again.__contains__, STAGES):
        print(f"Running {name}", file=sys.stderr)
        run_stage(name, folder)
    report(folder)


if __name__ == "__main__":
    main()
