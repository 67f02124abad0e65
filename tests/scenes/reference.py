"""`mujoco.Renderer` on OSMesa, in a process of its own, and measures of likeness to its picture."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Pictures(NamedTuple):
    rgb: Array
    depth: Array
    segmentation: Array


class Reference:
    """Draws what a sim's `render_context` would: its state, camera, options and flags."""

    def __init__(self) -> None:
        environment = {**os.environ, "MUJOCO_GL": "osmesa", "PYOPENGL_PLATFORM": "osmesa"}
        self._process = subprocess.Popen(
            [sys.executable, __file__], env=environment, stdin=-1, stdout=-1
        )

    def render(
        self, sim: Any, width: int, height: int, camera: int = -1, markers: Sequence[Any] = ()
    ) -> Pictures:
        """Each marker is the arguments of `mjv_initGeom`: type, size, pos, mat and rgba."""
        assert self._process.stdin and self._process.stdout
        view = sim.render_context._settings()
        if camera >= 0:
            view["cam"].update(type=int(mujoco.mjtCamera.mjCAMERA_FIXED), fixedcamid=camera)
        pickle.dump((sim.data, width, height, view, markers), self._process.stdin)
        self._process.stdin.flush()
        return Pictures(*pickle.load(self._process.stdout))

    def close(self) -> None:
        self._process.communicate()


def _draw(
    data: mujoco.MjData, width: int, height: int, view: dict[str, Any], markers: Sequence[Any]
) -> tuple[Array, ...]:
    model = data.model
    model.vis.global_.offwidth, model.vis.global_.offheight = width, height
    camera, option = mujoco.MjvCamera(), mujoco.MjvOption()
    for struct, fields in ((camera, view["cam"]), (option, view["vopt"])):
        for name, value in fields.items():
            setattr(struct, name, value)
    mujoco.mj_forward(model, data)

    def prepared() -> mujoco.Renderer:
        renderer = mujoco.Renderer(model, height, width)
        renderer.update_scene(data, camera, option)
        scene = renderer.scene
        scene.flags[:] = view["flags"]
        for shape, *arrays in markers:
            geom = scene.geoms[scene.ngeom]
            mujoco.mjv_initGeom(geom, shape, *map(np.ravel, arrays))
            geom.category, geom.segid = mujoco.mjtCatBit.mjCAT_DECOR, scene.ngeom
            geom.objtype, geom.objid = mujoco.mjtObj.mjOBJ_UNKNOWN, -1
            scene.ngeom += 1
        return renderer

    with prepared() as renderer:
        rgb = renderer.render()
    # Multisampling would blend the ids, and move the depth off the centre of the pixel.
    model.vis.quality.offsamples = model.vis.quality.shadowsize = 0
    with prepared() as renderer:
        renderer.enable_depth_rendering()
        depth = renderer.render()
        renderer.enable_segmentation_rendering()
        return rgb, depth, renderer.render()


def psnr(a: Array, b: Array) -> float:
    """In decibels, and 99 for equal pictures."""
    error = np.mean((a.astype(np.float64) - b) ** 2)
    return float(10 * np.log10(255**2 / error)) if error else 99.0


def away_from_outlines(pictures: Pictures) -> Array:
    """The pixels whose eight neighbours show the same object."""
    ids = np.pad(pictures.segmentation, ((1, 1), (1, 1), (0, 0)), mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(ids, (3, 3), axis=(0, 1))
    return np.all(windows == pictures.segmentation[..., None, None], axis=(2, 3, 4))


def geometry_agreement(model: mujoco.MjModel, ours: Pictures, theirs: Pictures) -> float:
    """The share of pixels away from outlines with equal ids and a depth within tolerance.

    That is 0.1%, or 1% on spheres, capsules, ellipsoids, cylinders and tendons. The background has
    no depth to compare: the reference's strays from the far plane by rounding.
    """
    objid, objtype = np.moveaxis(theirs.segmentation, -1, 0)
    shape = mujoco.mjtGeom
    curves = [shape.mjGEOM_SPHERE, shape.mjGEOM_CAPSULE, shape.mjGEOM_ELLIPSOID]
    curves = [int(curve) for curve in (*curves, shape.mjGEOM_CYLINDER)]
    curved = objtype == int(mujoco.mjtObj.mjOBJ_TENDON)
    for kind, types in (("GEOM", model.geom_type), ("SITE", model.site_type)):
        curved_ids = np.flatnonzero(np.isin(types, curves))
        of_kind = objtype == int(getattr(mujoco.mjtObj, f"mjOBJ_{kind}"))
        curved |= of_kind & np.isin(objid, curved_ids)
    error = np.abs(ours.depth / theirs.depth - 1)
    close = (error <= np.where(curved, 0.01, 0.001)) | (objtype < 0)
    same = np.all(ours.segmentation == theirs.segmentation, axis=-1)
    return float(np.mean((close & same)[away_from_outlines(theirs)]))


def effect_error(ours: Array, theirs: Array, without: Array) -> float:
    """Our mean error on the pixels that an effect changes, as a share of that change."""
    change = np.abs(theirs.astype(np.float64) - without)
    changed = change.max(axis=-1) > 2
    if not changed.any():
        return float("nan")
    return float(np.abs(theirs.astype(np.float64) - ours)[changed].mean() / change[changed].mean())


def _serve() -> None:
    from portable import keep_one_gl_context  # this file runs as a script

    keep_one_gl_context()
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # MuJoCo prints its warnings
    requests = open(0, "rb")  # noqa: SIM115
    while requests.peek(1):
        pickle.dump(_draw(*pickle.load(requests)), answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
