"""Times stepping and drawing, as an agent that learns from cameras does, beside mujoco.Renderer.

    python examples/render_speed.py --model arm.xml --size 84 84 --cameras front wrist
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import mjsim

TABLETOP = Path(mjsim.__file__).parent / "models/tabletop.xml"
PICTURE_STEP = 20

Views = list[NDArray[np.uint8]]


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


def run(
    label: str,
    model: mujoco.MjModel,
    step: Callable[[Any], None],
    draw: Callable[[], Views],
    seconds: float,
) -> Result:
    """Steps under the same random controls for every renderer, and draws after each step."""
    random = np.random.default_rng(0)
    low, high = np.where(model.actuator_ctrllimited, model.actuator_ctrlrange.T, [[-1], [1]])
    views = draw()  # the first frame prepares textures and meshes
    stepping = drawing = reported = 0.0
    steps = 0
    while steps <= PICTURE_STEP or stepping + drawing < seconds:
        if steps % 25 == 0:
            action = random.uniform(low, high)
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


def run_mjsim(model: mujoco.MjModel, cameras: list[int], args: argparse.Namespace) -> Result:
    width, height = args.size
    with mjsim.MjSim(model, nsubsteps=args.substeps, backend=args.backend) as sim:
        print(f"mjsim draws on {sim.render_context.info['device']}")

        def draw() -> Views:
            return [sim.render(width, height, camera_id=camera) for camera in cameras]

        return run("mjsim", model, sim.step, draw, args.seconds)


def run_mujoco(model: mujoco.MjModel, cameras: list[int], args: argparse.Namespace) -> Result:
    width, height = args.size
    model.vis.global_.offwidth, model.vis.global_.offheight = width, height
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)

    def step(action: NDArray[np.float64]) -> None:
        data.ctrl[:] = action
        mujoco.mj_step(model, data, args.substeps)
        # The poses are one substep old until this.
        mujoco.mj_fwdKinematics(model, data)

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
    """MUJOCO_GL acts at import and a bad choice can abort, so each is tried in a new process."""
    probe = "import mujoco as m; m.Renderer(m.MjModel.from_xml_string('<mujoco/>')).close()"
    chosen = os.environ.get("MUJOCO_GL")
    for platform in [chosen] if chosen else ["egl", "osmesa", "glfw"]:
        os.environ["MUJOCO_GL"] = platform
        os.environ.pop("PYOPENGL_PLATFORM", None)
        with tempfile.TemporaryDirectory() as folder:  # where a failure leaves its log
            tried = subprocess.run([sys.executable, "-c", probe], capture_output=True, cwd=folder)
        if tried.returncode == 0:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                return pool.submit(run_mujoco, model, cameras, args).result()
    return None


def report(results: dict[str, Result], path: Path) -> None:
    print(f"\n{'':16}{'a step':>12}{'a view':>14}{'frames/s':>12}")
    for name, result in results.items():
        rate = 1 / (result.view + result.step / len(result.views))
        print(f"{name:16}{result.step * 1e6:9,.1f} us{result.view * 1e6:11,.0f} us{rate:12,.0f}")
    if peer := results.get("mujoco.Renderer"):
        print(f"A view is {peer.view / results['mjsim'].view:,.1f} times faster with mjsim.")
    else:
        print("mujoco.Renderer cannot start OpenGL here, so there is nothing to compare with.")

    sheet = np.hstack([np.vstack(result.views) for result in results.values()])
    zoom = max(1, 400 // max(results["mjsim"].views[0].shape))
    Image.fromarray(sheet.repeat(zoom, 0).repeat(zoom, 1)).save(path)
    print(f"Saved {path}: a row for each camera; from the left, {' and '.join(results)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--model", type=Path, default=TABLETOP, help="MJCF, URDF or MJB (default: a tabletop)")
    add("--size", type=int, nargs=2, default=(84, 84), metavar=("WIDTH", "HEIGHT"))
    add("--cameras", nargs="+", help="names or ids (default: the model's first two)")
    add("--substeps", type=int, default=4, help="physics steps in one step (default: 4)")
    add("--backend", default="cpu", help="cpu (default), gpu, egl, osmesa or glfw")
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
        results = {"mjsim": run_mjsim(model, cameras, args)}
        if peer := run_mujoco_apart(model, cameras, args):
            results["mujoco.Renderer"] = peer
        report(results, args.picture)
    except (OSError, ValueError, RuntimeError, mjsim.MujocoException) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
