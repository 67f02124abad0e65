"""What a frame of a video holds: one simulation, or those of a batch in a grid."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mjsim._core.checks import MAX_SIDE, read_cameras, read_ids
from mjsim.gl._offscreen import MjRenderContextOffscreen
from mjsim.gl._video import grid
from mjsim.gl._video.source import VideoSource

MAX_GRID_PIXELS = 4096 * 4096  # an encoder holds dozens of frames


class One:
    def __init__(self, context: Any, width: int, height: int, camera: dict[str, Any]) -> None:
        lens = context.camera_matrices(width, height, **camera)  # checks size and camera
        self.context, self.width, self.height = context, lens.width, lens.height
        self._camera = camera

    def times(self) -> NDArray[np.float64]:
        return np.array([self.context.data.time])

    def draw(self) -> NDArray[np.uint8]:
        return self.context.render(self.width, self.height, **self._camera)


class Grid:
    def __init__(
        self,
        source: VideoSource,
        width: int,
        height: int,
        camera: dict[str, Any],
        ids: ArrayLike | None,
    ) -> None:
        batch = source.batch
        self._ids = np.arange(len(batch)) if ids is None else read_ids(ids, len(batch))
        if not len(self._ids):
            raise ValueError("ids is empty. Name at least one simulation to record.")
        # This checks size and camera.
        lens = batch.camera_matrices(width, height, ids=self._ids[:1], **camera)
        named = [key for key in camera.values() if key is not None]
        self._cell = lens.width, lens.height
        self._camera_id = int(read_cameras(batch.model, named or [source.camera_id])[0])
        rows, columns = grid.shape(len(self._ids))
        self.width, self.height = columns * self._cell[0], rows * self._cell[1]
        if self.width * self.height > MAX_GRID_PIXELS or max(self.width, self.height) > MAX_SIDE:
            raise ValueError(
                f"{len(self._ids):,} pictures of {width}x{height} make a grid of {self.width}x"
                f"{self.height}, and the limit is {MAX_GRID_PIXELS:,} pixels and {MAX_SIDE:,} a "
                "side. Give a smaller width and height, or fewer simulations: ids=range(16)."
            )
        self._source, self.context = source, batch.render_context

    def times(self) -> NDArray[np.float64]:
        return self._source.batch.time[self._ids]

    def draw(self) -> NDArray[np.uint8]:
        arguments = self._source.arguments(*self._cell, self._camera_id, self._ids)
        return grid.tile(self._source.batch.render(*self._cell, **arguments))


def open_layout(
    source: Any, width: int, height: int, camera: dict[str, Any], ids: ArrayLike | None
) -> One | Grid:
    source = getattr(source, "unwrapped", source)  # from Gymnasium's and SB3's wrappers
    if hasattr(type(source), "_video_source"):
        return Grid(source._video_source(), width, height, camera, ids)
    context = getattr(source, "render_context", source)
    if not isinstance(context, MjRenderContextOffscreen):
        raise TypeError(
            "A recorder needs an MjSim, an MjRenderContextOffscreen, an MjSimBatch or one of "
            f"mjsim's environments, not {type(source).__name__}."
        )
    if ids is not None:
        raise ValueError("ids chooses among the simulations of a batch. Leave it out for one.")
    return One(context, width, height, camera)
