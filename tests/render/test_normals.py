"""Normals against the shapes' equations, MuJoCo's rays and the slope of the depth."""

import mujoco
import numpy as np
import pytest
from scenes.features import FEATURES
from support import quick_if, same, world

import mjsim

ALL = {"depth": True, "segmentation": True, "normals": True}
GEOM = int(mujoco.mjtObj.mjOBJ_GEOM)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def degrees(first, second):
    return np.degrees(
        np.arcsin(np.linalg.norm(unit(first) - unit(second), axis=-1).clip(0, 2) / 2) * 2
    )


def survey(sim, width=161, height=122):
    """Returns each pixel's point, id, normal and direction of view."""
    camera = sim.camera_matrices(width, height, camera_id=0)
    depth, ids, normals = sim.render(width, height, camera_id=0, rgb=False, **ALL)
    near, far = (mjsim.depth_to_points(np.full_like(depth, z), camera) for z in (0, 2))
    return mjsim.depth_to_points(depth, camera).astype(float), ids, normals, unit(far - near)


def outward(kind, size, p):
    if kind == "box":
        return np.sign(p) * np.eye(3)[np.argmax(np.abs(p) / size, -1)]
    if kind == "capsule":
        return p - [0, 0, 1] * p.clip(-size[1], size[1])
    if kind == "cylinder":
        on_cap = np.abs(np.abs(p[:, 2:]) - size[1]) < 1e-5
        return p * np.where(on_cap, [0, 0, 1], [1, 1, 0])
    return p / (size**2 if kind == "ellipsoid" else 1)


@pytest.mark.parametrize("lens", ["", 'projection="orthographic" fovy="1.6"'])
@pytest.mark.parametrize("kind", ["sphere", "ellipsoid", "capsule", "cylinder", "box"])
def test_a_primitive_has_the_normal_of_its_equation(simd, kind, lens):
    sim = world(
        f'<geom type="{kind}" size=".3 .4 .2" pos=".1 0 .1" euler="50 25 10"/>',
        camera=f'<camera pos="1 -1 1.5" zaxis="1 -1 1.5" {lens}/>',
    )
    points, ids, normals, _ = survey(sim)
    hit, turn = ids[..., 0] == 0, sim.data.geom_xmat[0].reshape(3, 3)
    local = (points[hit] - sim.data.geom_xpos[0]) @ turn
    errors = degrees(normals[hit], outward(kind, sim.model.geom_size[0], local) @ turn.T)
    assert hit.sum() > 1000
    # A pixel on a crease may have either side's, and a ball is squashed to its facets' mean.
    assert np.quantile(errors, 0.999 if kind in ("box", "cylinder") else 1) < 0.15


@pytest.mark.parametrize("name", ["meshes", "height_field", "mirror_box", "transparency"])
def test_normals_are_those_of_mujocos_rays(simd, name):
    sim = FEATURES[name].sim()
    points, ids, normals, views = survey(sim, 80, 60)
    eye, geom, theirs = sim.data.cam_xpos[0], np.zeros(1, np.int32), np.zeros(normals.shape)
    agreed = np.zeros(ids.shape[:2], bool)
    for pixel in map(tuple, np.argwhere(ids[..., 1] == GEOM)):
        view = views[pixel].astype(float)
        mujoco.mj_ray(sim.model, sim.data, eye, view, None, 1, -1, geom, theirs[pixel])
        agreed[pixel] = geom[0] == ids[pixel][0]
    for shown in np.unique(ids[agreed, 0]):
        own = agreed & (ids[..., 0] == shown)
        assert np.quantile(degrees(normals[own], theirs[own]), 0.9) < 2, shown
    assert agreed.sum() > 0.97 * np.isfinite(points[..., 0]).sum()


# Degrees, where the depth is that of the facets of a curved shape, and the normal the shape's own.
FACETS = {"both_sides": 10, "huge_ball": 10, "coarse": 45}
QUICK = ("meshes", "height_field", "skin", "flex", "markers", "both_sides", "near_plane")


@pytest.mark.parametrize("name", quick_if(QUICK.__contains__, FEATURES))
def test_normals_are_unit_face_the_camera_and_follow_the_depth(simd, name):
    sim = FEATURES[name].sim()
    for shape, size, pos, mat, rgba in FEATURES[name].markers:
        sim.render_context.add_marker(type=shape, size=size, pos=pos, mat=mat, rgba=rgba)
    camera = sim.camera_matrices(321, 242, camera_id=0)
    depth, normals = sim.render(321, 242, camera_id=0, rgb=False, depth=True, normals=True)
    points = mjsim.depth_to_points(depth, camera).astype(float)
    hit = np.isfinite(points[..., 0])
    assert not normals[~hit].any() and np.abs(normals).max() <= 1
    np.testing.assert_allclose(np.linalg.norm(normals[hit], axis=-1), 1, atol=1e-5)
    views = points - mjsim.depth_to_points(np.zeros_like(depth), camera)
    slack = FACETS.get(name, 3)
    assert np.mean(degrees(-views[hit], normals[hit]) > 90 + slack) < 0.001

    # Where the depth is smooth over 3x3 pixels, its slope gives the normal.
    centre = points[1:-1, 1:-1]
    left, right, up, down = points[1:-1, :-2], points[1:-1, 2:], points[:-2, 1:-1], points[2:, 1:-1]
    bend = np.maximum(degrees(right - centre, centre - left), degrees(down - centre, centre - up))
    smooth = bend < 3
    errors = degrees(np.cross(down - up, right - left)[smooth], normals[1:-1, 1:-1][smooth])
    if name != "wireframe":
        assert smooth.sum() > 0.4 * hit.sum()
        assert np.mean(errors > max(slack, 5)) < 0.003


def test_normals_come_last_and_change_no_other_output(tabletop):
    *others, normals = tabletop.render(150, 131, camera_id=0, **ALL)
    assert (normals.shape, normals.dtype) == ((131, 150, 3), np.float32)
    assert same(others, tabletop.render(150, 131, camera_id=0, depth=True, segmentation=True))
    assert np.array_equal(normals, tabletop.render(150, 131, camera_id=0, rgb=False, normals=True))
    context = mjsim.MjRenderContextOffscreen(tabletop, threads=3)
    views = context.render_cameras(150, 131, [1, 0], rgb=False, normals=True)
    assert np.array_equal(views[1], normals) and not np.array_equal(views[0], normals)


@pytest.mark.parametrize("size", [(1, 1), (2, 9), (5, 1), (7, 3), (9, 17), (43, 8), (129, 5)])
def test_every_pixel_of_an_odd_size_is_written_and_no_other(simd, size):
    sim = world('<geom type="plane" size="0 0 1" zaxis=".6 0 .8"/><geom size=".01" pos="5 5 5"/>')
    sim.model.cam_fovy[0] = 1
    padded = np.full((3, size[1], size[0], 3), 7, np.float32)
    sim.render(*size, camera_id=0, rgb=False, normals=True, out=padded[1])
    assert np.abs(padded[1] - [0.6, 0, 0.8]).max() < 1e-5 and (padded[::2] == 7).all()
