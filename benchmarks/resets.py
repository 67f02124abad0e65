"""Resets and memory of LIBERO and robosuite under `mjsim run`, beside another checkout's.

Run it with the Python of an environment that has them (see tests/accelerate/stacks.py), and with
LIBERO_CONFIG_PATH set. The baseline is a built checkout, or else `--frames-only`.

    reset    processor time of a LIBERO reset with two cameras of 256, taking turns
    lift     the same for robosuite's Lift, whose text differs at each reset
    workers  the summed PSS of four LIBERO workers
    soak     resident memory over 200 resets, and then over 30 tasks in turn
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, List, Tuple

ROOT = Path(__file__).resolve().parent.parent
Side = Tuple[Path, List[str]]  # a checkout, and the options of `mjsim run`


def make(task: str) -> Any:
    import numpy as np

    np.random.seed(0)
    sizes = {"camera_heights": 256, "camera_widths": 256}
    if task == "lift":
        import robosuite

        cameras = ["agentview", "robot0_eye_in_hand"]
        return robosuite.make("Lift", robots="Panda", camera_names=cameras, **sizes)
    from libero.libero import get_default_path_dict
    from libero.libero.envs import OffScreenRenderEnv

    folder = Path(get_default_path_dict()["bddl_files"])
    suites = [sorted(folder.glob(f"libero_{name}/*.bddl")) for name in ("spatial", "object", "10")]
    files = [file for row in zip(*suites) for file in row]
    return OffScreenRenderEnv(bddl_file_name=str(files[int(task)]), **sizes)


def serve() -> None:
    """For each task that it is sent, resets, steps twice, and answers with the reset's time."""
    answers, sys.stdout = open(os.dup(1), "w"), sys.stderr  # noqa: SIM115
    os.dup2(2, 1)
    env: Any = None
    current = None
    for task in map(str.strip, sys.stdin):
        if task != current:
            if env:
                env.close()
            env, current = make(task), task
        start = time.process_time()
        env.reset()
        seconds = time.process_time() - start
        for _ in range(2):
            env.step([0.1] * 7)
        print(seconds, file=answers, flush=True)


class Worker:
    def __init__(self, checkout: Path, options: list[str]) -> None:
        self.process: Any = subprocess.Popen(
            [sys.executable, "-m", "mjsim", "run", *options, __file__, "serve"],
            cwd=checkout,
            # As the workers of one `mjsim run` are.
            env={**os.environ, "PYTHONPATH": str(checkout), "MJSIM_RUN": str(os.getpid())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def start(self, task: object) -> None:
        print(task, file=self.process.stdin, flush=True)

    def finish(self) -> float:
        if not (answer := self.process.stdout.readline()):
            sys.exit("A worker has failed. Does this Python have LIBERO, and its settings?")
        return float(answer)

    def reset(self, task: object) -> float:
        self.start(task)
        return self.finish()

    def megabytes(self, kind: str) -> float:
        lines = Path(f"/proc/{self.process.pid}/smaps_rollup").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(kind + ":")) / 1024

    def shared_files(self) -> dict[int, float]:
        """Returns their megabytes by inode. PSS counts only the pages that have been touched."""
        links = Path(f"/proc/{self.process.pid}/fd").iterdir()
        files = [link.stat() for link in links if "memfd:mjsim" in os.readlink(link)]
        return {file.st_ino: file.st_size / 2**20 for file in files}

    def close(self) -> None:
        self.process.communicate()


def resets(sides: dict[str, Side], task: str, count: int) -> None:
    workers = {name: Worker(*side) for name, side in sides.items()}
    times: dict[str, list[float]] = {name: [] for name in workers}
    for _ in range(count + 1):
        for name, worker in workers.items():
            times[name].append(1e3 * worker.reset(task))
    for name, (first, *later) in times.items():
        median, mean = statistics.median(later), statistics.mean(later)
        print(
            f"{name:<9} first {first:.0f} ms, then a median of {median:.0f}, a mean of {mean:.0f}"
        )
        workers[name].close()
    ratio = statistics.mean(times["baseline"][1:]) / statistics.mean(times["mjsim"][1:])
    print(f"mjsim is {ratio:.2f} times as fast")


def memory(sides: dict[str, Side]) -> None:
    totals = {}
    for name, side in sides.items():
        workers = [Worker(*side) for _ in range(4)]
        for _ in range(2):
            for worker in workers:
                worker.start(0)
            for worker in workers:
                worker.finish()
        totals[name] = sum(worker.megabytes("Pss") for worker in workers)
        files = {key: size for worker in workers for key, size in worker.shared_files().items()}
        unmapped = sum(files.values()) - sum(worker.megabytes("Pss_Shmem") for worker in workers)
        print(f"{name:<9} {totals[name]:.0f} MB, and {unmapped:.0f} MB shared that PSS leaves out")
        for worker in workers:
            worker.close()
    print(f"mjsim takes {totals['mjsim'] / totals['baseline']:.2f} of the memory")


def soak(side: Side) -> None:
    worker = Worker(*side)
    for title, tasks in ("200 resets", [0] * 200), ("30 tasks", range(30)):
        sizes = []
        for task in tasks:
            worker.reset(task)
            unmapped = sum(worker.shared_files().values()) - worker.megabytes("Pss_Shmem")
            sizes.append((worker.megabytes("Rss"), worker.megabytes("Pss") + unmapped))
        for kind, values in zip(("resident", "with all shared files"), zip(*sizes)):
            fifths = " ".join(f"{value:.0f}" for value in values[:: len(values) // 5])
            print(f"{title}, {kind}: {fifths} {values[-1]:.0f} MB, at most {max(values):.0f}")
    worker.close()


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("what", choices=["reset", "lift", "workers", "soak", "serve"])
    parser.add_argument("--baseline", type=Path, metavar="CHECKOUT")
    parser.add_argument("--resets", type=int, default=10)
    arguments = parser.parse_args()
    baseline: Side = (arguments.baseline, []) if arguments.baseline else (ROOT, ["--frames-only"])
    sides: dict[str, Side] = {"baseline": baseline, "mjsim": (ROOT, [])}
    if arguments.what == "serve":
        serve()
    elif arguments.what == "workers":
        memory(sides)
    elif arguments.what == "soak":
        soak(sides["mjsim"])
    else:
        resets(sides, "lift" if arguments.what == "lift" else "0", arguments.resets)


if __name__ == "__main__":
    main()
