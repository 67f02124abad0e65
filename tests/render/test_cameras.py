import numpy as np
import pytest
from arrays import LAYOUTS, Targets
from scenes.features import FEATURES
from support import everything, world

import mjsim


def test_matrices_of_a_plain_camera():
    camera = world('<geom size=".1"/>').render_context.camera_matrices(64, 48, camera_name="top")
    focal = 24 / np.tan(np.radians(22.5))
    np.testing.assert_allclose(
        camera.intrinsic, [[focal, 0, 31.5], [0, focal, 23.5], [0, 0, 1]], rtol=1e-6
    )
    np.testing.assert_allclose(camera.extrinsic @ [1, 1, 0, 1], [1, -1, 2, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "camera"),
    [("primitives", 0), ("primitives", -1), ("intrinsics", 0), ("orthographic", 0)],
)
def test_the_point_cloud_lies_on_the_geoms(name, camera):
    sim = FEATURES[name].sim()
    _, depth, ids = everything(sim, 120, 70, camera)
    matrices = sim.render_context.camera_matrices(120, 70, camera_id=camera)
    points, geom = mjsim.depth_to_points(depth, matrices), ids[..., 0]
    assert np.isnan(points[geom < 0]).all() and (geom < 0).any()
    assert np.abs(points[geom == 0, 2]).max() < 1e-4
    radii = np.linalg.norm(points[geom == 1] - sim.data.geom_xpos[1], axis=-1)
    assert len(radii) > 20
    np.testing.assert_allclose(radii, sim.model.geom_size[1, 0], rtol=0.01)


def test_a_depth_of_another_size_is_refused(tabletop):
    with pytest.raises(ValueError, match="camera_matrices"):
        mjsim.depth_to_points(np.ones((8, 8)), tabletop.render_context.camera_matrices(8, 6))


def points_by_numpy(depth, camera):
    z = np.asarray(depth, float)
    rows, columns = np.indices(z.shape)
    points = np.stack([columns, rows, np.ones_like(z)], -1) @ np.linalg.inv(camera.intrinsic).T
    points *= 1 if camera.orthographic else z[..., None]
    points[..., 2] = z
    points[z >= camera.far * (1 - 1e-6)] = np.nan
    return ((points - camera.extrinsic[:3, 3]) @ camera.extrinsic[:3, :3]).astype(np.float32)


@pytest.mark.parametrize("name", ["intrinsics", "orthographic"])
@pytest.mark.parametrize("size", [(1, 1), (40, 30), (33, 7)])
def test_points_follow_the_definition_for_any_depth(name, size):
    sim = FEATURES[name].sim()
    camera = sim.camera_matrices(*size, camera_id=0)
    camera.intrinsic[0, 1] = 0.3  # a user's own calibration may have skew
    depth = sim.render(*size, camera_id=0, rgb=False, depth=True)
    depth.flat[1:5] = [np.nan, np.inf, 0, -1][: depth.size - 1] or 0
    whole = np.arange(depth.size).reshape(depth.shape)
    for given in (depth, depth.astype(float), np.asfortranarray(depth), depth.tolist(), whole):
        points = mjsim.depth_to_points(given, camera)
        assert points.dtype == np.float32 and points.flags.c_contiguous
        with np.errstate(invalid="ignore"):
            np.testing.assert_allclose(points, points_by_numpy(given, camera), 2e-7, 1e-12)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_points_of_many_pictures_come_from_and_go_to_any_layout(tabletop, layout):
    camera = tabletop.camera_matrices(9, 5)
    depths = np.random.default_rng(0).random((2, 3, 5, 9), np.float32)
    expected = np.array([[mjsim.depth_to_points(z, camera) for z in row] for row in depths])
    source = LAYOUTS[layout](depths.shape, depths.dtype)[1]
    source[...] = depths
    targets = Targets(layout, [expected])
    assert mjsim.depth_to_points(source, camera, out=targets.views[0]) is targets.views[0]
    targets.check()


def test_points_refuse_a_wrong_out(tabletop):
    camera, points = tabletop.camera_matrices(9, 5), np.ones((5, 9, 3), np.float32)
    with pytest.raises(ValueError, match="overlaps"):
        mjsim.depth_to_points(points[..., 0], camera, out=points)
    with pytest.raises(ValueError, match=r"float32 of shape \(2, 5, 9, 3\)"):
        mjsim.depth_to_points(np.ones((2, 5, 9)), camera, out=points)
    assert (points == 1).all()


def test_a_camera_without_a_view_has_no_matrices(tabletop):
    tabletop.model.cam_fovy[0] = 0
    with pytest.raises(ValueError, match="fovy"):
        tabletop.camera_matrices(8, 8, camera_id=0)
