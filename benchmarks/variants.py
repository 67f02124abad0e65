"""What variants cost beside plain batches, and what a sky for each simulation costs."""

import functools
import time
from collections.abc import Callable
from pathlib import Path

import mujoco
import numpy as np
from memory import resident_bytes

import mjsim

TABLETOP = Path(mjsim.__file__).parent / "models/tabletop.xml"
VARIANTS, SUBSTEPS, STEPS, ROUNDS = 8, 4, 2, 18


def paint(spec: mujoco.MjSpec, material: str, side: int, seed: int) -> None:
    texture = spec.add_texture(
        name=material, type=mujoco.mjtTexture.mjTEXTURE_2D, width=side, height=side, nchannel=3
    )
    texture.data = np.random.default_rng(seed).bytes(3 * side * side)
    spec.material(material).textures[1] = material


def variant(index: int) -> mujoco.MjModel:
    """The tabletop with a pebble of 100 to 800 vertices for its gem, and a table of its own."""
    spec = mujoco.MjSpec.from_file(str(TABLETOP))
    rng = np.random.default_rng(index)
    points = rng.normal(size=(100 * (index + 1), 3))
    points *= rng.uniform(0.6, 1, 3) / np.linalg.norm(points, axis=1, keepdims=True)
    spec.mesh("gem").uservert = points.ravel()
    paint(spec, "cork", 128 + 32 * index, index)
    return spec.compile()


def compare_speeds(models: list[mujoco.MjModel], count: int, threads: int) -> None:
    batches = [mjsim.MjSimBatch(given, count, SUBSTEPS, threads) for given in (models, *models)]
    low, high = models[0].actuator_ctrlrange.T
    actions = np.random.default_rng(0).uniform(low, high, (STEPS, count, len(low)))

    def step(batch: mjsim.MjSimBatch) -> None:
        for rows in actions:
            batch.step(rows)

    def draw(batch: mjsim.MjSimBatch) -> None:
        batch.render(84, 84, camera_name="front")

    # The scene moves, so ratios are taken within a round. Each batch gets its turn to go first.
    clock = time.process_time if threads == 1 else time.perf_counter
    seconds = np.empty((ROUNDS, 2, len(batches)))
    for turn, times in enumerate(seconds):
        for row, work in zip(times, (step, draw), strict=True):
            for index in np.roll(range(len(batches)), turn):
                start = clock()
                work(batches[index])
                row[index] = clock() - start
    for index, plain in enumerate(batches[1:]):
        if not np.array_equal(batches[0].state[index::VARIANTS], plain.state[index::VARIANTS]):
            raise RuntimeError("The batches did not end in the same states.")
    mixed, plain = seconds[..., 0], seconds[..., 1:].mean(axis=-1)
    steps, frames = np.median(mixed / plain, axis=0)
    print(f"| {count} | {threads} | {steps:.2f} | {frames:.2f} |")


def added_megabytes(work: Callable[[], object]) -> float:
    before = resident_bytes()
    kept = work()
    added = resident_bytes() - before
    del kept
    return added / 1e6


def used(models: list[mujoco.MjModel], count: int) -> mjsim.MjSimBatch:
    batch = mjsim.MjSimBatch(models, count, threads=1)
    batch.step()
    batch.render(16, 16, camera_name="front")
    return batch


def vary_skies() -> None:
    spec = mujoco.MjSpec.from_file(str(TABLETOP))
    paint(spec, "floor", 2048, 0)
    paint(spec, "cork", 1200, 1)
    model = spec.compile()
    skies = np.random.default_rng(0).integers(0, 256, (32, *model.tex(0).data.shape), np.uint8)

    def by_set_texture(batch: mjsim.MjSimBatch) -> None:
        batch.set_texture(0, skies)
        batch.render(84, 84)

    def by_expand(batch: mjsim.MjSimBatch) -> None:
        batch.expand("tex_data")[:, : skies[0].size] = skies.reshape(len(skies), -1)
        batch.render_context.upload_texture(0)
        batch.render(84, 84)

    print(
        f"\n32 skies of {skies[0].size / 1e6:.1f} MB, in {model.ntexdata / 1e6:.1f} MB of textures"
    )
    for way in (by_set_texture, by_expand):
        with mjsim.MjSimBatch(model, len(skies), threads=1) as batch:
            batch.render(84, 84)
            print(f"{way.__name__}: {added_megabytes(functools.partial(way, batch)):.1f} MB")


def main() -> None:
    models = [variant(index) for index in range(VARIANTS)]
    print(f"The time of {VARIANTS} variants over the mean of {VARIANTS} plain batches")
    print("| Simulations | Threads | Steps | Frames |\n|--:|--:|--:|--:|")
    for count, threads in ((64, 1), (256, 1), (256, 2)):
        compare_speeds(models, count, threads)

    print("\nMegabytes beyond the models\n| Variants | 64 simulations | 4,096 |\n|--:|--:|--:|")
    for number in (1, VARIANTS):
        sizes = [added_megabytes(functools.partial(used, models[:number], n)) for n in (64, 4096)]
        print(f"| {number} | {sizes[0]:.1f} | {sizes[1]:.1f} |")
    vary_skies()


if __name__ == "__main__":
    main()
