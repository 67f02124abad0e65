"""A wheel's speed against that of the mjsim which this Python imports, built from source.

scripts/wheel && python benchmarks/builds.py dist/mjsim-*-cp311-*x86_64.whl
"""

import argparse
import multiprocessing
import sys
import tempfile
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from timing import best_of

Job = Callable[[], object]
_JOBS: dict[str, Job] = {}


def jobs() -> dict[str, Job]:
    """Pieces of work that each take some tens of milliseconds, and are the same at each call."""
    # Not at the top, since each process first chooses its mjsim.
    import numpy as np
    import scenes

    import mjsim
    import mjsim.envs

    def frames(name: str, size: int, count: int) -> Job:
        model, camera = scenes.load(name)
        sim = mjsim.MjSim(model)
        states = [sim.get_state() for _ in scenes.motion(sim, count)]

        def draw() -> None:
            for state in states:
                sim.set_state(state)
                sim.render(size, size, camera_id=camera)

        return draw

    def repeated(reset: Job, step: Job, count: int) -> Job:
        return lambda: (reset(), [step() for _ in range(count)])

    sim = mjsim.MjSim(scenes.load("dmc/cartpole").model)
    batch = mjsim.MjSimBatch(scenes.load("dmc/cheetah").model, 16, threads=1)
    envs = mjsim.envs.make_vec("dmc/walker-walk", 4, pixels=(84, 84), threads=1)
    act = partial(envs.step, np.ones(envs.action_space.shape))
    return {
        "Steps of the cartpole": repeated(sim.reset, sim.step, 5000),
        "Steps of a batch": repeated(batch.reset, batch.step, 100),
        "Environments with pixels": repeated(partial(envs.reset, seed=0), act, 20),
        "The humanoid at 84x84": frames("dmc/humanoid", 84, 200),
        "The humanoid at 512x512": frames("dmc/humanoid", 512, 20),
        "The Panda at 84x84": frames("robot/panda", 84, 30),
        "The Panda at 256x256": frames("robot/panda", 256, 15),
    }


def _start(wheel: str | None) -> list[str]:
    if wheel:
        sys.path.insert(0, wheel)
    _JOBS.update(jobs())
    assert not wheel or Path(sys.modules["mjsim"].__path__[0]).parent == Path(wheel)
    return list(_JOBS)


def _work(title: str) -> None:
    _JOBS[title]()


def _ask(process: ProcessPoolExecutor, title: str) -> None:
    process.submit(_work, title).result()


def measure(wheel: str, rounds: int) -> dict[str, list[float]]:
    """Each job's least seconds in a new pair of processes: the source build's, then the wheel's."""
    new_process = partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    with new_process() as ours, new_process() as theirs:
        ours.submit(_start, None).result()
        return {
            title: best_of([partial(_ask, process, title) for process in (ours, theirs)], rounds)
            for title in theirs.submit(_start, wheel).result()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wheel", type=zipfile.ZipFile, help="for this Python, of the same sources")
    parser.add_argument("--pairs", type=int, default=3, help="of processes, whose layouts differ")
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.wheel.extractall(folder)
        runs = [measure(folder, options.rounds) for _ in range(options.pairs)]
    print("| Work | Source build | Wheel | The wheel's extra time |\n|---|--:|--:|--:|")
    for title in runs[0]:
        source, wheel = map(min, zip(*(run[title] for run in runs), strict=True))
        times = f"{source * 1e3:.2f} ms | {wheel * 1e3:.2f} ms"
        print(f"| {title} | {times} | {wheel / source - 1:+.1%} |")


if __name__ == "__main__":
    main()
