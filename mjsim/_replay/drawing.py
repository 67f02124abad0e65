"""Draws a demonstration on all the workers, in blocks of bounded size."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim._replay import matrices, visibility
from mjsim._replay.layout import Layout
from mjsim._replay.output import Block, Frames
from mjsim._replay.source import Demo
from mjsim.gl._states import PLANES, StateRenderer, new_plane, share

_BLOCK_BYTES = 16 << 20  # of images, unless that leaves workers idle
_MAX_BLOCK_BYTES = 512 << 20
_GZIP_LEVEL = 4  # h5py's default


class Drawing:
    """`groups` are those of the geoms that the user asks for, and `settings` a context's."""

    def __init__(
        self, layout: Layout, workers: int, groups: list[int] | None, **settings: Any
    ) -> None:
        self._layout, self._workers, self._groups, self._settings = (
            layout,
            workers,
            groups,
            settings,
        )
        self._renderer: StateRenderer | None = None

    def blocks(self, demo: Demo, model: mujoco.MjModel, states: NDArray[Any]) -> Iterator[Block]:
        # The last renderer holds the prepared assets until the next one has found them.
        last = renderer = self._renderer
        if renderer is None or renderer.model is not model:
            keywords = self._layout.environment.get("env_kwargs", {})
            vopt = visibility.options_for(model, keywords, self._groups)
            self._renderer = renderer = StateRenderer(model, self._workers, vopt, **self._settings)
            self._burners = visibility.find_burners(model)
        yield from self._blocks_of(demo, states[:, 1 : 1 + model.nq], renderer)
        del last

    def _blocks_of(
        self, demo: Demo, qpos: NDArray[np.float64], renderer: StateRenderer
    ) -> Iterator[Block]:
        layout = self._layout
        # next_obs is obs one row on. Past the last state, that state stands for the next.
        rows = np.arange(demo.rows + len(layout.groups) - 1)
        shown = qpos.take(rows + layout.offset, 0, mode="clip")
        # LIBERO switches a burner after the step's images, so with any offset it follows the row.
        lit = visibility.lit(self._burners, qpos.take(rows, 0, mode="clip"))
        size = layout.width, layout.height
        info = matrices.camera_info(renderer.first, layout.cameras, *size, shown[0])
        row_bytes = len(layout.cameras) * layout.width * layout.height * 4 * len(layout.planes)
        step = max(_BLOCK_BYTES // row_bytes, min(self._workers, _MAX_BLOCK_BYTES // row_bytes), 1)
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            frames = self._draw(renderer, shown[part], lit[part], info)
            yield Block(demo, start, frames, info, is_last=part.stop >= len(rows))

    def _draw(
        self,
        renderer: StateRenderer,
        qpos: NDArray[np.float64],
        lit: NDArray[np.bool_],
        info: dict[str, Any],
    ) -> dict[str, Frames]:
        layout, model = self._layout, renderer.model
        cameras = [model.camera(name).id for name in layout.cameras]
        shape = len(cameras), len(qpos), layout.height, layout.width
        drawn = {kind: new_plane(kind, shape) for kind in layout.planes}
        rows = slice(None, None, -1 if layout.bottom_first else 1)
        switches = [0, *(np.flatnonzero((lit[1:] != lit[:-1]).any(1)) + 1), len(qpos)]
        for start, stop in zip(switches, switches[1:]):
            visibility.show(model, self._burners, lit[start])
            out = {kind: each[:, start:stop, rows].swapaxes(0, 1) for kind, each in drawn.items()}
            states = {"qpos": qpos[start:stop]}
            renderer.draw(states, cameras, out)
            if "segmentation" in out and lit[start].any():  # the ids are those of geoms alone
                visibility.show(model, self._burners, np.zeros_like(lit[start]))
                renderer.draw(states, cameras, {"segmentation": out["segmentation"]})
        drawn["extrinsics"] = matrices.extrinsics(model, renderer.first.data, cameras, qpos)

        frames = {}
        for camera, kind in layout.contents():
            clipping = info[camera]["near"], info[camera]["far"]
            values = layout.stored(kind, drawn[kind][layout.cameras.index(camera)], *clipping)
            is_packed = layout.compress and kind in PLANES
            frames[layout.key(camera, kind)] = Frames(values, [b""] * len(values) * is_packed)
        self._compress([each for each in frames.values() if each.chunks], len(qpos))
        return frames

    def _compress(self, frames: list[Frames], count: int) -> None:
        """HDF5's own filter would use one core, and pack next_obs a second time."""

        def visit(thread: int, row: int) -> None:
            for values, chunks in frames:
                chunks[row] = zlib.compress(values[row], _GZIP_LEVEL)

        if frames:
            share(count, self._workers, visit)
