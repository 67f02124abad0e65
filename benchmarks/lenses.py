"""What a distorted lens and a fisheye cost beside a pinhole, and how close they are to OpenGL."""

import argparse
import contextlib
import dataclasses
import statistics
import time

import numpy as np
from robot_painters import load, restore
from scenes import robots
from scenes.lenses import STAGES, fisheye, likeness
from scenes.reference import Reference
from scenes.robots import View

import mjsim

GROUPS = {
    "Primitives": robots.PRIMITIVES,
    "Robots, fixed cameras": [
        *(View("robot/fetch"), View("robot/kitchen"), View("aloha", "top")),
        *(View("lift", "agentview"), View("metaworld", "corner2")),
    ],
    "Robots, wrist cameras": [
        *(View("aloha", "left_wrist"), View("lift", "robot0_eye_in_hand")),
        View("metaworld", "gripperPOV"),
    ],
}
SIZES = {84: (84, 84), 224: (224, 224), 640: (640, 480)}
BARREL = mjsim.Lens(distortion=(-0.28, 0.07, 2e-4, 2e-5))  # a usual wide-angle calibration
COLUMNS = "Distorted", "Fisheye", "Fisheye, beside the scene's own pinhole"
STATES = 12


def lenses(width: int, height: int) -> list[mjsim.Lens]:
    """The fisheye has 180 degrees from left to right, and the last pinhole its focal length."""
    wide = fisheye(180, width, height)
    return [mjsim.Lens(), BARREL, wide, dataclasses.replace(wide, projection="perspective")]


def seconds(view: View, size: tuple[int, int], rounds: int, depth: bool) -> np.ndarray:
    """Each lens's mean processor time for a frame. They take turns."""
    model, motion, option = load(robots.record(view.scene))
    camera = model.camera(view.camera).id if view.camera else motion["camera"]
    sim, states = mjsim.MjSim(model), motion["states"][: STATES + 2]
    sim.render(1, 1)  # keeps the prepared assets alive
    best = np.full((4, len(states)), np.inf)
    for _ in range(rounds):
        for lens, times in zip(lenses(*size), best, strict=True):
            # A used context would still have the last round's frames of a moving camera.
            with mjsim.MjRenderContextOffscreen(sim, lenses={camera: lens}) as context:
                context.vopt.geomgroup[:] = option.geomgroup
                for index, state in enumerate(states):
                    restore(sim.data, state)
                    start = time.thread_time()
                    context.render(*size, camera_id=camera, depth=depth)
                    times[index] = min(times[index], time.thread_time() - start)
    return best[:, 2:].mean(axis=1)  # the first frames build tables and fill caches


def print_likeness() -> None:
    print("| Size | Shadows | Pinhole | Distorted | Fisheye |\n|---|---|--:|--:|--:|")
    with contextlib.closing(Reference()) as reference:
        for size, fill in (((256, 192), True), ((120, 90), True), ((120, 90), False)):
            cells = []
            for lens in lenses(*size)[:3]:
                scores = [likeness(reference, stage, lens, size, fill) for stage in STAGES]
                cells.append(f"{min(scores):.1f} to {max(scores):.1f}")
            shadows = "Grey" if fill else "Black"
            print(f"| {size[0]}x{size[1]} | {shadows} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--widths", nargs="+", type=int, choices=SIZES, default=list(SIZES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--depth", action="store_true", help="draw depth beside colour")
    parser.add_argument("--each", action="store_true", help="print a row for each view too")
    parser.add_argument("--likeness", action="store_true", help="measure PSNR instead of time")
    options = parser.parse_args()
    if options.likeness:
        return print_likeness()
    print(f"| Scenes | Size | {' | '.join(COLUMNS)} |\n|---|---|--:|--:|--:|")
    for group, views in GROUPS.items():
        ratios: dict[str, list[list[float]]] = {}
        for view in views:
            for size in map(SIZES.__getitem__, options.widths):
                own, barrel, fish, wide = seconds(view, size, options.rounds, options.depth)
                label, row = "{}x{}".format(*size), [barrel / own, fish / wide, fish / own]
                ratios.setdefault(label, []).append(row)
                if options.each:
                    cells = " | ".join(f"{ratio:.2f}" for ratio in row)
                    print(f"| {view}, {1e3 * own:.3f} ms | {label} | {cells} |", flush=True)
        for label, rows in ratios.items():
            cells = " | ".join(
                f"{statistics.geometric_mean(column):.2f} / {max(column):.2f}"
                for column in zip(*rows, strict=True)
            )
            print(f"| {group} | {label} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
