"""Times robosuite's steps and LIBERO's episodes under `mjsim run`, beside the plain program.

The programs take turns, and processor time is compared. The first run installs their packages
under build/, and robosuite compiles its controllers.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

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

# Takes a number of steps. Returns the seconds of the reset and of a step, and a hash of the state.
Player = Callable[[int], list[float]]


@contextlib.contextmanager
def player(environment: str, *program: object) -> Iterator[Player]:
    command = [str(word) for word in (stacks.interpreter(environment), *program)]
    with tempfile.TemporaryDirectory() as folder:
        variables = {**os.environ, **stacks.libero_settings(folder), "MUJOCO_GL": "osmesa"}
        variables |= {"OPENBLAS_NUM_THREADS": "1", "LP_NUM_THREADS": "0"}
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=folder,
            env=variables,
        ) as child:

            def play(steps: int) -> list[float]:
                assert child.stdin and child.stdout
                print(steps, file=child.stdin, flush=True)
                said = []
                for line in child.stdout:
                    if line.startswith("played"):
                        return [float(word) for word in line.split()[1:]]
                    said.append(line)
                raise RuntimeError("".join(said))

            yield play


def take_turns(plain: Player, fast: Player, steps: int, rounds: int) -> np.ndarray:
    """Returns the median seconds of a reset and of a step, for each."""
    played = np.array([[plain(steps), fast(steps)] for _ in range(rounds)])
    assert np.array_equal(played[:, 0, 2], played[:, 1, 2]), "The physics differs."
    return np.asarray(np.median(played[:, :, :2], axis=0))


def steps_without_cameras(rounds: int) -> None:
    print("| A step without cameras | Plain | Accelerated | Ratio |\n|---|--:|--:|--:|")
    for title, environment, task in STEPS:
        with (
            player(environment, PLAYER, task, 0) as plain,
            player(environment, *MJSIM, PLAYER, task, 0) as fast,
        ):
            before, after = 1e3 * take_turns(plain, fast, 20, 3 * rounds)[:, 1]
        print(f"| {title} | {before:.1f} ms | {after:.1f} ms | {before / after:.2f}x |", flush=True)


def episode(environment: str, task: str, rounds: int, with_mesa: bool) -> list[str]:
    with (
        player(environment, PLAYER, task, 256, "free") as plain,
        player(environment, *MJSIM, PLAYER, task, 256) as fast,
    ):
        free, ours = take_turns(plain, fast, EPISODE, rounds) @ [1, EPISODE]
    cells = [f"{ours:.2f} s", f"{free:.2f} s", f"{free / ours:.2f}x"]
    if not with_mesa:
        return [*cells, "", ""]
    with player(environment, PLAYER, task, 256) as on_mesa:
        mesa = np.dot(on_mesa(MESA_STEPS)[:2], [1, EPISODE])
    return [*cells, f"{mesa:.0f} s", f"{mesa / ours:.0f}x"]


def episodes(suites: list[str], rounds: int, with_mesa: bool) -> None:
    print(f"\nA reset and {EPISODE} steps, with two cameras of 256x256.", end=" ")
    print(f"Mesa's steps are scaled from its first {MESA_STEPS}.\n")
    print("| LIBERO | MuJoCo | Accelerated | Free frames | Ratio | Mesa | Ratio |")
    print(f"|---|---|{'--:|' * 5}")
    for suite in suites:
        for release, environment in LIBERO.items():
            cells = episode(environment, f"libero_{suite}/0", rounds, with_mesa)
            print(f"| libero_{suite} | {release} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["steps", "episodes"], help="one of the two tables")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-mesa", action="store_true", help="leave out the slowest columns")
    options = parser.parse_args()
    if options.only != "episodes":
        steps_without_cameras(options.rounds)
    if options.only != "steps":
        episodes(options.suites, options.rounds, not options.no_mesa)
