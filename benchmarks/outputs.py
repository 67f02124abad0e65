"""What backgrounds, normals and strides add to a frame, and the speed of points and rays."""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import mujoco
import numpy as np
import scenes
from timing import best_of, shaking

import mjsim

SCENES = ["dmc/cheetah", "dmc/walker", "dmc/humanoid", "gym/ant", "robot/fetch", "robot/panda"]
SIZES = [(84, 84), (224, 224), (640, 480)]
STATES, ROUNDS, SIMULATIONS, RAYS = 8, 7, 32, 1024


def seconds(sim: mjsim.MjSim, jobs: Sequence[Callable[[], object]]) -> list[float]:
    """Each job's mean time for a frame. The jobs take turns at drawing a moving scene."""
    sim.reset()
    poses = [sim.data.qpos.copy() for _ in scenes.motion(sim, STATES)]
    best = np.full((len(jobs), STATES), np.inf)
    for _ in range(ROUNDS):
        for job, times in zip(jobs, best, strict=True):
            for state, pose in enumerate(poses):
                sim.data.qpos[:] = pose
                draw = shaking(sim.model, job)
                start = time.perf_counter()
                draw()
                times[state] = min(times[state], time.perf_counter() - start)
    return list(best.mean(axis=1))


def frame_costs(scene: scenes.Scene, width: int, height: int) -> list[float]:
    sim = mjsim.MjSim(scene.model)
    draw = partial(sim.render, width, height, camera_id=scene.camera)
    picture = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    planes = np.empty((3, height, width), np.uint8).transpose(1, 2, 0)
    plain, background, strided, rgbd, rgbdn, depth, normals = seconds(
        sim,
        [
            draw,
            partial(draw, background=picture),
            partial(draw, out=planes),
            partial(draw, depth=True),
            partial(draw, depth=True, normals=True),
            partial(draw, rgb=False, depth=True),
            partial(draw, rgb=False, depth=True, normals=True),
        ],
    )
    return [background / plain, strided / plain, depth / plain, normals / depth, rgbdn / rgbd]


def frames() -> None:
    loaded = [scenes.load(name) for name in SCENES]
    print(
        "| Size | A background | A channels-first `out` | Depth alone "
        "| Normals, beside depth alone | Normals, beside colour and depth |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for width, height in SIZES:
        columns = zip(*(frame_costs(scene, width, height) for scene in loaded), strict=True)
        cells = [f"{statistics.geometric_mean(c):.2f} / {max(c):.2f}" for c in columns]
        print(f"| {width}x{height} | {' | '.join(cells)} |")


def points_by_numpy(depth: np.ndarray, camera: mjsim.CameraMatrices) -> np.ndarray:
    rows, columns = np.indices(depth.shape)
    rays = np.stack([columns, rows, np.ones(depth.shape)], -1) @ np.linalg.inv(camera.intrinsic).T
    points = rays * np.where(depth < camera.far * (1 - 1e-6), depth, np.nan)[..., None]
    return ((points - camera.extrinsic[:3, 3]) @ camera.extrinsic[:3, :3]).astype(np.float32)


def points() -> None:
    scene = scenes.load("robot/fetch")
    sim = mjsim.MjSim(scene.model)
    camera = sim.camera_matrices(640, 480, camera_id=scene.camera)
    depth = sim.render(640, 480, camera_id=scene.camera, rgb=False, depth=True)
    ours, peer = best_of(
        [partial(convert, depth, camera) for convert in (mjsim.depth_to_points, points_by_numpy)],
        20,
    )
    print(f"| `depth_to_points`, 640x480 | {1e3 * ours:.2f} ms | NumPy: {1e3 * peer:.1f} ms |")


def rays() -> None:
    """A lidar on the back of each of a batch of walking ants."""
    model = scenes.load("gym/ant").model
    batches = [mjsim.MjSimBatch(model, SIMULATIONS, 20, threads) for threads in (1, None)]
    actions = np.random.default_rng(0).uniform(-1, 1, batches[0].ctrl.shape)
    for batch in batches:
        batch.step(actions)
    turn, tilt = np.meshgrid(np.linspace(0, 2 * np.pi, RAYS // 16), np.linspace(-1.5, 0.2, 16))
    directions = np.stack([np.cos(turn), np.sin(turn), np.tan(tilt)], -1).reshape(-1, 3)
    origins = batches[0].qpos[:, None, :3] + [0, 0, 0.4]
    data, geom = mujoco.MjData(model), np.zeros(1, np.int32)

    def loop() -> None:
        for pose, (origin,) in zip(batches[0].qpos, origins, strict=True):
            data.qpos[:] = pose
            mujoco.mj_kinematics(model, data)
            for direction in directions:
                mujoco.mj_ray(model, data, origin, direction, None, 1, -1, geom)

    jobs = [partial(batch.cast_rays, origins, directions) for batch in batches]
    one, many, peer = (1e9 * t / (SIMULATIONS * RAYS) for t in best_of([*jobs, loop], 7))
    print(f"| `cast_rays`, one thread | {one:.0f} ns a ray | A loop of `mj_ray`: {peer:.0f} ns |")
    print(f"| `cast_rays`, {batches[1].threads} threads | {many:.0f} ns a ray | |")


if __name__ == "__main__":
    frames()
    print("\n| Call | mjsim | Peer |\n|---|--:|--:|")
    points()
    rays()
