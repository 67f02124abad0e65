"""Measures how close our pictures are to `mujoco.Renderer`'s, and writes a contact sheet."""

import argparse
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
import scenes
from features import FEATURES
from PIL import Image, ImageDraw
from reference import Array, Pictures, Reference, effect_error, geometry_agreement, psnr

import mjsim

SUITE = [*scenes.ALL, *(f"feature/{name}" for name in FEATURES)]
EFFECTS = {
    "shadows": int(mujoco.mjtRndFlag.mjRND_SHADOW),
    "reflections": int(mujoco.mjtRndFlag.mjRND_REFLECTION),
}
_STEPS_APART = 40


class Subject(NamedTuple):
    sim: mjsim.MjSim
    camera: int
    markers: Sequence[Any] = ()

    def ours(self, context: mjsim.MjRenderContextOffscreen, size: int) -> Pictures:
        context._apply_settings(self.sim.render_context._settings())
        for shape, extents, pos, mat, rgba in self.markers:
            context.add_marker(type=shape, size=extents, pos=pos, mat=mat, rgba=rgba)
        return Pictures(
            *context.render(size, size, camera_id=self.camera, depth=True, segmentation=True)
        )

    def theirs(self, reference: Reference, size: int) -> Pictures:
        return reference.render(self.sim, size, size, self.camera, self.markers)


def subject(name: str) -> Subject:
    """Loads one of `SUITE`."""
    if name.startswith("feature/"):
        feature = FEATURES[name.removeprefix("feature/")]
        return Subject(feature.sim(), 0, feature.markers)
    model, camera = scenes.load(name)
    return Subject(mjsim.MjSim(model), camera)


def poses(shown: Subject, frames: int) -> Iterator[int]:
    """A scene in which nothing can move has one pose."""
    return scenes.motion(shown.sim, frames if shown.sim.model.nq else 1, _STEPS_APART)


class Likeness(NamedTuple):
    psnr: float  # of the mean squared error over all the frames
    geometry: float  # in the worst frame


def likeness(model: mujoco.MjModel, pairs: Sequence[tuple[Pictures, Pictures]]) -> Likeness:
    """Each pair is ours, then the reference's."""
    ours, theirs = (np.stack([pair[side].rgb for pair in pairs]) for side in (0, 1))
    return Likeness(psnr(ours, theirs), min(geometry_agreement(model, *pair) for pair in pairs))


def effect(shown: Subject, reference: Reference, flag: int, size: int, frames: int) -> float:
    """Our error on the pixels that an effect changes, as a share of that change; NaN if none."""
    context = shown.sim.render_context
    pictures = []
    for _ in poses(shown, frames):
        ours, theirs = shown.ours(context, size), shown.theirs(reference, size)
        context.flags[flag] = False
        pictures.append([ours.rgb, theirs.rgb, shown.theirs(reference, size).rgb])
        context.flags[flag] = True
    return effect_error(*np.array(pictures).swapaxes(0, 1))


def contact_sheet(cells: dict[str, tuple[Array, Array]], columns: int, side: int) -> Image.Image:
    """Each cell shows the reference, ours, and four times their difference."""
    width, height = 3 * side + 8, side + 18
    sheet = Image.new("RGB", (columns * width, -(-len(cells) // columns) * height), "white")
    for index, (title, (theirs, ours)) in enumerate(cells.items()):
        difference = np.minimum(4 * np.abs(theirs.astype(int) - ours), 255).astype(np.uint8)
        strip = Image.fromarray(np.hstack([theirs, ours, difference])).resize((3 * side, side))
        x, y = index % columns * width + 4, index // columns * height
        sheet.paste(strip, (x, y + 16))
        ImageDraw.Draw(sheet).text((x, y + 3), title, fill="black")
    return sheet


def _report_suite(reference: Reference, options: argparse.Namespace) -> None:
    sizes = (84, 224, 256)
    results: dict[str, list[Likeness]] = {}
    cells = {}
    for name in options.scenes:
        shown = subject(name)
        pairs: dict[int, list[tuple[Pictures, Pictures]]] = {size: [] for size in sizes}
        for _ in poses(shown, options.frames):
            for size in sizes:
                ours = shown.ours(shown.sim.render_context, size)
                pairs[size].append((ours, shown.theirs(reference, size)))
        results[name] = [likeness(shown.sim.model, pairs[size]) for size in sizes]
        ours, theirs = pairs[224][-1]
        cells[f"{name}  {psnr(ours.rgb, theirs.rgb):.0f} dB"] = theirs.rgb, ours.rgb
        print(f"{name:32}", *(f"{r.psnr:5.1f} dB {r.geometry:.2%} " for r in results[name]))
    contact_sheet(cells, columns=5, side=112).save(options.sheet)

    print("\n| Scenes | 84x84 | 224x224 | 256x256 | Depth and ids, worst |\n|---|---|---|---|---|")
    groups = {"Primitives": scenes.PRIMITIVES, "Robots": scenes.ROBOTS, "All": SUITE}
    for title, names in groups.items():
        if rows := [results[name] for name in names if name in results]:
            decibels, geometry = np.array(rows).transpose(2, 0, 1)
            spans = (f"{column.min():.1f} / {np.median(column):.1f} dB" for column in decibels.T)
            print(f"| {title} ({len(rows)}) | {' | '.join(spans)} | {geometry.min():.2%} |")


def _report_effects(reference: Reference, options: argparse.Namespace) -> None:
    print("\n| Effect | Error as a share of the change, worst / median |\n|---|---|")
    for title, flag in EFFECTS.items():
        errors = [
            effect(subject(name), reference, flag, size, options.frames)
            for name in scenes.PRIMITIVES
            for size in (84, 256)
        ]
        print(f"| {title} | {np.nanmax(errors):.2f} / {np.nanmedian(errors):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", choices=SUITE, default=SUITE, metavar="NAME")
    parser.add_argument("--frames", type=int, default=4, help="poses of each scene")
    parser.add_argument("--sheet", default="contact_sheet.png", help="the picture to write")
    options = parser.parse_args()
    with contextlib.closing(Reference()) as reference:
        _report_suite(reference, options)
        _report_effects(reference, options)


if __name__ == "__main__":
    main()
