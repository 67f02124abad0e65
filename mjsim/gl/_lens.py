"""Lenses that are given by keyword, in place of a model's own."""

from __future__ import annotations

import dataclasses
from typing import Any, Mapping, Union

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from mjsim._core.checks import read_cameras, whole

COEFFICIENTS = {"perspective": "k1 k2 p1 p2 k3 k4 k5 k6", "fisheye": "k1 k2 k3 k4"}
MAX_VALUE = 1e12


def _numbers(name: str, values: Any) -> NDArray[np.float64]:
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be an array of numbers, not {values!r}.") from None
    if not np.all(np.abs(array) < MAX_VALUE):
        raise ValueError(f"{name} must be finite and below {MAX_VALUE:g}, not {values!r}.")
    return array


def _distortion(projection: str, values: ArrayLike) -> tuple[float, ...]:
    found, names = _numbers("distortion", values).ravel().tolist(), COEFFICIENTS[projection]
    while found and not found[-1]:
        found.pop()
    if len(found) > len(names.split()):
        raise ValueError(
            f"A {projection} lens has the coefficients {names}, but distortion has {len(found)}. "
            "Check projection, or calibrate with that model."
        )
    return tuple(found)


def _intrinsic(values: ArrayLike) -> tuple[tuple[float, ...], ...]:
    k = _numbers("intrinsic", values)
    if k.shape != (3, 3) or k[0, 1] or k[1, 0] or k[2].tolist() != [0, 0, 1]:
        raise ValueError(f"intrinsic must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]: {values!r}.")
    if not min(k[0, 0], k[1, 1]) > 0:
        raise ValueError(f"The focal lengths in intrinsic must be positive, not {values!r}.")
    return tuple(map(tuple, k.tolist()))


@dataclasses.dataclass(frozen=True)
class Lens:
    """A camera's lens, for the keyword `lenses`. `Lens()` is a pinhole.

    `projection` and `distortion` are as in MJCF and OpenCV: `k1 k2 p1 p2 k3 k4 k5 k6` for
    "perspective", and `k1 k2 k3 k4` for "fisheye". Missing coefficients are 0. `intrinsic` is
    OpenCV's 3x3 camera matrix for an image of `resolution`, which is `(width, height)`, and is
    scaled to the size that is drawn. Without them, the camera keeps its own focal length.
    """

    projection: str = "perspective"
    distortion: ArrayLike = ()
    intrinsic: ArrayLike | None = None
    resolution: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.projection, str) or self.projection not in COEFFICIENTS:
            raise ValueError(
                f'projection must be "perspective" or "fisheye", not {self.projection!r}.'
            )
        if (self.intrinsic is None) != (self.resolution is None):
            raise ValueError("Give intrinsic together with resolution, the image size it is for.")
        # As tuples, lenses compare by value and no later edit of an argument changes them.
        fields = vars(self)
        fields["distortion"] = _distortion(self.projection, self.distortion)
        if self.intrinsic is not None and self.resolution is not None:
            if np.shape(self.resolution) != (2,):
                raise TypeError(f"resolution must be (width, height), not {self.resolution!r}.")
            fields["intrinsic"] = _intrinsic(self.intrinsic)
            fields["resolution"] = tuple(
                whole("resolution", n, 1, 2**31 - 1) for n in self.resolution
            )


Lenses = Mapping[Union[int, str], Union[Lens, Mapping[str, Any]]]


def read_lenses(model: mujoco.MjModel, lenses: Lenses | None) -> dict[int, Lens]:
    """Returns the lenses by camera id."""
    if lenses is None:
        return {}
    if not isinstance(lenses, Mapping):
        raise TypeError(f"lenses must be a dict from cameras to mjsim.Lens, not {lenses!r}.")
    found = {}
    for camera, (key, lens) in zip(read_cameras(model, lenses).tolist(), lenses.items()):
        if not isinstance(lens, (Lens, Mapping)):
            raise TypeError(
                f"Camera {key!r} needs an mjsim.Lens or a dict of its fields: {lens!r}."
            )
        if camera in found:
            raise ValueError(f"lenses has camera {key!r} by both its name and its id. Remove one.")
        found[camera] = lens if isinstance(lens, Lens) else Lens(**lens)
    return found


def native_fields(lens: Lens) -> dict[str, Any]:
    """Returns the fields of a `NativeLens`."""
    coefficients, window = np.zeros(8), [0.0] * 4
    coefficients[: np.size(lens.distortion)] = lens.distortion
    if lens.resolution is not None:
        (fx, _, cx), (_, fy, cy), _ = np.array(lens.intrinsic)
        width, height = lens.resolution
        # Pixel centres are at whole numbers, and rows run downwards.
        center, top = ((width - 1) / 2 - cx) / fx, (cy + 0.5) / fy
        window = [center, width / 2 / fx, top - height / fy, top]
    return {
        "in_use": lens != Lens(),
        "fisheye": lens.projection == "fisheye",
        "distortion": coefficients.tolist(),
        "window": window,
    }
