"""What a simulation costs: a step, memory, its first frame, and more geoms or triangles."""

import time
from collections.abc import Callable
from functools import partial

import mujoco
import numpy as np
import scenes
from memory import added_memory, resident_bytes
from scenes.features import Feature
from timing import best_of, shaking

import mjsim


def step_ratio(name: str) -> float:
    """Our rate of steps over that of `mujoco.mj_step` called from Python."""
    sim = mjsim.MjSim(scenes.load(name).model)
    model, data = sim.model, sim.data
    step, mj_step = sim.step, mujoco.mj_step

    def ours() -> None:
        sim.reset()
        for _ in range(500):
            step()

    def theirs() -> None:
        sim.reset()
        for _ in range(500):
            mj_step(model, data)

    mine, other = best_of([ours, theirs], rounds=30)
    return other / mine


def _stage(things: str, rings: int = 4) -> mjsim.MjSim:
    return Feature(things, rings=rings).sim()


def _one_mesh(triangles: int, x: float = 0) -> mjsim.MjSim:
    mesh = f'<geom type="mesh" mesh="lump" pos="{x} 0 .5" contype="0" conaffinity="0"/>'
    return _stage(mesh, round((triangles / 4) ** 0.5))


def _capsules(count: int, x: float = 0, quality: tuple[int, int] = (28, 16)) -> mjsim.MjSim:
    places = np.random.default_rng(0).uniform([x - 1, -1, 0], [x + 1, 1, 1], (count, 3))
    geom = '<geom type="capsule" size=".02 .05" pos="{} {} {}" contype="0" conaffinity="0"/>'
    sim = _stage("".join(geom.format(*place) for place in places))
    sim.model.vis.quality.numslices, sim.model.vis.quality.numstacks = quality
    return sim


def _frame(sim: mjsim.MjSim, side: int) -> Callable[[], object]:
    return shaking(sim.model, partial(sim.render, side, side, camera_id=0))


def _coarse() -> str:
    sims = [_capsules(900), _capsules(900, quality=(16, 8))]
    fine, coarse = best_of([_frame(s, 128) for s in sims], rounds=50)
    return f"{fine * 1e3:.2f} and {coarse * 1e3:.2f} ms"


def first_frame(triangles: int) -> str:
    """With the mesh's preparation, and the memory that stays resident."""
    sim = _one_mesh(triangles)
    before, start = resident_bytes(), time.perf_counter()
    sim.render(84, 84, camera_id=0)
    return f"{time.perf_counter() - start:.2f} s, {(resident_bytes() - before) / 1e6:.0f} MB"


def _growth(make: Callable[[int, float], mjsim.MjSim], count: int, x: float) -> str:
    sims = [make(count, x), make(10 * count, x)]
    few, many = best_of([_frame(s, 84) for s in sims], rounds=50)
    return f"{few * 1e6:.0f} to {many * 1e6:.0f} µs, {many / few:.1f}x"


def main() -> None:
    memory = {name: added_memory(*scenes.load(name)) for name in ("dmc/humanoid", "robot/fetch")}
    ratios = [step_ratio(name) for name in scenes.PRIMITIVES]
    rows = {
        "`sim.step()` against `mujoco.mj_step`": f"{min(ratios):.2f}x to {max(ratios):.2f}x",
        **{f"One more sim of {name}": f"{size / 1e6:.2f} MB" for name, size in memory.items()},
        "First frame of a million triangles": first_frame(1_000_000),
        "30,000 to 300,000 triangles in view": _growth(_one_mesh, 30_000, 0),
        "The same, off screen": _growth(_one_mesh, 30_000, 50),
        "100 to 1,000 capsules in view": _growth(_capsules, 100, 0),
        "The same, off screen ": _growth(_capsules, 100, 50),
        "900 capsules at 128x128, by default and with 16 slices and 8 stacks": _coarse(),
    }
    print("| Measure | Result |\n|---|---|")
    for title, result in rows.items():
        print(f"| {title.strip()} | {result} |")


if __name__ == "__main__":
    main()
