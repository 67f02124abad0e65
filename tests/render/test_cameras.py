import numpy as np
import pytest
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
