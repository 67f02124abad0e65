"""The OpenGL back ends beside `mujoco.Renderer` on the same platform, and the viewer's pace.

Needs the `test` extra, and starts Xvfb if there is no display. Prints a table of each. On a machine
with a GPU, the `egl` rows are the GPU's.
"""

import argparse
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np
import scenes
from peer import device

import mjsim

PLATFORMS = ("egl", "osmesa", "glfw")
MIN_ROUNDS = 3
EFFECTS = [mujoco.mjtRndFlag.mjRND_SHADOW, mujoco.mjtRndFlag.mjRND_REFLECTION]


class Work(NamedTuple):
    scene: str
    width: int = 84
    height: int = 84
    views: int = 1
    channels: bool = False  # depth and segmentation too
    effects: bool = True


WORK = {
    "cheetah, 84x84": Work("dmc/cheetah"),
    "cheetah, 640x480": Work("dmc/cheetah", 640, 480),
    "cheetah, 84x84, with depth and segmentation": Work("dmc/cheetah", channels=True),
    "cheetah, 84x84, no shadows or reflections": Work("dmc/cheetah", effects=False),
    "64 cheetahs, 84x84": Work("dmc/cheetah", views=64),
    "Fetch, 224x224": Work("robot/fetch", 224, 224),
}


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def compare(platform: str, work: Work, seconds: float) -> str:
    """Both draw the same states in turn. Only mjsim's time includes computing the poses."""
    model, camera = scenes.load(work.scene)
    size = work.width, work.height
    sims = [mjsim.MjSim(model, backend=platform) for _ in range(work.views)]
    batch = mjsim.MjSimBatch(model, work.views, threads=1, backend=platform)
    source: Any = batch if work.views > 1 else sims[0]
    renderer = mujoco.Renderer(model, work.height, work.width)
    for flag in EFFECTS:
        source.render_context.flags[flag] = renderer.scene.flags[flag] = work.effects

    def ours() -> Any:
        extra = work.channels
        result = source.render(*size, camera_id=camera, depth=extra, segmentation=extra)
        return result[0] if extra else result

    def theirs() -> Any:
        frames = []
        for sim in sims:
            renderer.update_scene(sim.data, camera)
            frames.append(renderer.render())
            if work.channels:
                renderer.enable_depth_rendering()
                renderer.render()
                renderer.enable_segmentation_rendering()
                renderer.render()
                renderer.disable_segmentation_rendering()
        return frames

    motions = [scenes.motion(sim, 10**6, seed=seed) for seed, sim in enumerate(sims)]
    rounds: list[tuple[float, float, float]] = []
    ours(), renderer.update_scene(sims[0].data, camera), renderer.render()  # compile shaders
    end = time.perf_counter() + seconds
    while len(rounds) < MIN_ROUNDS or time.perf_counter() < end:
        for index, sim in enumerate(sims):
            next(motions[index])
            batch.set_state(sim.get_state(), [index])
        (peer, expected), (own, frames) = timed(theirs), timed(ours)
        rounds.append((peer, own, np.abs(np.array(expected, np.int16) - frames).mean()))
    renderer.close()
    peer, own, _ = 1000 * np.median(rounds, axis=0) / work.views
    ratio = statistics.median(a / b for a, b, _ in rounds)
    return f"{peer:.2f} | {own:.2f} | {ratio:.2f} | {max(error for *_, error in rounds):.3f}"


def offscreen_rows(platform: str, seconds: float) -> Iterator[str]:
    """MUJOCO_GL acts at import, so each platform has a process of its own."""
    os.environ["MUJOCO_GL"] = platform
    os.environ.pop("PYOPENGL_PLATFORM", None)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        print(f"{platform}: {pool.submit(device, platform).result()}", file=sys.stderr)
        for name, work in WORK.items():
            figures = pool.submit(compare, platform, work, seconds).result()
            yield f"| `{platform}` | {name} | {figures} |"


def loop_row(name: str, go_fast: bool | None, seconds: float) -> str:
    sim = mjsim.MjSim(scenes.load("dmc/cheetah").model)
    viewer = None if go_fast is None else mjsim.MjViewer(sim, go_fast=go_fast)
    actions = np.random.default_rng(0).uniform(-1, 1, (1000, sim.model.nu))
    if viewer:
        viewer.screenshot()  # compiles the shaders
    steps, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        sim.step(actions[steps % len(actions)])
        steps += 1
        if viewer:
            viewer.render()
    frames = 0
    if viewer:
        frames = viewer._frames
        viewer.close()
    speed = sim.data.time / elapsed
    return f"| {name} | {steps / elapsed:,.0f} | {speed:,.2f} | {frames / elapsed:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--platforms", nargs="*", choices=PLATFORMS, default=PLATFORMS)
    parser.add_argument("--seconds", type=float, default=4, help="for each row (default: 4)")
    args = parser.parse_args()
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
        import virtual_display

        os.environ["DISPLAY"] = virtual_display.name()

    print("| Back end | Work | `mujoco.Renderer` (ms a view) | mjsim | Speed-up | Colour error |")
    print("|---|---|--:|--:|--:|--:|")
    for platform in args.platforms:
        for row in offscreen_rows(platform, args.seconds):
            print(row, flush=True)
    print("\n| Cheetah loop | Steps/s | Times real time | Frames/s shown |")
    print("|---|--:|--:|--:|")
    for name, go_fast in (
        ("No viewer", None),
        ("`go_fast=True`", True),
        ("`go_fast=False`", False),
    ):
        print(loop_row(name, go_fast, 2 * args.seconds), flush=True)


if __name__ == "__main__":
    main()
