"""VideoRecorder: a simulation as a video that plays in real time."""

import math
import numbers
import os
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mjsim.gl._offscreen import MjRenderContextOffscreen
from mjsim.gl._video import images
from mjsim.gl._video.files import Gif, Mp4

_MAX_GAP = 1.0  # a longer jump in time is a restored state rather than a step
_TOLERANCE = 1e-6  # in frames; summed time steps fall just short
_FORMATS: dict[str, type[Mp4 | Gif]] = {".mp4": Mp4, ".gif": Gif}


def _close(video: Mp4 | Gif, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's file alone
        video.close()


class VideoRecorder:
    """Writes an MP4 or a GIF. Call `capture` once a step, and `close` at the end.

    `source` is an `MjSim` or an `MjRenderContextOffscreen`, of any back end.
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
    ) -> None:
        context = getattr(source, "render_context", source)
        if not isinstance(context, MjRenderContextOffscreen):
            raise TypeError(
                f"A recorder needs an MjSim or an MjRenderContextOffscreen, not "
                f"{type(source).__name__}."
            )
        file = images.destination(path)
        if (kind := _FORMATS.get(file.suffix.lower())) is None:
            raise ValueError(f"A video's name must end in .mp4 or .gif, and {file.name} does not.")
        if not isinstance(fps, float | numbers.Real):
            raise TypeError(f"fps must be a number, not {fps!r}.")
        if not 1 <= fps <= kind.max_fps:
            raise ValueError(
                f"fps must be between 1 and {kind.max_fps} for {file.name}, not {fps}."
            )
        self._camera: dict[str, Any] = {"camera_name": camera_name, "camera_id": camera_id}
        lens = context.camera_matrices(width, height, **self._camera)  # checks size and camera
        self._context, self._fps = context, float(fps)
        self._frame = np.empty((lens.height, lens.width, 3), np.uint8)
        self._count = 0
        self._sim_time = math.nan
        self._owed = 0.0  # frames, since the last one
        self._video = kind(file, lens.width, lens.height, self._fps)
        self._close = weakref.finalize(self, _close, self._video, os.getpid())

    @property
    def frame_count(self) -> int:
        """The frames written so far."""
        return self._count

    def capture(self) -> None:
        """Adds the frames that have come due in simulated time, and draws only if there is one.

        The first call adds one frame, as does a call after a reset or with time unchanged.
        """
        self._check_open()
        now = self._context.data.time
        step = now - self._sim_time
        owed = self._owed + min(step, _MAX_GAP) * self._fps if step > 0 else 1.0
        frames = math.floor(owed + _TOLERANCE)
        if frames:
            height, width, _ = self._frame.shape
            self._context.render(width, height, out=self._frame, **self._camera)
        else:
            self._context._skip_frame()
        self._sim_time, self._owed = now, owed - frames
        for _ in range(frames):
            self.add_frame(self._frame)

    def add_frame(self, rgb: NDArray[np.uint8]) -> None:
        """Adds a picture of your own, such as one of a batch, as one frame."""
        self._check_open()
        frame = np.ascontiguousarray(rgb)
        if frame.shape != self._frame.shape or frame.dtype != np.uint8:
            raise ValueError(
                f"A frame must be uint8 of shape {self._frame.shape}, not {frame.dtype} of shape "
                f"{frame.shape}."
            )
        self._video.add(frame)
        self._count += 1

    def _check_open(self) -> None:
        if not self._close.alive:
            raise RuntimeError("The recorder is closed. Make a new one.")

    def close(self) -> None:
        """Completes the file. With no frame there is none."""
        self._close()

    def __enter__(self) -> "VideoRecorder":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
