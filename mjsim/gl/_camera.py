"""Camera matrices, and the way back from a depth picture to points."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mjsim._core.arrays import readable, writable
from mjsim.gl._points import lens_rays, unproject

_KEPT_PIXELS = 1 << 22  # of the lenses of one image size, at 12 bytes each


class CameraMatrices(NamedTuple):
    """A camera in OpenCV's conventions: x right, y down, z forward, pixel centres at integers.

    `extrinsic` (4x4) takes world points to the camera's frame. `intrinsic` (3x3) takes
    `(x/z, y/z, 1)`, or `(x, y, 1)` if the camera is `orthographic`, to `(column, row, 1)`.
    With a lens, it takes distorted coordinates: `distortion` has OpenCV's eight coefficients, of
    which a `fisheye` uses the first four. From a batch, all but `width` and `height` are arrays
    with a leading axis.
    """

    intrinsic: NDArray[np.float64]
    extrinsic: NDArray[np.float64]
    orthographic: Any
    near: Any
    far: Any
    width: int
    height: int
    distortion: Any = (0.0,) * 8
    fisheye: Any = False


def matrices(rows: NDArray[np.float64], width: int, height: int) -> CameraMatrices:
    """Converts one row, or several, of the fields of an `mjvGLCamera` that `note_camera` lists."""
    position, forward, up = rows[..., 0:3], rows[..., 3:6], rows[..., 6:9]
    center, half_width, bottom, top, near, far, orthographic, fisheye = rows.T[9:17]
    half_width = np.where(half_width, half_width, 0.5 * width / height * (top - bottom))
    if np.any(top == bottom):
        raise ValueError("The camera has no field of view. Check its fovy, and vis.map.znear.")
    per_x, per_y = width / (2 * half_width), height / (top - bottom)
    distance = np.where(orthographic, 1.0, near)
    intrinsic = np.zeros((*rows.shape[:-1], 3, 3))
    intrinsic[..., 0, 0] = per_x * distance
    intrinsic[..., 0, 2] = per_x * (half_width - center) - 0.5
    intrinsic[..., 1, 1] = per_y * distance
    intrinsic[..., 1, 2] = per_y * top - 0.5
    extrinsic = np.zeros((*rows.shape[:-1], 4, 4))
    for row, axis in enumerate((np.cross(forward, up), -up, forward)):
        extrinsic[..., row, :3] = axis
    extrinsic[..., :3, 3] = -(extrinsic[..., :3, :3] * position[..., None, :]).sum(-1)
    intrinsic[..., 2, 2] = extrinsic[..., 3, 3] = 1
    numbers = orthographic != 0, near.copy(), far.copy()
    fisheye = fisheye != 0
    if rows.ndim == 1:
        numbers, fisheye = (bool(orthographic), float(near), float(far)), bool(fisheye)
    return CameraMatrices(
        intrinsic, extrinsic, *numbers, width, height, rows[..., 17:].copy(), fisheye
    )


@functools.lru_cache(maxsize=4)
def _ray_cache(width: int, height: int) -> Callable[..., NDArray[np.float32]]:
    """Undoing a lens costs far more than a point cloud, and is the same for every frame."""
    rays = functools.partial(lens_rays, width=width, height=height)
    return functools.lru_cache(max(1, _KEPT_PIXELS // max(width * height, 1024)))(rays)


def depth_to_points(depth: ArrayLike, camera: CameraMatrices, *, out: Any = None) -> Any:
    """Returns the world point behind each pixel, `(height, width, 3)`, NaN where nothing is hit.

    `depth` may have leading axes: those of a batch's `camera`, or any for a lone camera. The
    points are float32, in `out` if it is given. A camera's lens is undone.
    """
    z = readable(depth, "depth")
    size, axes = (camera.height, camera.width), np.shape(camera.extrinsic)[:-2]
    leading = z.shape[:-2]
    if z.shape[-2:] != size or axes not in ((), leading):
        raise ValueError(
            f"The depth has shape {z.shape}, and the camera matrices are for {axes + size}. "
            "Call camera_matrices with the picture's size, and the same ids."
        )
    if z.dtype != np.float32:
        z = np.asarray(z, np.float64)
    if out is None:
        out = points = np.empty((*z.shape, 3), np.float32)
    else:
        points = writable(out, "out", (*z.shape, 3), np.float32, [z])

    # For each camera: the inverse of `intrinsic`, three rows of `extrinsic`, and the two numbers.
    rows = np.empty((*axes, 23))
    rows[..., :9] = np.linalg.inv(camera.intrinsic).reshape(*axes, 9)
    rows[..., 9:21] = np.asarray(camera.extrinsic)[..., :3, :].reshape(*axes, 12)
    rows[..., 21], rows[..., 22] = camera.orthographic, camera.far
    z = z if z.flags.aligned else z.copy()
    if not (np.count_nonzero(camera.fisheye) or np.count_nonzero(camera.distortion)):
        unproject(z, rows, points)
        return out

    distortion = np.asarray(camera.distortion, np.float64)
    if distortion.shape not in ((8,), (*axes, 8)) or not np.isfinite(distortion).all():
        raise ValueError("The camera's distortion must be 8 finite numbers. Pad it with zeros.")
    distortion = np.broadcast_to(distortion, (*axes, 8))
    fisheye = np.broadcast_to(camera.fisheye, axes)
    for index in np.ndindex(axes):
        rays = None
        if fisheye[index] or distortion[index].any():
            lens = bool(fisheye[index]), tuple(distortion[index]), tuple(rows[index][:9])
            rays = _ray_cache(camera.width, camera.height)(*lens)
        unproject(z[index], rows[index], points[index], rays)
    return out
