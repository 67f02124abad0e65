"""Times stepping and drawing, as an agent that learns from cameras does, beside mujoco.Renderer.

It compares every back end that works here and, if there is a display, the viewer's two paces.

    python examples/render_speed.py --model arm.xml --size 84 84 --cameras front wrist
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, List, NamedTuple, TypeVar

import mujoco
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import mjsim

TABLETOP = Path(mjsim.__file__).parent / "models/tabletop.xml"
BACKENDS = ["cpu", "gpu", "egl", "osmesa", "glfw"]
PICTURE_STEP = 20

Views = List[NDArray[np.uint8]]
T = TypeVar("T")


class Result(NamedTuple):
    step: float  # seconds
    view: float
    views: Views  # at PICTURE_STEP


def find_cameras(model: mujoco.MjModel, asked: list[str] | None) -> list[int]:
    if asked is None:
        return list(range(min(model.ncam, 2))) or [-1]
    known = {model.camera(i).name: i for i in range(model.ncam) if model.camera(i).name}
    for name in asked:
        if name not in known and name not in map(str, range(-1, model.ncam)):
            raise ValueError(
                f"There is no camera {name!r}. Choose from the names {list(known)} or the ids "
                f"-1 (the free camera) to {model.ncam - 1}."
            )
    return [known[name] if name in known else int(name) for name in asked]


def actions(model: mujoco.MjModel) -> Iterator[NDArray[np.float64]]:
    """The same random controls for every run."""
    random = np.random.default_rng(0)
    low, high = np.where(model.actuator_ctrllimited, model.actuator_ctrlrange.T, [[-1], [1]])
    while True:
        yield from [random.uniform(low, high)] * 25


def apart(function: Callable[..., T], *arguments: Any) -> T:
    """Runs in a new process, since MUJOCO_GL acts at import and a broken driver can abort."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run(
    label: str,
    model: mujoco.MjModel,
    step: Callable[[Any], None],
    draw: Callable[[], Views],
    seconds: float,
) -> Result:
    """Steps, and draws after each step."""
    controls = actions(model)
    views = draw()  # the first frame prepares textures and meshes
    stepping = drawing = reported = 0.0
    steps = 0
    while steps <= PICTURE_STEP or stepping + drawing < seconds:
        action = next(controls)
        start = time.perf_counter()
        step(action)
        middle = time.perf_counter()
        latest = draw()
        stepping += middle - start
        drawing += time.perf_counter() - middle
        views = latest if steps == PICTURE_STEP else views
        steps += 1
        if stepping + drawing > reported + 0.25:
            reported = stepping + drawing
            print(f"\r{label}: {steps:,} steps ", end="", file=sys.stderr, flush=True)
    print(f"\r{label}: {steps:,} steps, done", file=sys.stderr)
    return Result(stepping / steps, drawing / steps / len(views), views)


def run_mjsim(
    backend: str, model: mujoco.MjModel, cameras: list[int], args: argparse.Namespace
) -> Result:
    width, height = args.size
    with mjsim.MjSim(model, nsubsteps=args.substeps, backend=backend) as sim:
        print(f"mjsim {backend} draws on {sim.render_context.info['device']}", flush=True)

        def draw() -> Views:
            return [sim.render(width, height, camera_id=camera) for camera in cameras]

        return run(f"mjsim {backend}", model, sim.step, draw, args.seconds)


def run_backends(
    model: mujoco.MjModel, cameras: list[int], args: argparse.Namespace
) -> dict[str, Result]:
    results = {}
    for backend in args.backend or BACKENDS:
        job = (backend, model, cameras, args)
        try:
            result = run_mjsim(*job) if backend == "cpu" else apart(run_mjsim, *job)
        except (RuntimeError, ValueError, mjsim.MujocoException) as error:
            if args.backend or backend == "cpu":
                raise
            print(f"mjsim {backend} is left out: {str(error).split('. ')[0].rstrip('.')}.")
        else:
            results[f"mjsim {backend}"] = result
    return results


def run_viewer(go_fast: bool, model: mujoco.MjModel, args: argparse.Namespace) -> str:
    sim, controls = mjsim.MjSim(model, nsubsteps=args.substeps), actions(model)
    with mjsim.MjViewer(sim, go_fast=go_fast, title=f"mjsim, go_fast={go_fast}") as viewer:
        viewer.screenshot()  # the first frame prepares textures and meshes
        steps, start = 0, time.perf_counter()
        while viewer.render() and (not steps or time.perf_counter() - start < args.seconds):
            sim.step(next(controls))
            steps += 1
        seconds = time.perf_counter() - start
    return f"{steps / seconds:9,.0f} steps/s, {sim.data.time / seconds:,.2f} times real time"


