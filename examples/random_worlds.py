"""An arm with a different object, texture and background in each simulation.

The arm sweeps over the table. A contact sheet of the worlds is saved, and a data set whose arrays
begin (world, step): `rgb`, `depth`, `points` in the world's frame, and the `actions` taken next.
Each world's `intrinsic`, `extrinsic` and its object's `mass` go with them.

    python examples/random_worlds.py --worlds 16 --steps 25
"""

from __future__ import annotations

import argparse
import collections
import colorsys
import math
import os
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tqdm import trange

import mjsim

Array = NDArray[Any]
SIDE, SHEET_SIDE, POINTS = 128, 256, 1024
MAX_FRAMES = 10_000  # which take 1.3 GB
# Outlines to turn about the vertical: radii and heights in cm, from the bottom up.
OUTLINES = [
    ([3.3, 3.3], [0, 9]),  # a can
    ([3.2, 3.2, 1.1, 1.1], [0, 7, 10, 13]),  # a bottle
    ([4.5, 0.3], [0, 10]),  # a cone
    ([2.5, 4.5, 4, 1.8, 2.8], [0, 3, 6, 9, 11]),  # a vase
    ([4, 4, 1.5, 1.5, 4, 4], [0, 1.5, 2.5, 6, 7, 8.5]),  # a spool
]


def turn_on_lathe(radii: Array, heights: Array, sides: int) -> tuple[Array, Array]:
    """Returns the vertices and faces of a closed mesh."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    rings = [
        np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(sides, height)])
        for radius, height in zip(radii, heights)
    ]
    here = np.arange(len(rings) * sides).reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    faces = [
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (here[0, 0], here[0, 2:], here[0, 1:-1]),  # the bottom
        (here[-1, 0], here[-1, 1:-1], here[-1, 2:]),  # the top
    ]
    corners = [np.stack(np.broadcast_arrays(*face), axis=-1).reshape(-1, 3) for face in faces]
    return np.vstack(rings), np.vstack(corners)


def make_world(index: int, rng: np.random.Generator) -> mujoco.MjModel:
    """Compiles the tabletop with an object of its own for the gem. Its mass follows the mesh."""
    spec = mujoco.MjSpec.from_file(str(Path(mjsim.__file__).parent / "models/tabletop.xml"))
    outline = OUTLINES[index % len(OUTLINES)]
    radii, heights = (np.array(cm) * rng.uniform(1.1, 1.4) / 100 for cm in outline)
    vertices, faces = turn_on_lathe(radii, heights, rng.choice([4, 6, 24]))
    spec.add_mesh(name="object", uservert=vertices.ravel(), userface=faces.ravel())
    geom = spec.geom("gem")
    geom.meshname, geom.density = "object", 300
    geom.rgba = [*colorsys.hsv_to_rgb(rng.random(), 0.9, 1), 1]
    spec.body("gem").pos = [rng.uniform(0.2, 0.24), 0.1, 0.4]
    spec.camera("front").pos = np.array([0.72, -0.43, 0.84]) + rng.normal(0, 0.015, 3)
    spec.site("goal").rgba[3] = 0
    spec.geom("floor").rgba[3] = 0  # so that the background shows all around the table
    return spec.compile()


def stripes(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Returns a texture of wavy bands in two colours."""
    y, x = np.mgrid[: shape[0], : shape[1]] * 2 * np.pi / shape[1]
    across, down, ripple = rng.integers(1, 7, 3)
    mix = 0.5 + 0.5 * np.tanh(3 * np.sin(across * x + down * y + np.sin(ripple * y)))
    dark, light = rng.uniform(70, 150, 3), rng.uniform(140, 220, 3)
    return (dark + mix[..., None] * (light - dark)).astype(np.uint8)


def backgrounds(blotches: list[Image.Image], side: int) -> Array:
    return np.array([image.resize((side, side), Image.Resampling.BICUBIC) for image in blotches])


def sample_points(points: Array, rng: np.random.Generator) -> Array:
    """Draws POINTS from each world's picture of points, which is NaN on the background."""
    return np.array([rng.choice(own[np.isfinite(own[..., 0])], POINTS) for own in points])


def save_sheet(pictures: Array, path: Path) -> None:
    columns = math.ceil(math.sqrt(len(pictures)))
    sheet = Image.new("RGB", (columns * SHEET_SIDE, -(-len(pictures) // columns) * SHEET_SIDE))
    for i, picture in enumerate(pictures):
        sheet.paste(Image.fromarray(picture), (i % columns * SHEET_SIDE, i // columns * SHEET_SIDE))
    sheet.save(path)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--worlds", type=int, default=16, help="1 to 256 (default: 16)")
    parser.add_argument("--steps", type=int, default=25, help="of 0.08 s each (default: 25)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, default=Path(), help="where both files go")
    args = parser.parse_args()
    if not 1 <= args.worlds <= 256 or args.seed < 0:
        parser.error("--worlds must be between 1 and 256, and --seed must not be negative")
    if not 1 <= args.steps <= MAX_FRAMES // args.worlds:
        parser.error(f"--steps must be between 1 and {MAX_FRAMES // args.worlds} for these worlds")
    if not (args.folder.is_dir() and os.access(args.folder, os.W_OK)):
        parser.error("--folder must name a folder that you can write to")
    return args


def main() -> None:
    args = parse_arguments()
    rng, count = np.random.default_rng(args.seed), args.worlds

    batch = mjsim.MjSimBatch([make_world(i, rng) for i in range(count)], count, nsubsteps=40)
    shape = batch.model.tex("speckle").data.shape  # the table's
    batch.set_texture("speckle", [stripes(shape, rng) for _ in range(count)])
    blotches = [Image.fromarray(rng.integers(50, 220, (5, 5, 3), np.uint8)) for _ in range(count)]
    behind = backgrounds(blotches, SIDE)
    camera = batch.camera_matrices(SIDE, SIDE, camera_name="front")

    sheet, data = args.folder / "random_worlds.png", args.folder / "random_worlds.npz"
    large = backgrounds(blotches, SHEET_SIDE)
    save_sheet(batch.render(SHEET_SIDE, SHEET_SIDE, camera_name="front", background=large), sheet)

    steps = collections.defaultdict(list)
    for step in trange(args.steps, desc="Recording", unit="step"):
        rgb, depth = batch.render(SIDE, SIDE, camera_name="front", depth=True, background=behind)
        points = sample_points(mjsim.depth_to_points(depth, camera), rng)
        # Lower the hand beside the object, then turn into it.
        actions = rng.normal(0, 0.01, (count, batch.model.nu))
        actions[:, 0] += np.interp(step / args.steps, [0.3, 1], [-0.2, 0.5])
        actions[:, 1] += np.interp(step / args.steps, [0, 0.3], [0, 0.4])
        batch.step(actions)
        for key, value in {
            "rgb": rgb,
            "depth": depth,
            "points": points,
            "actions": actions,
        }.items():
            steps[key].append(value)

    arrays: dict[str, Any] = {key: np.stack(values, axis=1) for key, values in steps.items()}
    np.savez_compressed(
        data,
        **arrays,
        intrinsic=camera.intrinsic,
        extrinsic=camera.extrinsic,
        mass=[model.body("gem").mass[0] for model in batch.models],
    )
    batch.close()
    print(f"Saved {sheet}, and {count * args.steps:,} frames in {data}")


if __name__ == "__main__":
    main()
