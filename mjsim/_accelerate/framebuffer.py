"""A framebuffer that draws its scenes only when, and as far as, something reads them."""

from __future__ import annotations

from typing import Any, Tuple

import numpy as np
from numpy.typing import NDArray

from mjsim._accelerate.recording import COLOR, IDENTITY, METRES, ZERO_FAR, ZERO_NEAR, RecordedScene

Array = NDArray[Any]
Rect = Tuple[int, int, int, int]  # left, bottom, width and height

# The type, the trailing axis and the empty value of each plane.
PLANES: dict[int, tuple[type, tuple[int, ...], int]] = {
    COLOR: (np.uint8, (3,), 0),
    ZERO_NEAR: (np.float32, (), 1),
    ZERO_FAR: (np.float32, (), 0),
    METRES: (np.float32, (), 0),
    IDENTITY: (np.int32, (2,), -1),
}
_MAX_PENDING = 16


def blank(plane: int, rect: Rect) -> Array:
    dtype, axis, empty = PLANES[plane]
    shape = (max(rect[3], 0), max(rect[2], 0), *axis)
    return np.full(shape, empty, dtype) if empty else np.zeros(shape, dtype)


def part(picture: Array, rect: Rect) -> Array:
    """Returns the view of a picture that lies within `rect`. Rows run upwards, as in all here."""
    left, bottom, width, height = rect
    right, top = left + max(width, 0), bottom + max(height, 0)
    return picture[max(bottom, 0) : max(top, 0), max(left, 0) : max(right, 0)]


def overlap(picture: Array, other: Array, left: int, bottom: int) -> tuple[Array, Array]:
    """Returns the views of two pictures that coincide when `other` is put at this place."""
    under = part(picture, (left, bottom, other.shape[1], other.shape[0]))
    return under, part(other, (max(-left, 0), max(-bottom, 0), under.shape[1], under.shape[0]))


def draw_into(picture: Array, plane: int, rect: Rect, scene: RecordedScene) -> None:
    drawn = blank(plane, rect)
    scene.draw(plane, rect[2], rect[3], drawn, True)
    under, over = overlap(picture, drawn, rect[0], rect[1])
    under[:] = over


def _covers(outer: Rect, inner: Rect) -> bool:
    return (
        outer[0] <= inner[0] <= outer[0] + outer[2] - inner[2]
        and outer[1] <= inner[1] <= outer[1] + outer[3] - inner[3]
    )


class Framebuffer:
    """Its planes, COLOR and ZERO_FAR, are each an array under the scenes yet to be drawn."""

    def __init__(self, multisample: bool) -> None:
        self.multisample = multisample
        self._pending: dict[int, list[tuple[Rect, RecordedScene]]] = {COLOR: [], ZERO_FAR: []}
        self._arrays: dict[int, Array] = {}

    def add(self, rect: Rect, scene: RecordedScene) -> None:
        for plane, pending in self._pending.items():
            pending[:] = [old for old in pending if old[0] != rect and not _covers(rect, old[0])]
            pending.append((rect, scene))
            if len(pending) > _MAX_PENDING:
                self.array(plane, rect)

    def array(self, plane: int, rect: Rect) -> Array:
        """Returns a plane to read or edit, from the origin to at least the far corner of `rect`."""
        old = array = self._arrays.get(plane, blank(plane, (0, 0, 0, 0)))
        pending = self._pending[plane]
        rects = [rect, (0, 0, old.shape[1], old.shape[0]), *(place for place, _ in pending)]
        width, height = (max(r[axis] + r[axis + 2] for r in rects) for axis in (0, 1))
        if (height, width) != old.shape[:2]:
            array = self._arrays[plane] = blank(plane, (0, 0, width, height))
            array[: old.shape[0], : old.shape[1]] = old
        while pending:
            draw_into(array, plane, *pending[0])
            del pending[0]
        return array

    def read(self, plane: int, rect: Rect, out: Array, bottom_first: bool) -> None:
        """Fills the start of `out`, which is contiguous and of the plane's type."""
        stored = COLOR if plane == COLOR else ZERO_FAR
        pending = self._pending[stored]
        if pending and pending[-1][0] == rect:
            pending[-1][1].draw(plane, rect[2], rect[3], out, bottom_first)
            return
        picture = blank(stored, rect)
        inside, known = overlap(picture, self.array(stored, (0, 0, 0, 0)), -rect[0], -rect[1])
        inside[:] = known
        if plane == ZERO_NEAR:
            picture = 1 - picture
        start = out.reshape(-1)[: picture.size].reshape(picture.shape)
        start[:] = picture if bottom_first else picture[::-1]
