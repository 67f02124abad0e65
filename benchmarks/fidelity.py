"""Measures how close our pictures are to `mujoco.Renderer`'s, and writes a contact sheet."""

import argparse
import contextlib
import sys
from pathlib import Path

import numpy as np
import scenes
from scenes.fidelity import (
    EFFECTS,
    SUITE,
    VIEWS,
    Likeness,
    contact_sheet,
    effect,
    likeness,
    measure,
    poses,
    raise_records,
    subject,
)
from scenes.reference import Pictures, Reference, psnr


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


def _report_releases(options: argparse.Namespace) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its way to install them
    from scenes import releases

    exported = {name: releases.export(name) for name in options.scenes}
    print("| Release | Scenes | Installed | Depth and ids, worst | With `look` |")
    print("|---|--:|---|---|---|")
    for release in options.releases or releases.PINNED:
        theirs = releases.draw(release, "mujoco", exported)
        installed, asked = (
            np.array(list(part.values())).T for part in releases.measure(release, exported, theirs)
        )
        spans = [f"{row.min():.1f} / {np.median(row):.1f} dB" for row in (installed[0], asked[0])]
        print(f"| {release} | {len(theirs)} | {spans[0]} | {installed[1].min():.2%} | {spans[1]} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", choices=[*SUITE, *VIEWS], metavar="NAME")
    parser.add_argument("--record", action="store_true", help="raise the tests' PSNR records")
    parser.add_argument("--frames", type=int, default=4, help="poses of each scene")
    parser.add_argument("--sheet", default="contact_sheet.png", help="the picture to write")
    parser.add_argument(
        "--releases",
        nargs="*",
        metavar="X.Y.Z",
        help="install other MuJoCos, and compare with those",
    )
    options = parser.parse_args()
    options.scenes = options.scenes or [*SUITE, *(VIEWS if options.record else ())]
    if options.releases is not None:
        return _report_releases(options)
    with contextlib.closing(Reference()) as reference:
        if options.record:
            return raise_records({name: measure(name, reference) for name in options.scenes})
        _report_suite(reference, options)
        _report_effects(reference, options)


if __name__ == "__main__":
    main()
