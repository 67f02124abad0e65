"""A camera that stands still redraws only what changed, with the bytes of a first frame."""

import mujoco
import numpy as np
import pytest
import scenes
from scenes.features import FEATURES
from support import quick_if, same

import mjsim

EVERYTHING = {"depth": True, "segmentation": True}
QUICK = {"meshes", "many_lights", "mirror", "transparency", "skin", "orthographic", "haze"}


def first_frame(sim, *size, **options):
    context = mjsim.MjRenderContextOffscreen(sim)
    context._apply_settings(sim.render_context._settings())
    return context.render(*size, **options)


@pytest.mark.parametrize("name", quick_if({"robot/fetch", "dmc/reacher"}.__contains__, scenes.ALL))
def test_a_scene_in_motion(name):
    model, camera = scenes.load(name)
    sim, options = mjsim.MjSim(model), {"camera_id": camera, **EVERYTHING}
    for _ in scenes.motion(sim, 8):
        assert same(sim.render(203, 150, **options), first_frame(sim, 203, 150, **options))


@pytest.mark.parametrize("name", quick_if(QUICK.__contains__, FEATURES))
def test_one_geom_changes_at_a_time(name):
    sim, random = FEATURES[name].sim(), np.random.default_rng(0)
    model = sim.model
    model.geom_sameframe[:] = 0
    for frame in range(12):
        geom = random.integers(model.ngeom)
        if frame % 4 == 3:
            model.geom_rgba[geom] = random.uniform(0.3, 1.2, 4)
        elif frame == 10:
            model.geom_group[geom] = 5
        else:
            model.geom_pos[geom] += random.uniform(-0.2, 0.2, 3)
        mujoco.mj_forward(model, sim.data)
        options = {"camera_id": 0, **EVERYTHING}
        assert same(sim.render(141, 90, **options), first_frame(sim, 141, 90, **options)), frame


def test_many_sizes_in_turn(tabletop):
    for _ in scenes.motion(tabletop, 6):
        for width in range(40, 52):
            assert np.array_equal(tabletop.render(width, 40), first_frame(tabletop, width, 40))


def test_writing_in_a_picture_leaves_the_next_alone(tabletop):
    expected = tabletop.render(64, 64)
    for _ in range(4):
        picture = tabletop.render(64, 64)
        assert np.array_equal(picture, expected)
        picture[:] = 0