def report_viewer(model: mujoco.MjModel, args: argparse.Namespace) -> None:
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        print("There is no display, so the viewer and go_fast are left out.")
        return
    print("\nWatched in a window, with viewer.render() at every step:", flush=True)
    try:
        for go_fast in (False, True):
            print(f"go_fast={go_fast!s:8}{apart(run_viewer, go_fast, model, args)}", flush=True)
    except RuntimeError as error:
        print(f"The viewer is left out: {error}")


def kinematics(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """For the releases that have no `mj_fwdKinematics`."""
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_tendon):
        stage(model, data)
    if getattr(model, "nflex", 0):
        mujoco.mj_flex(model, data)


def run_mujoco(model: mujoco.MjModel, cameras: list[int], args: argparse.Namespace) -> Result:
    width, height = args.size
    model.vis.global_.offwidth, model.vis.global_.offheight = width, height
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    update_poses = getattr(mujoco, "mj_fwdKinematics", kinematics)

    def step(action: NDArray[np.float64]) -> None:
        data.ctrl[:] = action
        mujoco.mj_step(model, data, args.substeps)
        # The poses are one substep old until this.
        update_poses(model, data)

    with mujoco.Renderer(model, height, width) as renderer:

        def draw() -> Views:
            views = []
            for camera in cameras:
                renderer.update_scene(data, camera)
                views.append(renderer.render())
            return views

        return run("mujoco.Renderer", model, step, draw, args.seconds)


def run_mujoco_apart(
    model: mujoco.MjModel, cameras: list[int], args: argparse.Namespace
) -> Result | None:
    """Uses the first platform on which it starts."""
    probe = "import mujoco as m; m.Renderer(m.MjModel.from_xml_string('<mujoco/>')).close()"
    chosen = os.environ.get("MUJOCO_GL")
    for platform in [chosen] if chosen else ["egl", "osmesa", "glfw"]:
        os.environ["MUJOCO_GL"] = platform
        os.environ.pop("PYOPENGL_PLATFORM", None)
        with tempfile.TemporaryDirectory() as folder:  # where a failure leaves its log
            tried = subprocess.run([sys.executable, "-c", probe], capture_output=True, cwd=folder)
        if tried.returncode == 0:
            print(f"mujoco.Renderer draws with MUJOCO_GL={platform}", flush=True)
            return apart(run_mujoco, model, cameras, args)
    return None


def report(results: dict[str, Result], path: Path) -> None:
    peer = results.get("mujoco.Renderer")
    first_name, first = next(iter(results.items()))
    print(f"\n{'':16}{'a step':>12}{'a view':>14}{'frames/s':>12}{'speed-up':>12}")
    for name, result in results.items():
        rate = 1 / (result.view + result.step / len(result.views))
        times = f"{result.step * 1e6:9,.1f} us{result.view * 1e6:11,.0f} us"
        ratio = f"{peer.view / result.view:,.1f}x" if peer else "-"
        print(f"{name:16}{times}{rate:12,.0f}{ratio:>12}")
    if peer:
        print(f"A view is {peer.view / first.view:,.1f} times faster with {first_name}.")
    else:
        print("mujoco.Renderer cannot start OpenGL here, so there is nothing to compare with.")

    sheet = np.hstack([np.vstack(result.views) for result in results.values()])
    zoom = max(1, 400 // max(first.views[0].shape))
    Image.fromarray(sheet.repeat(zoom, 0).repeat(zoom, 1)).save(path)
    print(f"Saved {path}: a row for each camera; from the left, {', '.join(results)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--model", type=Path, default=TABLETOP, help="MJCF, URDF or MJB (default: a tabletop)")
    add("--size", type=int, nargs=2, default=(84, 84), metavar=("WIDTH", "HEIGHT"))
    add("--cameras", nargs="+", help="names or ids (default: the model's first two)")
    add("--substeps", type=int, default=4, help="physics steps in one step (default: 4)")
    add("--backend", nargs="+", choices=BACKENDS, help="(default: all that work)")
    add("--no-viewer", action="store_true", help="open no window, even if there is a display")
    add("--seconds", type=float, default=3, help="how long to time each renderer (default: 3)")
    add("--picture", type=Path, default=Path("render_speed.png"), help="where to save the views")
    args = parser.parse_args()
    if not 0 <= args.seconds <= 86_400:
        parser.error("--seconds must be between 0 and 86400")
    if args.picture.suffix.lower() != ".png" or not os.access(args.picture.parent, os.W_OK):
        parser.error("--picture must name a .png file in a folder that you can write to")

    try:
        model = mjsim.load_model_from_path(args.model)
        cameras = find_cameras(model, args.cameras)
        size = "x".join(map(str, args.size))
        print(f"{args.model.name}: {len(cameras)} camera(s) of {size}, {args.substeps} substeps")
        results = run_backends(model, cameras, args)
        if peer := run_mujoco_apart(model, cameras, args):
            results["mujoco.Renderer"] = peer
        report(results, args.picture)
        if not args.no_viewer:
            report_viewer(model, args)
    except (OSError, ValueError, RuntimeError, mjsim.MujocoException) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
