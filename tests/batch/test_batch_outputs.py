"""A batch's normals, backgrounds, matrices, points and rays are those of lone sims."""

import numpy as np
import playground
import pytest
from arrays import LAYOUTS, Targets
from playground import assert_same_states, step_both, twins
from support import same

import mjsim

COUNT = 5
SLEEP = '<flag sleep="enable"/>'  # which gives each simulation a data of its own
RNG = np.random.default_rng(0)
SKIES = RNG.integers(0, 256, (COUNT, 2, 13, 18, 3), np.uint8)
ORIGINS = RNG.uniform([-0.8, -0.2, 1], [0.8, 0.2, 1], (COUNT, 200, 3))
DIRECTIONS = RNG.normal([0, 0, -1], 0.1, (COUNT, 200, 3))


@pytest.fixture(params=[(1, ""), (3, ""), (2, SLEEP)], ids=["one thread", "three", "own datas"])
def pair(request):
    threads, flags = request.param
    with mjsim.MjSimBatch(playground.model(flags), COUNT, 10, threads) as batch:
        sims = twins(batch)
        for field, index, values in (
            ("cam_fovy", 0, np.linspace(50, 90, COUNT)),
            ("cam_pos", (0, 2), np.linspace(0.5, 1, COUNT)),
            ("hfield_data", 4, np.linspace(0.2, 1, COUNT)),
        ):
            for row, sim, value in zip(batch.expand(field), sims, values, strict=True):
                row[index] = getattr(sim.model, field).reshape(row.shape)[index] = value
        step_both(batch, sims, 10)
        yield batch, sims
        step_both(batch, sims, 3)
        assert_same_states(batch, sims)


def test_normals(pair):
    batch, sims = pair
    options = {"camera_id": 0, "rgb": False, "normals": True}
    assert same(batch.render(31, 22, **options), [sim.render(31, 22, **options) for sim in sims])


def test_backgrounds_for_all_for_each_and_for_each_camera(pair):
    batch, sims = pair
    ids = [4, 0, 2]
    for skies in (SKIES[0, 0], SKIES[:3, 0], SKIES[:3], SKIES[:1], SKIES[:3, :1]):
        spread = np.broadcast_to(skies[:, None] if skies.ndim == 4 else skies, SKIES[:3].shape)
        expected = [
            [
                sims[sim].render(18, 13, camera_id=c, background=sky)
                for c, sky in zip((0, -1), own, strict=True)
            ]
            for sim, own in zip(ids, spread, strict=True)
        ]
        assert same(batch.render_cameras(18, 13, [0, -1], background=skies, ids=ids), expected)
        if skies.ndim < 5:
            out = np.zeros((3, 3, 13, 18), np.uint8).transpose(0, 2, 3, 1)
            batch.render(18, 13, camera_id=0, background=skies, ids=ids, out=out)
            assert same(out, [views[0] for views in expected])
    with pytest.raises(ValueError, match=r"\(13, 18, 3\) or \(3, 13, 18, 3\), not"):
        batch.render(18, 13, background=SKIES[:, 0], ids=ids)


@pytest.mark.parametrize("camera", [0, -1])
def test_matrices_and_points(pair, camera):
    batch, sims = pair
    for ids in (None, [3, 1], []):
        cameras = batch.camera_matrices(31, 22, camera_id=camera, ids=ids)
        depths = batch.render(31, 22, camera_id=camera, rgb=False, depth=True, ids=ids)
        points = mjsim.depth_to_points(depths, cameras)
        assert points.shape == (*depths.shape, 3) and cameras[5:7] == (31, 22)
        for row, sim in enumerate(range(COUNT) if ids is None else ids):
            own = sims[sim].camera_matrices(31, 22, camera_id=camera)
            assert same([field[row] for field in cameras[:5] + cameras[7:]], own[:5] + own[7:])
            np.testing.assert_array_equal(points[row], mjsim.depth_to_points(depths[row], own))
    with pytest.raises(ValueError, match="the same ids"):
        mjsim.depth_to_points(np.ones((2, 22, 31)), batch.camera_matrices(31, 22))


def test_matrices_and_rays_keep_the_markers_for_the_next_frame(pair):
    batch, _ = pair
    plain, rays = batch.render(20, 20), batch.cast_rays(ORIGINS, DIRECTIONS)
    batch.render_context.add_marker(size=0.4)
    batch.camera_matrices(20, 20)
    assert same(batch.cast_rays(ORIGINS, DIRECTIONS), rays)
    assert not np.array_equal(batch.render(20, 20), plain)


@pytest.mark.parametrize(
    "options", [{}, {"flg_static": False, "bodyexclude": "box"}, {"site": "box"}], ids=str
)
def test_rays(pair, options):
    batch, sims = pair
    poses = batch.geom_xpos.copy()
    for origins, directions in (
        (ORIGINS, DIRECTIONS),
        (ORIGINS[0], DIRECTIONS[0, 0]),
        (ORIGINS[:, :1], DIRECTIONS[0]),
    ):
        rays = zip(sims, *np.broadcast_arrays(origins, directions, ORIGINS)[:2], strict=True)
        expected = [sim.cast_rays(*own, **options) for sim, *own in rays]
        distances, geoms = batch.cast_rays(origins, directions, **options)
        assert all(map(same, zip(distances, geoms, strict=True), expected))
        assert len(np.unique(distances, axis=0)) > 1
    assert np.array_equal(batch.geom_xpos, poses)


def test_rays_of_some_into_any_layout(pair):
    batch, _ = pair
    expected = [values[[4, 1]] for values in batch.cast_rays(ORIGINS, DIRECTIONS)]
    for layout in LAYOUTS:
        targets = Targets(layout, expected)
        batch.cast_rays(ORIGINS[[4, 1]], DIRECTIONS[[4, 1]], ids=[4, 1], out=targets.views)
        targets.check()
    assert batch.cast_rays(ORIGINS[0], DIRECTIONS[0], ids=[])[0].shape == (0, 200)
    with pytest.raises(ValueError, match=r"broadcast to \(1, k, 3\)"):
        batch.cast_rays(ORIGINS, DIRECTIONS, ids=[1])


def test_rays_and_matrices_need_no_opengl():
    with mjsim.MjSimBatch(playground.model(), COUNT, backend="egl", device_id=99) as batch:
        assert batch.cast_rays(ORIGINS, DIRECTIONS)[0].min() > 0
        assert batch.camera_matrices(8, 8).extrinsic.shape == (COUNT, 4, 4)
    with pytest.raises(RuntimeError, match="closed"):
        batch.cast_rays(ORIGINS, DIRECTIONS)
