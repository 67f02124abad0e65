"""Meshes, their shadows, and the primitives that may stand in for them."""

import numpy as np
import pytest
from scenes.features import FEATURES
from scenes.reference import psnr
from support import everything, same, world

import mjsim


def dish(side=40):
    """A thin piece of a sphere, hollow towards the camera and the light."""
    x, z = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-0.7, 0.7, side)] * 2))
    front = np.c_[x, np.sqrt(1.1 - x * x - z * z) - 0.5, z]
    grid = np.arange(side * side).reshape(side, side)
    a, b, c, d = (k.ravel() for k in (grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]))
    faces = np.r_[np.c_[a, b, c], np.c_[a, c, d]]
    arrays = np.r_[front, front + np.array([0, 0.03, 0])], np.r_[faces, faces[:, ::-1] + grid.size]
    vertex, face = (" ".join(map(str, array.ravel())) for array in arrays)
    return mjsim.load_model_from_xml(f"""
    <mujoco><statistic extent="5"/>
      <asset><mesh name="dish" vertex="{vertex}" face="{face}" inertia="shell"/></asset>
      <worldbody>
        <light pos="1.5 -3 1" dir="-1.5 3 -1"/><camera pos="0 -2.5 0" xyaxes="1 0 0 0 0 1"/>
        <geom type="mesh" mesh="dish"/>
      </worldbody>
    </mujoco>""")


def sheet(side):
    """A square of 2 m as one layer of triangles, in an even light and with one sample a pixel."""
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, side)] * 2))
    grid = np.arange(side * side).reshape(side, side)
    a, b, c, d = (k.ravel() for k in (grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]))
    # The last vertex is only there to give the hull a volume.
    arrays = np.r_[np.c_[x, y, 0 * x], [[0, 0, -0.01]]], np.r_[np.c_[a, b, c], np.c_[a, c, d]]
    vertex, face = (" ".join(map(str, array.ravel())) for array in arrays)
    return f"""<asset><mesh name="sheet" vertex="{vertex}" face="{face}" inertia="shell"/></asset>
      <visual><quality offsamples="0"/><headlight diffuse="0 0 0" specular="0 0 0" ambient="1 1 1"/>
      </visual>"""


def crowd(quality="", shape='type="capsule" size=".02 .03"'):
    """900 shapes, whose radius is under a pixel at 128x128."""
    random = np.random.default_rng(0)
    geoms = "".join(
        f'<geom {shape} pos="{x / 10} {y / 10} .1" '
        f'euler="{random.uniform(0, 180)} {random.uniform(0, 180)} 0"/>'
        for x in range(-15, 15)
        for y in range(-15, 15)
    )
    return mjsim.load_model_from_xml(f"""
    <mujoco><visual><quality {quality}/></visual><worldbody>
      <light pos="1 1 5"/><camera pos="0 0 4"/><geom type="plane" size="2 2 .1"/>{geoms}
    </worldbody></mujoco>""")


@pytest.mark.parametrize("size", [64, 84])
def test_a_concave_mesh_shades_itself_as_the_reference_does(reference, size):
    sim = mjsim.MjSim(dish())
    assert psnr(sim.render(size, size, camera_id=0), reference.render(sim, size, size, 0).rgb) > 40


@pytest.mark.parametrize(
    "shape",
    [
        'type="capsule" size=".02 .03"',
        'type="cylinder" size=".02 .03"',
        'type="ellipsoid" size=".02 .015 .04"',
    ],
)
@pytest.mark.parametrize(("slices", "stacks", "least"), [(28, 16, 37), (16, 8, 35), (5, 3, 45)])
def test_shapes_of_a_pixel_look_like_the_reference(reference, shape, slices, stacks, least):
    """Each sample meets another facet there."""
    sim = mjsim.MjSim(crowd(f'numslices="{slices}" numstacks="{stacks}"', shape))
    assert psnr(sim.render(128, 128, camera_id=0), reference.render(sim, 128, 128, 0).rgb) > least


@pytest.mark.parametrize("size", [128, 256])
def test_small_coarse_capsules_look_like_the_reference(reference, simd, size):
    sim = mjsim.MjSim(crowd('numslices="16" numstacks="8"'))
    assert psnr(sim.render(size, size, camera_id=0), reference.render(sim, size, size, 0).rgb) > 34


def test_coarse_capsules_show_their_facets_once_they_are_large_enough(reference):
    sim = mjsim.MjSim(crowd('numslices="16" numstacks="8"'))
    assert psnr(sim.render(512, 512, camera_id=0), reference.render(sim, 512, 512, 0).rgb) > 39


@pytest.mark.parametrize(("side", "size"), [(41, 65), (3, 129), (3, 1101)])
def test_a_transparent_mesh_is_blended_once_along_its_edges(simd, side, size):
    """They run right through the pixels' centres, and are small, big or longer than four tiles."""
    sim = world('<geom type="mesh" mesh="sheet" rgba="1 1 1 .4"/>', sheet(side))
    picture = sim.render(size, size, camera_id=0)
    assert 100 < picture.min() == picture.max() < 200


@pytest.mark.parametrize(("side", "size"), [(3, 129), (41, 65), (129, 64), (257, 32), (65, 256)])
@pytest.mark.parametrize("turn", [0, 45, 90, 10])
def test_no_sample_falls_between_triangles(simd, side, size, turn):
    """Samples lie right on their edges and corners, and neighbours are drawn in different ways."""
    sim = world(f'<geom type="mesh" mesh="sheet" euler="0 0 {turn}"/>', sheet(side))
    sim.model.vis.quality.offsamples = 4
    middle = slice(size // 4, -size // 4)
    picture = sim.render(size, size, camera_id=0)[middle, middle]
    assert 100 < picture.min() == picture.max()


@pytest.mark.parametrize("kind", ["spot", "directional"])
@pytest.mark.parametrize("side", [2, 9])
def test_no_light_leaks_along_the_edges_of_a_mesh(simd, side, kind):
    """They run right through the centres of the shadow map's texels."""
    things = f"""<light type="{kind}" pos="0 0 5"/><geom type="mesh" mesh="sheet" pos="0 0 3"/>
      <geom type="plane" size="3 3 .1"/>"""
    picture = world(things, sheet(side)).render(384, 384, camera_id=0)
    assert 100 < picture.min() == picture.max() < 200


@pytest.mark.parametrize("name", ["meshes", "mirror", "height_field"])
def test_a_frame_does_not_depend_on_those_before_it(name):
    used, fresh = FEATURES[name].sim(), FEATURES[name].sim()
    for size in (30, 141, 141):
        everything(used, size, size)
    for sim in (used, fresh):
        sim.model.geom_sameframe[:] = 0
        sim.model.geom_pos[1:] += 0.05
    assert same(everything(used, 141, 141), everything(fresh, 141, 141))
