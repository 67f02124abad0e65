"""What mjsim.compat costs over mjsim's own API, and how far its physics is from MuJoCo 2.1's.

Needs the `test` extra. Prints two tables; docs/performance.md has the second.
"""

import importlib.util
import json
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

import mjsim
from mjsim import compat

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/compat"))
import old_models

CAMERAS = {
    "inverted_pendulum": None,
    "half_cheetah": "track",
    "humanoid": "track",
    "fetch/pick_and_place": "external_camera_0",
}
ROUNDS = 41


def folder(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        sys.exit(f'{package} is missing. Run `pip install ".[test]"`.')
    return Path(spec.origin).parent


def compare(sims: list[Any], work: Callable[[Any], object], repeats: int) -> str:
    """Takes the processor time of `work` on each sim in turn, from a fresh state."""
    seconds: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for sim, taken in zip(sims, seconds, strict=True):
            sim.reset()
            sim.forward()
            start = time.thread_time()
            for _ in range(repeats):
                work(sim)
            taken.append((time.thread_time() - start) / repeats)
    own, old = (1e6 * statistics.median(taken) for taken in seconds)
    ratio = statistics.median(b / a for a, b in zip(*seconds, strict=True))
    return f"{own:.1f} | {old:.1f} | {ratio:.2f}"


def speed_row(name: str, path: Path) -> str:
    with tempfile.TemporaryDirectory() as upgraded:
        compat.upgrade_model(path, upgraded)
        own = mjsim.MjSim(mjsim.load_model_from_path(Path(upgraded, path.name)))
    old, camera = compat.MjSim(compat.load_model_from_path(path)), CAMERAS[name]
    # The two free cameras start in different places.
    view = compat.MjRenderContextOffscreen(old).cam
    for field in ("lookat", "distance", "azimuth", "elevation"):
        setattr(view, field, getattr(own.render_context.cam, field))
    step = compare([own, old], lambda sim: sim.step(), 300)
    render = compare([own, old], lambda sim: sim.render(84, 84, camera_name=camera), 30)
    return f"| {name} | {step} | {render} |"


def physics_row(name: str, path: Path, old: dict[str, Any]) -> str:
    def errors(masses: Any, qpos: Any) -> str:
        mass = np.abs(np.subtract(masses, old["body_mass"])) / np.maximum(old["body_mass"], 1e-12)
        return f"{mass.max():.0e} | {np.abs(np.subtract(qpos, old['qpos'])).max():.0e}"

    upgraded = old_models.measure(compat, compat.load_model_from_path(path))
    try:
        model = mjsim.load_model_from_path(path)
    except (ValueError, mjsim.MujocoException):
        plain = "refused | refused"
    else:
        data = mujoco.MjData(model)
        qpos = old_models.drive(model, data, lambda: mujoco.mj_step(model, data))
        plain = errors(model.body_mass, qpos)
    row = f"| {name} | {errors(upgraded['body_mass'], upgraded['qpos'])} | {plain} |"
    return row.replace("0e+00", "0").replace("e-0", "e-")


def main() -> None:
    warnings.simplefilter("ignore", mjsim.MujocoWarning)  # about the models that are not upgraded
    paths = old_models.client_models(folder("gym"), folder("gymnasium_robotics"))
    print(
        "| Model | Step, mjsim (µs) | compat | Ratio | 84x84 frame, mjsim (µs) | compat | Ratio |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in CAMERAS:
        print(speed_row(name, paths[name]), flush=True)
    results = json.loads(old_models.RESULTS.read_text())
    print("\n| Model | Mass, compat | `qpos`, compat | Mass, not upgraded | `qpos`, not upgraded |")
    print("|---|--:|--:|--:|--:|")
    for name, path in paths.items():
        print(physics_row(name, path, results[name]))
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in old_models.INEXACT.items():
            (path := Path(scratch, "small.xml")).write_text(text)
            print(physics_row(name, path, results[name]))


if __name__ == "__main__":
    main()
