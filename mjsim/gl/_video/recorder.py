"""VideoRecorder: simulations as a video that plays in real time."""

from __future__ import annotations

import math
import numbers
import os
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mjsim.gl._video import images
from mjsim.gl._video.files import Gif, Mp4, format_of
from mjsim.gl._video.layouts import open_layout

_MAX_GAP = 1.0  # a longer jump in time is a restored state rather than a step
_TOLERANCE = 1e-6  # in frames; summed time steps fall just short


def _close(video: Mp4 | Gif, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's file alone
        video.close()


class VideoRecorder:
    """Writes an MP4 or a GIF. Call `capture` once a step, and `close` at the end.

    `source` is an `MjSim` or an `MjRenderContextOffscreen`, of any back end. Or it is a batch or an
    environment: the video is then a grid, with a picture of `width` by `height` for each of `ids`.
    """

    def __init__(
        self,
        source: Any,
        path: str | os.PathLike[str],
        width: int = 640,
        height: int = 480,
        *,
        fps: float = 30,
        camera_name: str | None = None,
        camera_id: int | None = None,
        ids: ArrayLike | None = None,
    ) -> None:
        camera = {"camera_name": camera_name, "camera_id": camera_id}
        self._layout = open_layout(source, width, height, camera, ids)
        file = images.destination(path)
        kind = format_of(file)
        if not isinstance(fps, (float, numbers.Real)):
            raise TypeError(f"fps must be a number, not {fps!r}.")
        if not 1 <= fps <= kind.max_fps:
            raise ValueError(
                f"fps must be between 1 and {kind.max_fps} for {file.name}, not {fps}."
            )
        self._fps, self._count = float(fps), 0
        self._times = np.array(math.nan)  # of each simulation, at the last capture
        self._owed = 0.0  # frames, since the last one
        self._video = kind(file, self._layout.width, self._layout.height, self._fps)
        self._close = weakref.finalize(self, _close, self._video, os.getpid())

    @property
    def frame_count(self) -> int:
        """The frames written so far."""
        return self._count

    def capture(self) -> None:
        """Adds the frames that have come due in simulated time, and draws only if there is one.

        The first call adds one frame, as does a call after a reset or with time unchanged. A
        grid follows the median of the simulations whose time has advanced.
        """
        self._check_open()
        now = self._layout.times()
        steps = now - self._times
        steps = steps[steps > 0]
        owed = self._owed + min(np.median(steps), _MAX_GAP) * self._fps if len(steps) else 1.0
        frames = math.floor(owed + _TOLERANCE)
        if frames:
            picture = self._layout.draw()
        else:
            self._layout.context._skip_frame()
        self._times, self._owed = now, owed - frames
        for _ in range(frames):
            self.add_frame(picture)

    def add_frame(self, rgb: NDArray[np.uint8]) -> None:
        """Adds a picture of your own, of the whole video's size, as one frame."""
        self._check_open()
        frame, shape = np.ascontiguousarray(rgb), (self._layout.height, self._layout.width, 3)
        if frame.shape != shape or frame.dtype != np.uint8:
            raise ValueError(
                f"A frame must be uint8 of shape {shape}, not {frame.dtype} of shape {frame.shape}."
            )
        self._video.add(frame)
        self._count += 1

    def _check_open(self) -> None:
        if not self._close.alive:
            raise RuntimeError("The recorder is closed. Make a new one.")

    def close(self) -> None:
        """Completes the file. With no frame there is none."""
        self._close()

    def __enter__(self) -> VideoRecorder:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
