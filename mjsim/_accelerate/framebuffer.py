"""A framebuffer that holds what was drawn into it as layers, and computes only what is read."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mjsim.gl._cpu.backend import COLOR, IDENTITY, METRES, ZERO_FAR, ZERO_NEAR, Recording

Array = NDArray[Any]
Rect = tuple[int, int, int, int]  # left, bottom, width and height

# The type, the trailing axis and the empty value of each plane.
PLANES: dict[int, tuple[type, tuple[int, ...], int]] = {
    COLOR: (np.uint8, (3,), 0),
    ZERO_NEAR: (np.float32, (), 1),
    ZERO_FAR: (np.float32, (), 0),
    METRES: (np.float32, (), 0),
    IDENTITY: (np.int32, (2,), -1),
}
_MAX_LAYERS = 256


class Layer(NamedTuple):
    rect: Rect
    recording: Recording | None = None  # a scene, which replaces all that is under it
    paint: Callable[[int, Array], None] | None = None  # or edits a plane of `rect`, top row first


def _covers(outer: Rect, inner: Rect) -> bool:
    return (
        outer[0] <= inner[0] <= outer[0] + outer[2] - inner[2]
        and outer[1] <= inner[1] <= outer[1] + outer[3] - inner[3]
    )


def _part(picture: Array, rect: Rect, other: Rect) -> Array:
    """Returns the view of a picture of `rect` that lies within `other`."""
    left, top = other[0] - rect[0], rect[1] + rect[3] - other[1] - other[3]
    return picture[max(top, 0) : max(top + other[3], 0), max(left, 0) : max(left + other[2], 0)]


def blank(plane: int, rect: Rect) -> Array:
    dtype, axis, empty = PLANES[plane]
    return np.full((rect[3], rect[2], *axis), empty, dtype)


def pixels(rect: Rect, color: Array | None, depth: Array | None) -> Layer:
    """Returns a layer of given pictures, top row first. The depth is zero at the far plane."""

    def paint(plane: int, picture: Array) -> None:
        if plane == COLOR and color is not None:
            picture[:] = color
        elif plane in (ZERO_NEAR, ZERO_FAR) and depth is not None:
            picture[:] = depth if plane == ZERO_FAR else 1 - depth

    return Layer(rect, paint=paint)


class Framebuffer:
    def __init__(self) -> None:
        self._layers: list[Layer] = []
        self._drawn: dict[int, tuple[Recording, Array]] = {}  # by plane, for repeated small reads

    def clear(self, rect: Rect) -> None:
        """Forgets what a scene in `rect` is about to hide."""
        self._layers = [layer for layer in self._layers if not _covers(rect, layer.rect)]
        self._drawn.clear()

    def add(self, layer: Layer) -> None:
        if layer.rect[2] > 0 and layer.rect[3] > 0:
            self._layers.append(layer)
            if len(self._layers) > _MAX_LAYERS:
                self._flatten()

    def draw_scenes(self) -> None:
        """Draws the recorded scenes now, so that they no longer depend on the assets."""
        if any(layer.recording for layer in self._layers):
            self._flatten()

    def _flatten(self) -> None:
        # Nothing lies left of or below a framebuffer.
        width = max(0, *(layer.rect[0] + layer.rect[2] for layer in self._layers))
        height = max(0, *(layer.rect[1] + layer.rect[3] for layer in self._layers))
        rect = (0, 0, width, height)
        self._layers = [pixels(rect, self._compose(COLOR, rect), self._compose(ZERO_FAR, rect))]
        self._drawn.clear()

    def read(self, plane: int, rect: Rect, out: Array, bottom_first: bool) -> None:
        """Fills the start of `out`, which is contiguous and of the plane's type."""
        last = self._layers[-1] if self._layers else None
        if last is not None and last.recording is not None and last.rect == rect:
            last.recording.draw(plane, rect[2], rect[3], out, bottom_first)
            return
        picture = self._compose(plane, rect)
        start = out.reshape(-1)[: picture.size].reshape(picture.shape)
        start[:] = picture[::-1] if bottom_first else picture

    def _compose(self, plane: int, rect: Rect) -> Array:
        result = blank(plane, rect)
        layers = [layer for layer in self._layers if _part(result, rect, layer.rect).size]
        hiding = (i for i, x in enumerate(layers) if x.recording and _covers(x.rect, rect))
        for layer in layers[max(hiding, default=0) :]:
            shared = _part(result, rect, layer.rect)
            if layer.paint:
                picture = blank(plane, layer.rect)
                _part(picture, layer.rect, rect)[:] = shared
                layer.paint(plane, picture)
            else:
                picture = self._draw(plane, layer)
            shared[:] = _part(picture, layer.rect, rect)
        return result

    def _draw(self, plane: int, layer: Layer) -> Array:
        assert layer.recording
        if plane not in self._drawn or self._drawn[plane][0] is not layer.recording:
            picture = blank(plane, layer.rect)
            layer.recording.draw(plane, layer.rect[2], layer.rect[3], picture, False)
            self._drawn[plane] = layer.recording, picture
        return self._drawn[plane][1]
