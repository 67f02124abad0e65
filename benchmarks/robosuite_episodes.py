"""Times robosuite's steps and LIBERO's episodes under `mjsim run`, beside the plain program.

An episode is a reset and 160 steps, with two cameras of 256x256. The programs take turns, and
Mesa's steps are scaled from its first 4. `workers` plays an episode on every core at once. The
first run installs the programs' packages under build/, and robosuite compiles its controllers.
"""

import argparse
import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import peer

TESTS = Path(__file__).parent.parent / "tests"
sys.path += [str(TESTS), str(TESTS / "accelerate")]

import stacks  # noqa: E402
from robosuite_cases import SUITES  # noqa: E402

PLAYER = Path(__file__).with_name("robosuite_player.py").resolve()
MJSIM = "-m", "mjsim", "run"
LIBERO = {"3.2.3": "libero-3.11-mujoco-3.2", "3.3.7": "libero-3.11"}
STEPS = [
    *((f"LIBERO on {release}", name, "libero_spatial/0") for release, name in LIBERO.items()),
    ("robosuite 1.5.2 Lift on 3.3.7", "robosuite-1.5", "Lift"),
    ("robosuite 1.5.2 TwoArmLift on 3.3.7", "robosuite-1.5", "TwoArmLift"),
]
EPISODE, MESA_STEPS = 160, 4
Program = tuple[object, ...]


class Player:
    """A process that runs robosuite_player.py."""

    def __init__(self, child: "subprocess.Popen[str]") -> None:
        self.child = child

    def begin(self, steps: int) -> None:
        print(steps, file=self.child.stdin, flush=True)

    def end(self) -> list[float]:
        """Returns the seconds of the reset and of a step, and a hash of the state."""
        said = []
        for line in self.child.stdout or ():
            if line.startswith("played"):
                return [float(word) for word in line.split()[1:]]
            said.append(line)
        raise RuntimeError("".join(said))

    def play(self, steps: int) -> list[float]:
        self.begin(steps)
        return self.end()


@contextlib.contextmanager
def players(environment: str, *programs: Program, gl: str = "osmesa") -> Iterator[list[Player]]:
    """Starts them together, and waits until all are idle."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        variables = {**os.environ, **stacks.libero_settings(folder), "MUJOCO_GL": gl}
        variables |= {"OPENBLAS_NUM_THREADS": "1", "LP_NUM_THREADS": "0"}
        started = []
        for program in programs:
            child = subprocess.Popen(
                [str(word) for word in (stacks.interpreter(environment), *program)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                cwd=folder,
                env=variables,
            )
            started.append(Player(stack.enter_context(child)))
        for player in started:
            player.end()
        yield started


def take_turns(group: list[Player], steps: int, rounds: int) -> np.ndarray:
    """Returns the median seconds of a reset and of a step, for each."""
    played = np.array([[player.play(steps) for player in group] for _ in range(rounds)])
    assert not np.ptp(played[:, :, 2], axis=1).any(), "The physics differs."
    return np.asarray(np.median(played[:, :, :2], axis=0))


def steps_without_cameras(rounds: int) -> None:
    print("| A step without cameras | Plain | Accelerated | Ratio |\n|---|--:|--:|--:|")
    for title, environment, task in STEPS:
        with players(environment, (PLAYER, task, 0), (*MJSIM, PLAYER, task, 0)) as pair:
            before, after = 1e3 * take_turns(pair, 20, 3 * rounds)[:, 1]
        print(f"| {title} | {before:.1f} ms | {after:.1f} ms | {before / after:.2f}x |", flush=True)


def episode(environment: str, task: str, rounds: int, gl: str) -> list[float]:
    """Returns the seconds when accelerated, with free frames, and on OpenGL."""
    plain = PLAYER, task, 256
    with players(environment, (*MJSIM, *plain), (*plain, "free"), plain, gl=gl) as group:
        if peer.is_software(gl):
            times = [*take_turns(group[:2], EPISODE, rounds), group[2].play(MESA_STEPS)[:2]]
        else:
            times = list(take_turns(group, EPISODE, rounds))
    return list(np.dot(times, [1, EPISODE]))


def episodes(suites: list[str], releases: list[str], rounds: int, gl: str) -> None:
    print("\n| LIBERO | MuJoCo | Accelerated | Free frames | Ratio | OpenGL | Ratio |")
    print(f"|---|---|{'--:|' * 5}")
    for suite, release in itertools.product(suites, releases):
        ours, *others = episode(LIBERO[release], f"libero_{suite}/0", rounds, gl)
        cells = " | ".join(f"{other:.3g} s | {other / ours:.3g}x" for other in others)
        print(f"| libero_{suite} | {release} | {ours:.3g} s | {cells} |", flush=True)


def episodes_a_minute(environment: str, program: Program, count: int, gl: str) -> float:
    with players(environment, *[program] * count, gl=gl) as group:
        start = time.perf_counter()
        for player in group:
            player.begin(EPISODE)
        for player in group:
            player.end()
        return 60 * count / (time.perf_counter() - start)


def workers(suites: list[str], releases: list[str], count: int, gl: str) -> None:
    print(f"\n| Episodes a minute, {count} workers | MuJoCo | Accelerated | OpenGL | Ratio |")
    print("|---|---|--:|--:|--:|")
    for suite, release in itertools.product(suites, releases):
        plain = PLAYER, f"libero_{suite}/0", 256
        ours, theirs = (
            episodes_a_minute(LIBERO[release], program, count, gl)
            for program in ((*MJSIM, *plain), plain)
        )
        cells = f"{ours:.3g} | {theirs:.3g} | {ours / theirs:.3g}x"
        print(f"| libero_{suite} | {release} | {cells} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=["steps", "episodes", "workers"])
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--releases", nargs="+", choices=LIBERO, default=list(LIBERO))
    parser.add_argument("--rounds", type=int, default=3)
    peer.add_option(parser)
    options = parser.parse_args()
    print(f"OpenGL is {peer.device(options.gl)}.\n")
    if "steps" in options.tables:
        steps_without_cameras(options.rounds)
    if "episodes" in options.tables:
        episodes(options.suites, options.releases, options.rounds, options.gl)
    if "workers" in options.tables:
        workers(options.suites, options.releases, len(os.sched_getaffinity(0)), options.gl)
