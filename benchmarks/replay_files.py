"""`mjsim replay` against robomimic's dataset_states_to_obs.py under `mjsim run`.

Both store two cameras of 84x84, as obs and next_obs, for demonstrations of Lift that robosuite
records. The recordings are kept under build/. `mjsim replay` is timed as a whole command, on as
many cores as it has workers. The script has one core, and its start-up is not counted.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path += [str(TESTS), str(TESTS / "accelerate"), str(TESTS / "replay")]

import libraries  # noqa: E402
import stacks  # noqa: E402
from support import ROOT, run  # noqa: E402

ENVIRONMENT = "robomimic"
ACCELERATED = "-m", "mjsim", "run"
ONE_THREAD = {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1}
Seconds = NDArray[np.float64]  # for one demonstration: on the clock, and on the processors


def recordings(demos: int, steps: int) -> dict[str, Path]:
    """Lift draws a new cube for each episode. The second file gives all the first one's model."""
    folder = ROOT / f"build/demonstrations/{demos}x{steps}"
    own, shared = folder / "own.hdf5", folder / "shared.hdf5"
    if not shared.exists():
        folder.mkdir(parents=True, exist_ok=True)
        arguments = own, "Lift", demos, steps
        libraries.call(
            ENVIRONMENT, "record_robosuite", *arguments, folder=folder, before=ACCELERATED
        )
        with h5py.File(own, "r+") as file:  # as robomimic's convert_robosuite.py would
            settings = json.loads(file["data"].attrs["env_info"])
            name = settings.pop("env_name")
            file["data"].attrs["env_args"] = json.dumps(
                {"type": 1, "env_name": name, "env_kwargs": settings}
            )
        with h5py.File(shutil.copy(own, folder / "new.hdf5"), "r+") as file:
            for demo in file["data"].values():
                demo.attrs["model_file"] = file["data/demo_1"].attrs["model_file"]
        (folder / "new.hdf5").rename(shared)
    return {"One model": shared, "A model for each": own}


def time_script(file: Path, demos: int, baseline: Path | None, folder: str) -> Seconds:
    arguments = file, Path(folder, "script.hdf5"), 84, demos + 1
    printed = libraries.call(
        ENVIRONMENT,
        "convert_with_robomimic",
        *arguments,
        folder=folder,
        before=ACCELERATED,
        PYTHONPATH=baseline,
        **ONE_THREAD,
    )
    return np.mean(json.loads(printed)[1:], axis=0)  # in the first, Numba compiles


def now() -> Seconds:
    times = os.times()
    return np.array([time.perf_counter(), times.children_user + times.children_system])


def time_replay(file: Path, demos: int, workers: int, folder: str) -> Seconds:
    command = stacks.interpreter(ENVIRONMENT), "-m", "mjsim", "replay", file, "out.hdf5"
    start = now()
    run(*command, "--workers", workers, cwd=folder)
    seconds = (now() - start) / demos
    Path(folder, "out.hdf5").unlink()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--demos", type=int, default=50)
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--script-demos", type=int, help="time the script on only so many")
    parser.add_argument("--runs", type=int, default=1, help="take the best of so many")
    parser.add_argument(
        "--baseline",
        type=lambda path: Path(path).resolve(),
        help="a checkout, built in place, whose `mjsim run` the script gets in place of this one's",
    )
    options = parser.parse_args()
    cores, frames = sorted(os.sched_getaffinity(0)), 2 * options.steps
    files = recordings(options.demos, options.steps)

    print("| Frames a second | Script | One worker | Ratio | By CPU time | Two workers | Gain |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for title, file in files.items():
        runs = []
        for _ in range(options.runs):
            with tempfile.TemporaryDirectory(dir=file.parent) as folder:
                os.sched_setaffinity(0, cores[:1])
                demos = options.script_demos or options.demos
                script = time_script(file, demos, options.baseline, folder)
                one = time_replay(file, options.demos, 1, folder)
                os.sched_setaffinity(0, cores[:2])
                runs.append([script, one, time_replay(file, options.demos, 2, folder)])
        script, one, two = frames / np.min(runs, axis=0)
        ratio, by_cpu = one / script
        print(
            f"| {title} | {script[0]:.0f} | {one[0]:.0f} | {ratio:.1f}x | {by_cpu:.1f}x "
            f"| {two[0]:.0f} | {two[0] / one[0]:.2f}x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
