"""Compares the renderer's mesh path with packet ray casting, on the meshes of the robot scenes.

The rays only find their hits, from directions made beforehand. Our time is that of a whole shaded
frame, and for shadows what they add to it.
"""

import ctypes
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import mujoco
import numpy as np
import scenes
from scenes.reference import Array
from timing import best_of

import mjsim

_HERE = Path(__file__).parent
_SAMPLES = np.array([[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]]) - 0.5
_FAR = 1e3


def _pointer(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


class RayCaster:
    def __init__(self, library: ctypes.CDLL, sim: mjsim.MjSim, geoms: Array) -> None:
        self._library, model, trees = library, sim.model, []
        library.build.restype = ctypes.c_void_p
        for mesh in model.geom_dataid[geoms]:
            faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
            corners = model.mesh_vert[model.mesh_vertadr[mesh] + faces]
            trees.append(library.build(_pointer(corners), len(faces)))
        self._trees = np.array(trees, np.uintp)
        turns = sim.data.geom_xmat[geoms].reshape(-1, 3, 3)
        shifts = -np.einsum("gi,gij->gj", sim.data.geom_xpos[geoms], turns)
        self._to_local = np.concatenate([turns, shifts[:, None]], 1).astype(np.float32)

    def packets(self, origins: Array, ways: Array) -> Array:
        lanes = self._library.lanes_in_packet()
        rays = np.concatenate(np.broadcast_arrays(origins, ways), -1).reshape(-1, 6)
        whole = rays[: len(rays) // lanes * lanes].reshape(-1, lanes, 6)
        return np.ascontiguousarray(whole.swapaxes(1, 2), np.float32)

    def trace(self, packets: Array, reach: float, shadow: bool) -> Array:
        found = np.full(packets.size // 6, reach, np.float32)
        geoms = _pointer(self._trees), _pointer(self._to_local), len(self._trees)
        self._library.trace(*geoms, _pointer(packets), len(packets), _pointer(found), shadow)
        return found


def _in_blocks(pixels: Array, side: int) -> Array:
    blocks = pixels.reshape(len(pixels) // side, side, -1, side, *pixels.shape[2:])
    return blocks.swapaxes(1, 2).reshape(-1, *pixels.shape[2:])


def compare(library: ctypes.CDLL, name: str, size: int) -> list[float]:
    """Seconds for the view by us and by rays, then for the shadows."""
    model, camera = scenes.load(name)
    meshes = (model.geom_type == int(mujoco.mjtGeom.mjGEOM_MESH)) & (model.geom_group < 3)
    model.geom_group[~meshes], model.site_group[:], model.light_castshadow[:] = 5, 5, True
    sim = mjsim.MjSim(model)
    list(scenes.motion(sim, 20))
    contexts = [
        mjsim.MjRenderContextOffscreen(sim, shadows=shadows, reflections=False)
        for shadows in (False, True)
    ]
    for context in contexts:
        context.flags[int(mujoco.mjtRndFlag.mjRND_SKYBOX)] = False
    lens = contexts[0].camera_matrices(size, size, camera_id=camera)
    depth = contexts[0].render(size, size, camera_id=camera, depth=True)[1]

    caster = RayCaster(library, sim, np.flatnonzero(meshes))
    samples = _in_blocks(np.indices((size, size)).T, 2)[:, None] + _SAMPLES
    ways = np.insert(samples, 2, 1, -1) @ np.linalg.inv(lens.intrinsic).T @ lens.extrinsic[:3, :3]
    view = caster.packets(sim.data.cam_xpos[camera], ways)
    covered = np.mean(caster.trace(view, _FAR, False) < _FAR)
    if abs(covered / np.mean(depth < lens.far) - 1) > 0.1:
        raise RuntimeError(f"The rays and the renderer see different pictures of {name}.")

    # One ray for each covered pixel and light, which stops short of the surface.
    points = _in_blocks(mjsim.depth_to_points(depth, lens), 4)
    points = points[~np.isnan(points[:, 0])]
    directional = model.light_type == int(mujoco.mjtLightType.mjLIGHT_DIRECTIONAL)
    to_lights = [
        -10 * sim.data.light_xdir[i] if directional[i] else sim.data.light_xpos[i] - points
        for i in range(model.nlight)
    ]
    shadows = np.concatenate([caster.packets(points + way, 1e-9 - way) for way in to_lights])

    plain, shadowed, view_rays, shadow_rays = best_of(
        [
            *(partial(context.render, size, size, camera_id=camera) for context in contexts),
            partial(caster.trace, view, _FAR, False),
            partial(caster.trace, shadows, 0.9995, True),
        ],
        rounds=20,
    )
    return [plain, view_rays, shadowed - plain, shadow_rays]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-std=c++17", "-O3", "-march=native", "-Wall", "-shared", "-fPIC"]
        sources = [f"-I{_HERE.parent}", str(_HERE / "mesh_rays.cc")]
        subprocess.run(["c++", *flags, *sources, "-o", f"{folder}/rays.so"], check=True)
        library = ctypes.CDLL(f"{folder}/rays.so")
    print("| Meshes of | Size | View: ours / rays | Shadows: ours / rays |\n|---|---|---|---|")
    for name in scenes.ROBOTS:
        for size in (84, 224):
            a, b, c, d = (f"{1e3 * seconds:.2f}" for seconds in compare(library, name, size))
            print(f"| {name} | {size} | {a} / {b} ms | {c} / {d} ms |", flush=True)


if __name__ == "__main__":
    main()
