"""The scenes that pictures are judged on, each beside `mujoco.Renderer`'s."""

import os
import pickle
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import mujoco
import numpy as np
from PIL import Image, ImageDraw

import mjsim
import scenes
from mjsim.gl._cpu.backend import simd_targets
from scenes import robots
from scenes.features import FEATURES, QUIRKS, Feature
from scenes.reference import Array, Pictures, Reference, effect_error, geometry_agreement, psnr

SUITE = [*scenes.ALL, *(f"feature/{name}" for name in FEATURES)]
# The benchmark's views of robots that `SUITE` lacks. Their packages are installed at first use.
VIEWS = {
    f"view/{view}".replace(", ", "-"): view for view in robots.ROBOTS if view.scene not in SUITE
}
EFFECTS = {
    "shadows": int(mujoco.mjtRndFlag.mjRND_SHADOW),
    "reflections": int(mujoco.mjtRndFlag.mjRND_REFLECTION),
}
SIZES = (84, 224)
RECORDS = Path(__file__).with_name("psnr.txt")
_STEPS_APART = 40


class Subject(NamedTuple):
    sim: mjsim.MjSim
    camera: int
    markers: Sequence[Any] = ()
    states: Sequence[dict[str, Array]] = ()  # if its motion was recorded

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


def _recorded(view: robots.View) -> Subject:
    path = robots.record(view.scene)
    motion = pickle.loads(path.with_suffix(".pickle").read_bytes())
    sim = mjsim.MjSim(mujoco.MjModel.from_binary_path(str(path)))
    sim.render_context.vopt.geomgroup[motion.get("hidden_groups", [])] = 0
    camera = sim.model.camera(view.camera).id if view.camera else motion["camera"]
    return Subject(sim, camera, states=motion["states"])


def subject(name: str) -> Subject:
    """Loads one of `SUITE` or `VIEWS`, or a "quirk/" of `QUIRKS`."""
    if name in VIEWS:
        return _recorded(VIEWS[name])
    if feature := feature_of(name):
        return Subject(feature.sim(), 0, feature.markers)
    model, camera = scenes.load(name)
    return Subject(mjsim.MjSim(model), camera)


def poses(shown: Subject, frames: int) -> Iterator[int]:
    """A scene in which nothing can move has one pose."""
    if not shown.states:
        yield from scenes.motion(shown.sim, frames if shown.sim.model.nq else 1, _STEPS_APART)
        return
    for frame in range(frames):
        for field, value in shown.states[
            (2 * frame + 1) * len(shown.states) // (2 * frames)
        ].items():
            getattr(shown.sim.data, field)[:] = value
        yield frame


class Likeness(NamedTuple):
    psnr: float  # of the mean squared error over all the frames
    geometry: float  # in the worst frame


def likeness(model: mujoco.MjModel, pairs: Sequence[tuple[Pictures, Pictures]]) -> Likeness:
    """Each pair is ours, then the reference's."""
    ours, theirs = (np.stack([pair[side].rgb for pair in pairs]) for side in (0, 1))
    return Likeness(psnr(ours, theirs), min(geometry_agreement(model, *pair) for pair in pairs))


def _each_instruction_set(sim: mjsim.MjSim) -> dict[str, mjsim.MjRenderContextOffscreen]:
    contexts = {}
    for target in simd_targets():
        with mock.patch.dict(os.environ, MJSIM_SIMD=target):
            contexts[target] = mjsim.MjRenderContextOffscreen(sim)
        assert contexts[target].info["simd"] == target
    return contexts


def least_psnr(feature: Feature, reference: Reference, size: int) -> float:
    """On the worst of the host's instruction sets."""
    shown = Subject(feature.sim(), 0)
    theirs = shown.theirs(reference, size).rgb
    contexts = _each_instruction_set(shown.sim).values()
    return min(psnr(shown.ours(context, size).rgb, theirs) for context in contexts)


def measure(name: str, reference: Reference) -> dict[tuple[str, int], Likeness]:
    """A scene's likeness over two poses, for each of the host's instruction sets and `SIZES`."""
    shown = subject(name)
    contexts = _each_instruction_set(shown.sim)
    pairs = defaultdict(list)
    for _ in poses(shown, 2):
        for size in SIZES:
            theirs = shown.theirs(reference, size)
            for target, context in contexts.items():
                pairs[target, size].append((shown.ours(context, size), theirs))
    return {case: likeness(shown.sim.model, pairs[case]) for case in pairs}


def records() -> dict[str, dict[int, float]]:
    """The PSNR that each scene has reached at each size, on its worst instruction set."""
    _, *rows = (line.split() for line in RECORDS.read_text().splitlines())
    return {name: dict(zip(SIZES, map(float, values), strict=True)) for name, *values in rows}


def raise_records(measured: dict[str, dict[tuple[str, int], Likeness]]) -> None:
    """Adds new scenes, and keeps the higher PSNR of the others."""
    table = records()
    for name, cases in measured.items():
        row = table.setdefault(name, dict.fromkeys(SIZES, 0))
        for size in SIZES:
            row[size] = max(row[size], min(cases[target, size].psnr for target in simd_targets()))
    lines = [f"{'scene':36}" + "".join(f"{size:6}" for size in SIZES)]
    lines += [
        f"{name:36}" + "".join(f"{v:6.1f}" for v in table[name].values()) for name in sorted(table)
    ]
    RECORDS.write_text("\n".join(lines) + "\n")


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
