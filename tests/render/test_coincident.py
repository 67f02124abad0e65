"""Geoms that share a surface, as visual and collision geoms do, or the capsules at an elbow."""

import numpy as np
import pytest
from scenes.features import Feature, shapes
from scenes.fidelity import least_psnr
from support import everything, quick_if, same

GREY, BROWN, GLASS = (f'rgba="{c}"' for c in (".3 .4 .5 1", ".5 .2 .1 1", ".2 .3 .9 .4"))
PHOTO, SHINY = 'material="photo"', 'material="own"'
FLOOR = '<geom type="plane" size="3 3 .2" material="floor"/>'
SLAB = '<geom type="box" size="1 .8 .1" pos="0 0 -.1" {}/>'
MIRROR = '<asset><material name="own" reflectance=".6" rgba=".2 .2 .3 1"/></asset>'
TWO_LIGHTS = """<light pos="1 -1 3" dir="-.3 .3 -1" diffuse=".3 .3 .3"/>
  <light directional="true" pos="-1 -1 3" dir=".4 .5 -1" diffuse=".2 .1 .3"/>"""


def mesh(name, style):
    return f'<geom type="mesh" mesh="{name}" pos="0 0 .4" euler="40 0 20" {style}/>'


def turned_back(things):
    """The same place, but for the rounding of two turns."""
    return f'<body euler="0 0 33"><body euler="0 0 -33">{things}</body></body>'


LUMP = mesh("plain", BROWN)
TWINS = {
    "primitives": Feature(shapes(BROWN) + shapes(GREY)),
    "meshes": Feature(mesh("plain", BROWN) + mesh("plain", GREY)),
    "equal_assets": Feature(mesh("lump", PHOTO) + mesh("plain", GREY)),
    "three": Feature(shapes(BROWN) + shapes(GREY, "site") + shapes(GREY), lights=TWO_LIGHTS),
    "other_bodies": Feature(shapes(BROWN) + turned_back(shapes(GREY))),
    "texture_beneath": Feature(shapes(PHOTO) + shapes(GREY)),
    "texture_on_top": Feature(shapes(GREY) + shapes(PHOTO)),
    "glass_on_primitives": Feature(shapes(PHOTO) + shapes(GLASS)),
    "glass_on_mesh": Feature(mesh("plain", GLASS) + mesh("plain", BROWN)),
    "floors": Feature(LUMP, floor=2 * FLOOR),
    "mirror_first": Feature(LUMP, MIRROR, floor=SLAB.format(SHINY) + SLAB.format(GREY)),
    "mirror_last": Feature(LUMP, MIRROR, floor=SLAB.format(GREY) + SLAB.format(SHINY)),
}
QUICK = ("primitives", "equal_assets", "texture_beneath", "glass_on_mesh")


@pytest.mark.parametrize("name", quick_if(QUICK.__contains__, TWINS))
def test_each_twin_adds_the_lights_with_shadows(reference, name):
    assert least_psnr(TWINS[name], reference, 128) > 40


def test_the_last_twin_has_the_depth_and_the_id():
    both, last = (Feature(shapes(BROWN) + shapes(GREY)).sim() for _ in range(2))
    last.model.geom_group[1:6] = 5
    assert same(everything(both)[1:], everything(last)[1:])
    assert set(everything(both)[2][..., 0].flat) >= {6, 7, 8, 9, 10}


def test_geoms_a_hair_apart_are_no_twins():
    ball = '<geom size=".3" pos="0 0 {}" {}/>'
    pair = Feature(ball.format(0.4, BROWN) + ball.format(0.4001, GREY)).sim()
    ids = everything(pair)[2][..., 0]
    assert (ids == 1).any() and (ids == 2).any()


BALL = f'<geom size=".3" pos="0 0 .4" {GREY}/>'
ARM = f'<geom type="capsule" size=".2" fromto="0 0 .5 -.5 .1 .2" {GREY}/>'
# Each pair is a shape, and one that lies within it or on its surface.
LININGS = {
    "equal_ball": (BALL, BALL),
    "turned_ball": (BALL, BALL.replace("pos=", 'euler="30 40 10" pos=')),
    "smaller_ball": (BALL, BALL.replace('".3"', '".298"')),
    "elbow": (ARM, f'<geom type="capsule" size=".2" fromto="0 0 .5 0 .0001 .5" {GREY}/>'),
    "sleeve": (ARM, f'<geom type="cylinder" size=".2" fromto="-.1 .02 .44 -.4 .08 .26" {GREY}/>'),
}


@pytest.mark.parametrize("light", ["spot", "directional"])
@pytest.mark.parametrize("name", LININGS)
def test_a_shared_curve_has_no_dark_dots(simd, name, light):
    """The shapes are convex together, so whatever the light reaches without shadows, it reaches."""
    scene = Feature(
        "".join(LININGS[name]),
        '<visual><quality shadowsize="8192"/></visual>',
        lights=f'<light type="{light}" pos="1 -1 3" dir="-.3 .3 -1"/>',
        floor="",
    )
    shaded, unshaded = scene.sim(), scene._replace(toggle=["SHADOW"]).sim()
    for size in (16, 48, 200):
        with_shadows, without = (s.render(size, size, camera_id=0) for s in (shaded, unshaded))
        assert np.max(without.astype(int) - with_shadows) <= 6
