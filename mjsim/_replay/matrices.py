"""Camera matrices in the conventions of robosuite's `camera_utils` and robomimic's converter."""

from __future__ import annotations

import re
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim.gl._offscreen import MjRenderContextOffscreen

_TO_OPENCV = np.array([1.0, -1.0, -1.0])  # MuJoCo's cameras look along -z, with y up


def _pose(position: NDArray[np.float64], rotation: NDArray[np.float64]) -> NDArray[np.float64]:
    pose = np.zeros((*position.shape[:-1], 4, 4))
    pose[..., :3, :3], pose[..., :3, 3], pose[..., 3, 3] = rotation, position, 1
    return pose


def extrinsics(
    model: mujoco.MjModel, data: mujoco.MjData, cameras: list[int], qpos: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Returns `(cameras, states, 4, 4)`, from each camera's frame to the world."""
    positions, rotations = (
        np.empty((len(qpos), model.ncam, 3)),
        np.empty((len(qpos), model.ncam, 9)),
    )
    state, position, rotation = data.qpos, data.cam_xpos, data.cam_xmat
    follows_mass = model.cam_mode.any()
    for row, values in enumerate(qpos):
        state[:] = values
        mujoco.mj_kinematics(model, data)
        if follows_mass:
            mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        positions[row], rotations[row] = position, rotation
    poses = _pose(positions, rotations.reshape(len(qpos), -1, 3, 3) * _TO_OPENCV)
    return poses.swapaxes(0, 1)[cameras]


def _hand_of(model: mujoco.MjModel, camera: str) -> int:
    """Returns the site that robomimic relates a wrist camera to, or -1."""
    robot = re.match(r"robot(\d).*eye_in_hand", camera)
    sites = [f"gripper{robot[1]}_{arm}grip_site" for arm in ("", "right_")] if robot else []
    return max([-1, *(mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SITE, s) for s in sites)])


def camera_info(
    context: MjRenderContextOffscreen,
    cameras: list[str],
    width: int,
    height: int,
    qpos: NDArray[np.float64],
) -> dict[str, Any]:
    """Returns robomimic's attribute of this name, for the first state."""
    model, data, info = context.model, context.data, {}
    poses = extrinsics(model, data, [model.camera(name).id for name in cameras], qpos[None])[:, 0]
    for name, pose in zip(cameras, poses):
        if (site := _hand_of(model, name)) >= 0:
            hand = _pose(data.site_xpos[site], data.site_xmat[site].reshape(3, 3))
            pose = pose @ np.linalg.inv(hand)
        camera = context.camera_matrices(width, height, camera_name=name)
        camera.intrinsic[:2, 2] += 0.5  # robosuite counts from the image's corner
        projection = "orthographic" if camera.orthographic else "perspective"
        info[name] = {
            "intrinsics": camera.intrinsic.tolist(),
            "extrinsics": pose.tolist(),
            "projection": "fisheye" if camera.fisheye else projection,
            "distortion": camera.distortion[: 4 if camera.fisheye else 8].tolist(),
            "near": camera.near,
            "far": camera.far,
        }
    return info
