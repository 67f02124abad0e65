"""One run of `mjsim replay`, from the checks of its arguments to the finished file."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco

import mjsim
from mjsim._core.looks import check_look
from mjsim._replay import progress
from mjsim._replay.assets import Assets
from mjsim._replay.cameras import Cameras
from mjsim._replay.drawing import Drawing
from mjsim._replay.layout import Layout
from mjsim._replay.output import Block, Output
from mjsim._replay.prefetch import Prefetcher
from mjsim._replay.preview import Preview, draft_of
from mjsim._replay.source import Demo, Source, open_input
from mjsim._replay.storage import JournaledFile, companions
from mjsim.gl._states import count_threads
from mjsim.gl._video.images import destination

_PIXEL_BYTES = {"rgb": 3, "depth": 4, "segmentation": 4}
# A worker needs the GIL between two states, and by default would wait 5 ms for it.
_SWITCH_INTERVAL = 1e-4


def _target(name: str) -> Path:
    return destination(os.path.realpath(name))


def _check_targets(source: Path, output: Path, video: Path | None, overwrite: bool) -> None:
    written = [output, *companions(output), *([video, draft_of(video)] if video else [])]
    if len(set(written)) < len(written):
        raise ValueError("The video and the output need different names.")
    for path in filter(Path.exists, written):
        if path.samefile(source):
            raise ValueError(f"{path} is the input, which is never written. Name another file.")
        if not path.is_file():
            raise ValueError(f"{path} is not a regular file. Name another.")
        if path in (output, video) and not overwrite:
            raise FileExistsError(f"{path} exists. Name another file, or add --overwrite.")


def _settings(
    options: argparse.Namespace, layout: Layout, cameras: Cameras, assets: Assets
) -> dict[str, Any]:
    """All that the output depends on but the input, in JSON's types."""
    new = {
        name: [each.body, each.attributes, repr(each.lens)] for name, each in cameras.new.items()
    }
    settings = {
        "mjsim version": mjsim.__version__,
        "MuJoCo version": mujoco.__version__,
        "--cameras": [cameras.names, new],
        "--size": [layout.width, layout.height],
        "--look": check_look(options.look),
        "--assets": assets.rules,
        "--offset": layout.offset,
        "--geom-groups": options.geom_groups,
        "--depth": options.depth,
        "--segmentation": options.segmentation,
        "--exclude-next-obs": len(layout.groups) == 1,
        "--compress": layout.compress,
    }
    return json.loads(json.dumps(settings))


def _attributes(
    source: Source, layout: Layout, cameras: Cameras, demos: list[Demo], settings: dict[str, Any]
) -> dict[str, Any]:
    """Returns the attributes that `data` gains."""
    old, added = source.data.attrs, {}
    record = {"settings": settings}
    if layout.environment and not (layout.is_libero and "env_args" in old):
        own = [name for name in cameras.names if name not in cameras.new]
        environment = layout.environment_with(own, source.data[source.names[0]])
        added["env_args"] = json.dumps(environment, indent=4)
        record["input_env_args"] = layout.environment
    added["mjsim_replay"] = json.dumps(record, indent=4)
    return added if "total" in old else {**added, "total": sum(demo.rows for demo in demos)}


def _announce(layout: Layout, output: Path, left: list[Demo], total: int) -> None:
    if len(left) < total:
        progress.say(f"Going on after {total - len(left)} of {total} demonstrations.")
    if layout.replaced:
        progress.say(f"The output has new data for: {', '.join(layout.replaced)}.")
    if layout.offset:
        progress.say("Image t shows state t + 1. To show state t, pass --offset 0.")
    if layout.environment.get("env_name") == "Wipe":
        progress.say("warning: A state does not say what has been wiped, so all the dirt stays.")
    frames = sum(demo.rows for demo in left) * len(layout.cameras) * len(layout.groups)
    needed = (
        frames * layout.width * layout.height * sum(map(_PIXEL_BYTES.__getitem__, layout.planes))
    )
    if not layout.compress and needed > (free := shutil.disk_usage(output.parent).free):
        progress.say(
            f"warning: The images take {needed / 1e6:,.0f} MB, and {output.parent} has "
            f"{free / 1e6:,.0f} MB free. --compress and --exclude-next-obs save room."
        )


def _blocks(
    demos: list[Demo], source: Source, models: Prefetcher, drawing: Drawing
) -> Iterator[Block]:
    if demos:
        models.request(demos[0].name)
    for index, demo in enumerate(demos):
        model = models.take()
        if index + 1 < len(demos):
            models.request(demos[index + 1].name)
        yield from drawing.blocks(demo, model, source.states(demo.name))


def replay(options: argparse.Namespace) -> None:
    path = Path(options.input)
    workers = count_threads(options.workers, "--workers")
    check_look(options.look)
    assets, cameras = Assets(options.assets, path.absolute().parent), Cameras(options.cameras)
    with contextlib.ExitStack() as stack:
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_INTERVAL)
        source = Source(stack.enter_context(open_input(path)), assets, cameras)
        target, video = _target(options.output), _target(options.video) if options.video else None
        _check_targets(path, target, video, options.overwrite)
        source.check(source.names[:1])
        layout = Layout(source, cameras.names, options)
        preview = Preview(video, source, layout) if video else None
        models = stack.enter_context(contextlib.closing(Prefetcher(source)))
        models.request(source.names[0])  # which compiles while the others are checked
        demos = source.check(source.names)
        models.take()
        settings, stamp = _settings(options, layout, cameras, assets), path.stat()
        attributes = _attributes(source, layout, cameras, demos, settings)

        job = {"input": [stamp.st_size, stamp.st_mtime_ns], **settings}
        output = Output(JournaledFile(target, job, options.overwrite), source, layout, attributes)
        stack.callback(output.close)
        done = output.open()
        left = [demo for demo in demos if demo.name not in done]
        _announce(layout, target, left, len(demos))

        settings = {"look": options.look, "lenses": cameras.lenses}
        drawing = Drawing(layout, workers, options.geom_groups, **settings)
        total = sum(demo.rows for demo in demos)
        drawn = total - sum(demo.rows for demo in left)
        with progress.bar("Drawing", total, "states", initial=drawn) as bar:
            for block in _blocks(left, source, models, drawing):
                output.add(block)
                count = len(next(iter(block.frames.values())).values)
                bar.update(min(count, block.demo.rows - block.start))
        with preview.written(output, demos) if preview else contextlib.nullcontext():
            output.finish()
    print(
        f"Wrote {options.output}: {len(demos)} demonstration(s), {total:,} states, "
        f"{models.compiles} model(s) compiled."
    )
    print(f"New in {' and '.join(layout.groups)}: {', '.join(layout.keys)}")
