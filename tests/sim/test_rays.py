"""`cast_rays` is `mj_ray`, bit for bit."""

import pickle

import mujoco
import numpy as np
import pytest
from arrays import Exported
from scenes.features import FEATURES
from support import mj_rays, same, wander, world

import mjsim

DOWN = [0, 0, -1]


def rays(count, centre=(0, 0, 0.3), spread=0.5):
    """From all around towards the middle, and not of unit length."""
    rng = np.random.default_rng(0)
    origins = rng.normal(centre, 2 * spread, (count, 3))
    return origins, rng.normal(centre, spread / 2, (count, 3)) - origins


@pytest.mark.parametrize("name", ["primitives", "meshes", "height_field", "sdf", "flex", "groups"])
def test_every_shape(name):
    sim = FEATURES[name].sim()
    sim.forward()
    distances, geoms = sim.cast_rays(*rays(300))
    assert (distances.dtype, geoms.dtype) == (np.float64, np.int32)
    assert same((distances, geoms), mj_rays(sim, *rays(300)))
    assert geoms.max() >= 0 and np.array_equal(distances == -1, geoms == -1)


def test_each_filter_is_mj_rays(tabletop):
    tabletop.model.geom_group[::2] = 4
    block = tabletop.model.body("block").id
    given = rays(500, tabletop.data.xpos[block], 0.2)
    everything = tabletop.cast_rays(*given, bodyexclude=-1)
    assert same(everything, mj_rays(tabletop, *given))
    mask = np.array([1, 1, 1, 1, 0, 1], np.uint8)
    for ours, theirs in [
        ({"geomgroup": mask.astype(bool).tolist()}, {"geomgroup": mask}),
        ({"flg_static": False}, {"flg_static": False}),
        ({"bodyexclude": "block"}, {"bodyexclude": block}),
        ({"bodyexclude": 0}, {"bodyexclude": 0}),
    ]:
        result = tabletop.cast_rays(*given, **ours)
        assert same(result, mj_rays(tabletop, *given, **theirs)) and not same(result, everything)


def test_rays_see_the_current_state_and_leave_the_data_alone(tabletop):
    given = rays(300, (0.1, 0, 0.6), 0.2)
    wander(tabletop, 20)
    before, stale = pickle.dumps(tabletop.data), mj_rays(tabletop, *given)
    result = tabletop.cast_rays(*given)
    assert pickle.dumps(tabletop.data) == before
    tabletop.forward()
    assert same(result, mj_rays(tabletop, *given)) and not same(result, stale)


def test_rays_agree_with_the_depth(tabletop):
    wander(tabletop, 20)
    tabletop.render_context.vopt.sitegroup[:] = 0
    camera = tabletop.camera_matrices(40, 30, camera_name="wrist")
    depth = tabletop.render(40, 30, camera_name="wrist", rgb=False, depth=True)
    eye, ahead = (
        mjsim.depth_to_points(np.full((30, 40), z), camera).reshape(-1, 3) for z in (0, 1)
    )
    distances, geoms = tabletop.cast_rays(eye, ahead - eye)
    assert np.mean(np.abs(distances - depth.ravel())[geoms >= 0] < 1e-3) > 0.98


def test_rays_from_a_site_move_with_it():
    sim = world(
        '<geom type="plane" size="0 0 1"/><body name="drone" pos="0 0 1"><freejoint/>'
        '<geom size=".1"/><site name="lidar" pos="0 0 .05" zaxis="0 0 -1"/></body>'
    )
    sim.data.qpos[2:7] = 2, np.cos(np.pi / 6), np.sin(np.pi / 6), 0, 0  # rolled by 60 degrees
    distances, geoms = sim.cast_rays([[0, 0, 0], [0, 0, 1]], [0, 0, 1], site="lidar", bodyexclude=1)
    np.testing.assert_allclose(distances, [4.05, 3.05])
    assert geoms.tolist() == [0, 0]


@pytest.mark.parametrize("name", ["meshes", "height_field", "sdf"])
def test_threads_share_the_rays(name):
    sim, given = FEATURES[name].sim(), rays(2500)
    expected = mj_rays(sim, *given)
    for threads in (1, 3, None):
        assert same(sim.cast_rays(*given, threads=threads), expected)


def test_any_numbers_will_do():
    sim = world('<geom type="plane" size="0 0 1"/>')
    assert same(sim.cast_rays([0, 0, 3], [DOWN, [0, 0, -2], [0, 0, 1]]), ([3, 1.5, -1], [0, 0, -1]))
    assert same(sim.cast_rays(Exported(np.float32([0, 0, 3])), DOWN), ([3], [0]))
    assert sim.cast_rays(np.zeros((0, 3)), DOWN)[0].shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"origins": [[0, 0, 1], [0, np.nan, 1]]}, r"origins\[1\] is NaN"),
        ({"directions": [0, 0, -np.inf]}, "directions is NaN, infinite or huge"),
        ({"directions": [DOWN, [0, 0, 0]]}, r"directions\[1\] has no length"),
        ({"directions": [DOWN] * 3}, r"broadcast to \(k, 3\)"),
        ({"directions": [[DOWN] * 2] * 2}, r"broadcast to \(k, 3\)"),
        ({"origins": [0, 1]}, "axis of 3"),
        ({"origins": [[0, 0, 1], [0]]}, "differ in length"),
        ({"origins": "here"}, "real numbers"),
        ({"geomgroup": [0, 2]}, "each of the 6 groups"),
        ({"geomgroup": [0, 1, 2, 3, 4, 5]}, "a 0 or 1"),
        ({"bodyexclude": "nobody"}, "no body 'nobody'.*block"),
        ({"bodyexclude": 99}, "no body 99"),
        ({"site": "lidar"}, "no site 'lidar'.*goal"),
        ({"threads": 0}, "threads"),
        ({"out": np.zeros(2)}, "two arrays"),
        ({"out": (np.zeros(2), np.zeros(2, np.int64))}, "geoms must be int32"),
    ],
)
def test_wrong_arguments_are_refused_before_anything_is_written(tabletop, arguments, complaint):
    out = np.zeros(2), np.zeros(2, np.int32)
    with pytest.raises((TypeError, ValueError), match=complaint):
        tabletop.cast_rays(
            **{"origins": [[0, 0, 1]] * 2, "directions": DOWN, "out": out, **arguments}
        )
    assert not out[0].any()


@pytest.mark.parametrize("dataid", [-1, 99])
def test_a_mesh_that_is_not_there_is_named(dataid):
    sim = FEATURES["meshes"].sim()
    sim.model.geom_dataid[sim.model.geom_type == mujoco.mjtGeom.mjGEOM_MESH] = dataid
    with pytest.raises(mjsim.MujocoException, match="geom_dataid"):
        sim.cast_rays(*rays(50))


def test_a_state_that_is_not_finite_hides_only_what_it_moves(tabletop):
    tabletop.data.qpos[:] = np.nan
    given = rays(200)
    mujoco.mj_kinematics(tabletop.model, tabletop.data)
    assert same(tabletop.cast_rays(*given), mj_rays(tabletop, *given))


def test_a_closed_sim_casts_nothing(tabletop):
    tabletop.cast_rays([0, 0, 1], DOWN)
    tabletop.close()
    with pytest.raises(RuntimeError, match="closed"):
        tabletop.cast_rays([0, 0, 1], DOWN)
