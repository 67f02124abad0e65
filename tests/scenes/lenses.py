"""What a lens should show, worked out by OpenCV and from OpenGL's pictures."""

from __future__ import annotations

import copy
from typing import Any

import cv2
import mujoco
import numpy as np

import mjsim
from scenes.features import FEATURES, Feature, shapes
from scenes.reference import Array, Reference, psnr

BARREL = mjsim.Lens(distortion=(-0.28, 0.07, 0.004, -0.003))
PINCUSHION = mjsim.Lens(distortion=(0.3, 0.05))
RATIONAL = mjsim.Lens(distortion=(0.5, -2.6, 0.0007, -0.0002, 1.5, 0.38, -2.4, 1.43))

CLOSE = 'pos=".1 -.9 .7" xyaxes="1 .2 0 -.1 .5 .9" fovy="65"'
MATTE = '<visual><headlight active="0"/></visual>'
SUN = '<light pos="1 -1 3" dir="-.3 .3 -1" exponent="2" specular="0 0 0"/>'
FILL = (
    '<light dir="0 1 -1" directional="true" castshadow="false" diffuse=".3 .3 .3" '
    'specular="0 0 0"/>'
)
STAGES = {
    "primitives": Feature(),
    "meshes": FEATURES["meshes_2d"],
    "glass, a mirror and haze": Feature(
        shapes() + '<geom type="box" size=".1 .1 .3" pos=".8 -.7 .3" rgba="0 1 1 .4"/>',
        '<asset><material name="own" texture="tiles" texuniform="true" reflectance=".4"/></asset>',
        floor='<geom type="plane" size="0 0 .2" material="own"/>',
    ),
}


def staged(lens: mjsim.Lens, feature: Feature = STAGES["primitives"]) -> mjsim.MjSim:
    sim = feature._replace(camera=CLOSE).sim()
    sim.lenses = {0: lens}
    return sim


def fisheye(degrees: float, width: int, height: int, distortion: Any = ()) -> mjsim.Lens:
    """One with this field from left to right."""
    angle = np.radians(degrees / 2)
    focal = width / 2 / fisheye_radius(angle, distortion)
    intrinsic = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    return mjsim.Lens("fisheye", distortion, intrinsic, (width, height))


def fisheye_radius(angle: Any, distortion: Any) -> Any:
    return angle * np.polynomial.polynomial.polyval(angle**2, [1, *distortion[:4]])


def rays(camera: mjsim.CameraMatrices, samples: int = 1) -> Array:
    """Unit rays in the camera's frame, `samples` by `samples` in each pixel. NaN for none."""
    size = camera.height * samples, camera.width * samples
    pixels = (np.moveaxis(np.indices(size)[::-1], 0, -1) + 0.5) / samples - 0.5
    if not camera.fisheye:
        flat = cv2.undistortPoints(
            pixels.reshape(-1, 1, 2), camera.intrinsic, camera.distortion, criteria=(1, 200, 0)
        )
        ways = np.dstack([flat.reshape(*size, 2), np.ones(size)])
        return ways / np.linalg.norm(ways, axis=-1, keepdims=True)
    # OpenCV's inverse stops at 90 degrees.
    flat = (pixels - camera.intrinsic[:2, 2]) / np.diag(camera.intrinsic)[:2]
    angles = np.linspace(0, np.pi, 100_001)
    radii = fisheye_radius(angles, camera.distortion)
    growing = np.logical_and.accumulate(np.diff(radii, prepend=-1) > 0)
    radius = np.linalg.norm(flat, axis=-1, keepdims=True)
    angle = np.interp(radius, radii[growing], angles[growing], right=np.nan)
    return np.dstack([flat * np.sin(angle) / np.maximum(radius, 1e-30), np.cos(angle)])


def from_a_cube(reference: Reference, sim: mjsim.MjSim, width: int, height: int) -> Array:
    """Camera 0's picture from six of OpenGL's, which are four times as fine, at 16 samples a pixel.

    The camera must be fixed to the world. A headlight would turn with each face.
    """
    camera = sim.camera_matrices(width, height, camera_id=0)
    ways = rays(camera, 4) @ camera.extrinsic[:3, :3]
    cube = mjsim.MjSim(copy.copy(sim.model))
    cube.set_state(sim.get_state())
    cube.render_context.flags[:] = sim.render_context.flags
    focal = 4 * camera.intrinsic[0, 0]
    side = 2 * int(focal) + 8
    cube.model.cam_fovy[0] = 2 * np.degrees(np.arctan(side / 2 / focal))
    samples = np.zeros(ways.shape, np.float32)
    for back in (*np.eye(3), *-np.eye(3)):
        inside = -ways @ back >= np.abs(ways).max(-1)
        if not inside.any():
            continue
        right = np.roll(back, 1)
        axes = np.stack([right, np.cross(back, right), back], -1)
        mujoco.mju_mat2Quat(cube.model.cam_quat[0], axes.ravel())
        picture = reference.render(cube, side, side, 0).rgb.astype(np.float32)
        x, y, z = np.moveaxis(np.where(inside[..., None], ways @ axes, -1), -1, 0)
        columns, rows = ((side - 1) / 2 + focal * np.array([-x, y]) / z).astype(np.float32)
        samples[inside] = cv2.remap(picture, columns, rows, cv2.INTER_LINEAR)[inside]
    return samples.reshape(height, 4, width, 4, 3).mean((1, 3)).round().astype(np.uint8)


def likeness(
    reference: Reference, stage: str, lens: mjsim.Lens, size: tuple[int, int], fill: bool = True
) -> float:
    """The PSNR against the cube, without highlights. Without a `fill` light, shadows are black."""
    feature = STAGES[stage]
    lights = SUN + FILL if fill else SUN
    sim = staged(lens, feature._replace(settings=feature.settings + MATTE, lights=lights))
    return psnr(sim.render(*size, camera_id=0), from_a_cube(reference, sim, *size))
