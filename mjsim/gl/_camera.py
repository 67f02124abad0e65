"""Camera matrices, and the way back from a depth picture to points."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class CameraMatrices(NamedTuple):
    """A camera in OpenCV's conventions: x right, y down, z forward, pixel centres at integers.

    `extrinsic` (4x4) takes world points to the camera's frame. `intrinsic` (3x3) takes
    `(x/z, y/z, 1)`, or `(x, y, 1)` if the camera is `orthographic`, to `(column, row, 1)`.
    """

    intrinsic: NDArray[np.float64]
    extrinsic: NDArray[np.float64]
    orthographic: bool
    near: float
    far: float
    width: int
    height: int


def matrices(lens: dict[str, Any], width: int, height: int) -> CameraMatrices:
    """Converts the fields of an `mjvGLCamera`."""
    top, bottom, near = lens["frustum_top"], lens["frustum_bottom"], lens["frustum_near"]
    half_width = lens["frustum_width"] or 0.5 * width / height * (top - bottom)
    per_x, per_y = width / (2 * half_width), height / (top - bottom)
    distance = 1.0 if lens["orthographic"] else near
    intrinsic = np.array(
        [
            [per_x * distance, 0, per_x * (half_width - lens["frustum_center"]) - 0.5],
            [0, per_y * distance, per_y * top - 0.5],
            [0, 0, 1],
        ]
    )
    forward, up = np.array(lens["forward"]), np.array(lens["up"])
    extrinsic = np.eye(4)
    extrinsic[:3, :3] = np.cross(forward, up), -up, forward
    extrinsic[:3, 3] = -extrinsic[:3, :3] @ lens["pos"]
    return CameraMatrices(
        intrinsic, extrinsic, bool(lens["orthographic"]), near, lens["frustum_far"], width, height
    )


def depth_to_points(depth: ArrayLike, camera: CameraMatrices) -> NDArray[np.float32]:
    """Returns the world point behind each pixel, `(height, width, 3)`, NaN where nothing is hit."""
    z = np.asarray(depth, dtype=np.float64)
    if z.shape != (camera.height, camera.width):
        raise ValueError(
            f"The depth has shape {z.shape}, and the camera matrices are for "
            f"{(camera.height, camera.width)}. Call camera_matrices with the picture's size."
        )
    rows, columns = np.indices(z.shape)
    points = np.stack([columns, rows, np.ones_like(z)], -1) @ np.linalg.inv(camera.intrinsic).T
    if not camera.orthographic:
        points *= z[..., None]
    points[..., 2] = z
    points[z >= camera.far * (1 - 1e-6)] = np.nan
    return ((points - camera.extrinsic[:3, 3]) @ camera.extrinsic[:3, :3]).astype(np.float32)
