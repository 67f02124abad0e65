"""The scenes that pictures are judged on, each beside `mujoco.Renderer`'s."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from PIL import Image, ImageDraw

import mjsim
import scenes
from scenes.features import FEATURES, QUIRKS, Feature
from scenes.reference import Array, Pictures, Reference, effect_error, geometry_agreement, psnr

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


def feature_of(name: str) -> Feature | None:
    family, short = name.split("/")
    return {"feature": FEATURES, "quirk": QUIRKS}.get(family, {}).get(short)


def subject(name: str) -> Subject:
    """Loads one of `SUITE`, or a "quirk/" of `QUIRKS`."""
    if feature := feature_of(name):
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
