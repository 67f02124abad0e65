"""What is drawn in two dimensions, over a scene's colours."""

from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from mjsim._accelerate.framebuffer import Array, Layer, Rect
from mjsim.gl._cpu.backend import COLOR, draw_overlay

_MAX_CHARACTERS = 1000  # of a line, which then is wider than any picture


def _over_colors(rect: Rect, edit: Callable[[Array], object]) -> Layer:
    def paint(plane: int, picture: Array) -> None:
        if plane == COLOR:
            edit(picture)

    return Layer(rect, paint=paint)


def _encoded(words: str | bytes) -> bytes:
    if not isinstance(words, str | bytes):
        raise TypeError(f"The text must be str or bytes, not {type(words).__name__}.")
    return words.encode() if isinstance(words, str) else words


def rectangle(rect: Rect, color: Any, alpha: float) -> Layer:
    added, alpha = 255 * np.clip(color, 0, 1), min(max(alpha, 0), 1)

    def blend(picture: Array) -> None:
        picture[:] = np.rint(picture * (1 - alpha) + added * alpha)

    return _over_colors(rect, blend)


def overlay(rect: Rect, gridpos: int, left: str | bytes, right: str | bytes) -> Layer:
    columns = _encoded(left), _encoded(right)
    return _over_colors(rect, lambda picture: draw_overlay(picture, gridpos, *columns))


def text(words: str | bytes, color: Any, position: tuple[int, int], centred: bool = False) -> Layer:
    """Returns one line, with its lower left corner or its centre at `position`."""
    line = _encoded(words).replace(b"\n", b"")[:_MAX_CHARACTERS]
    # Over black, an overlay leaves nothing but its letters.
    sheet = np.zeros((48, 16 * len(line) + 32, 3), np.uint8)
    draw_overlay(sheet, int(mujoco.mjtGridPos.mjGRID_TOPLEFT), line, b"")
    rows, columns = np.nonzero(sheet[..., 0])
    if not len(rows):
        return Layer((0, 0, 0, 0))
    rows, columns = rows - rows.min(), columns - columns.min()
    width, height = int(columns.max()) + 1, int(rows.max()) + 1
    left, bottom = position[0] - centred * width // 2, position[1] - centred * height // 2
    ink = np.rint(255 * np.clip(color, 0, 1))

    def write(picture: Array) -> None:
        picture[rows, columns] = ink

    return _over_colors((left, bottom, width, height), write)
