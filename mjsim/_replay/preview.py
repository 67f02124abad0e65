"""A video of the first demonstrations, with the cameras side by side."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mjsim._core.checks import MAX_SIDE
from mjsim._replay.layout import Layout
from mjsim._replay.output import Output
from mjsim._replay.source import Demo, Source
from mjsim.gl._video.files import format_of

MAX_DEMOS, MAX_FRAMES = 5, 1200
_ROWS_AT_ONCE = 16


def draft_of(path: Path) -> Path:
    return Path(f"{path}.partial")


def _rate(source: Source) -> float:
    """States a second, by their own clock if that runs, or else robosuite's default."""
    steps = np.diff(source.states(source.names[0])[:, 0])
    step = float(np.median(steps)) if len(steps) else 0.0
    return round(1 / step, 3) if 0 < step <= 1 else 20.0


class Preview:
    """Making one checks that the video can be written."""

    def __init__(self, path: Path, source: Source, layout: Layout) -> None:
        self._path, self._names, self._layout = path, source.names[:MAX_DEMOS], layout
        kind = format_of(path)
        width = len(layout.cameras) * layout.width
        if width > MAX_SIDE:
            raise ValueError(f"A video is at most {MAX_SIDE:,} pixels wide. Use fewer cameras.")
        self._padding = (0, layout.height % 2), (0, width % 2), (0, 0)  # for an MP4
        size = width + width % 2, layout.height + layout.height % 2
        self._video = kind(draft_of(path), *size, min(_rate(source), kind.max_fps))

    @contextlib.contextmanager
    def written(self, output: Output, demos: list[Demo]) -> Iterator[None]:
        """The video takes its name after the block, or it would be in the next run's way."""
        layout, left = self._layout, MAX_FRAMES
        rows = {demo.name: demo.rows for demo in demos}
        try:
            with contextlib.closing(self._video):
                for name in self._names:
                    count = min(rows[name], left)
                    left -= count
                    paths = [f"data/{name}/obs/{layout.key(c, 'rgb')}" for c in layout.cameras]
                    for start in range(0, count, _ROWS_AT_ONCE):
                        part = slice(start, min(start + _ROWS_AT_ONCE, count))
                        for frame in np.concatenate([output.read(p, part) for p in paths], 2):
                            upright = frame[::-1] if layout.bottom_first else frame
                            self._video.add(np.pad(upright, self._padding))
            yield
            os.replace(draft_of(self._path), self._path)
        finally:
            draft_of(self._path).unlink(missing_ok=True)
