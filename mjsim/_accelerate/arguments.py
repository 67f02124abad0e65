"""Takes the arguments of `mjr_*` as the official bindings do."""

from __future__ import annotations

from typing import Any

import numpy as np
from mujoco import MjrRect

from mjsim._accelerate.context import check_size
from mjsim._accelerate.framebuffer import Array, Rect


def integer(value: Any) -> int:
    # What counts as one differs between releases of pybind11 and NumPy, so the bindings decide.
    return value if type(value) is int and abs(value) < 1 << 31 else MjrRect(value, 0, 0, 0).left


def text(value: Any) -> bytes:
    if not isinstance(value, (str, bytes, bytearray, type(None))):
        raise TypeError(f"The text must be str, bytes or None, not {type(value).__name__}.")
    return bytes(value.encode() if isinstance(value, str) else value or b"").partition(b"\0")[0]


def _sides(viewport: MjrRect) -> Rect:
    if not isinstance(viewport, MjrRect):
        raise TypeError(f"viewport must be a mujoco.MjrRect, not {type(viewport).__name__}.")
    return viewport.left, viewport.bottom, viewport.width, viewport.height


def rect(viewport: MjrRect) -> Rect:
    return check_size(_sides(viewport))


def pixels(viewport: MjrRect, rgb: Any, depth: Any) -> tuple[Rect, Array | None, Array | None]:
    """Checks a viewport and the arrays of its pixels, in the official words."""
    place = _, _, width, height = _sides(viewport)
    if width < 0 or height < 0:
        raise ValueError(f"The viewport's width and height must be non-negative, not {place[2:]}.")
    rgb, depth = _array("rgb", rgb, place, 3), _array("depth", depth, place, 1)
    return check_size(place), rgb, depth


def _array(name: str, given: Any, place: Rect, channels: int) -> Array | None:
    if given is None:
        return None
    array = np.asarray(given)
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} must be an array of numbers or None, not {type(given).__name__}.")
    if array.size < place[2] * place[3] * channels:
        raise ValueError(
            f"The {name} buffer is too small: it has {array.size} values, and a viewport of "
            f"{place[2]}x{place[3]} needs {place[2] * place[3] * channels}."
        )
    return array
