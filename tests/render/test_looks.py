"""`look=`, by what each release's source says. test_release_pictures.py asks the releases."""

import copy
import pickle

import numpy as np
import pytest
from scenes import fidelity
from scenes.features import FEATURES
from support import everything, same, world

import mjsim
import mjsim.envs
from mjsim._core import looks

SUN = '<light directional="true" pos="-2 0 2" dir="1 0 -1" diffuse=".6 .6 .6"/>'
FLOOR = '<geom type="plane" size="3 3 .1"/>'


def picture(name, look):
    shown = fidelity.subject(name)
    return shown.ours(mjsim.MjRenderContextOffscreen(shown.sim, look=look), 64).rgb


@pytest.mark.parametrize(
    ("name", "last", "first"),
    [
        ("feature/markers", "3.0.0", "3.0.1"),
        ("quirk/part_repeats", "3.1.6", "3.2.0"),
        ("quirk/bare_sky", "3.1.6", "3.2.0"),
        ("quirk/part_repeats", "3.2.5", "3.2.6"),
        ("quirk/plane_from_behind", "3.2.7", "3.3.0"),
        ("feature/texture_srgb", "3.3.2", "3.3.3"),
        ("quirk/bare_sky", "3.3.5", "3.3.6"),
        ("quirk/taut_tendon", "3.3.6", "3.3.7"),
        ("feature/markers", "3.4.0", "3.5.0"),
        ("feature/intrinsics", "3.5.0", "3.6.0"),
        ("feature/texture_2d", "3.11.0", "3.12.0"),
        ("feature/flex", "4.1.0", "4.2.0"),
    ],
)
def test_a_picture_changes_with_the_release_that_changed_it(name, last, first):
    assert not np.array_equal(picture(name, last), picture(name, first))


def test_the_default_is_the_installed_release():
    sim = world(SUN + FLOOR)
    assert sim.look == sim.render_context.look == looks.INSTALLED
    assert np.array_equal(picture("feature/flex", None), picture("feature/flex", looks.INSTALLED))


def shaded(things, look):
    """The pixels of the floor that the sun does not reach."""
    sim = mjsim.MjSim(world(SUN + FLOOR + things).model, look=look)
    rgb, _, ids = everything(sim, 96, 96)
    bare = everything(mjsim.MjSim(world(SUN + FLOOR).model, look=look), 96, 96)[0]
    return ((ids[..., 0] == 0) & (rgb[..., 0] < bare[..., 0] - 40)).sum()


def test_old_shadows_come_from_back_faces():
    facing, averted = (
        f'<geom type="plane" size=".1 .1 .1" pos="-.3 0 .4" zaxis="0 0 {z}"/>' for z in (1, -1)
    )
    assert shaded(facing, "3.2.7") == 0
    assert shaded(averted, "3.2.7") == shaded(averted, "3.3.0") > 100
    ball = '<geom size=".2" pos="-.3 0 .4"/>'
    assert shaded(ball, "3.2.7") == pytest.approx(shaded(ball, "3.3.0"), abs=3)

    # Inside a glass box that is sunk in the floor, only its front is between floor and sun.
    model = world(SUN + FLOOR + '<geom type="box" size=".5 .5 .1" rgba="1 1 1 .01"/>').model
    old, new = (mjsim.MjSim(model, look=x).render(9, 9, camera_id=0) for x in ("3.2.7", "3.3.0"))
    assert int(old[4, 4, 0]) > new[4, 4, 0] + 40


def test_old_textures_are_projected_and_not_made_linear():
    assets = """<asset>
      <texture name="t" type="2d" builtin="flat" rgb1=".5 .5 .5" width="4" height="4"
               colorspace="sRGB"/>
      <material name="m" texture="t" emission="1" specular="0"/></asset>"""
    model = world('<geom type="box" size=".5 .5 .1" material="m"/>', assets).model
    centre = {
        look: int(mjsim.MjSim(model, look=look).render(9, 9, camera_id=0)[4, 4, 0])
        for look in ("3.3.2", "3.3.3")
    }
    assert centre == {"3.3.2": 127, "3.3.3": 54}

    # Seen from the side, a projected texture is the same at every height.
    side = FEATURES["primitives"]._replace(
        things='<geom type="box" size=".5 .5 .5" material="photo"/>',
        settings='<visual><headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/></visual>',
        lights="",
        floor="",
        camera='pos="0 -1 0" xyaxes="1 0 0 0 0 1"',
    )
    for look, striped in (("3.11.0", True), ("3.12.0", False)):
        rgb = mjsim.MjSim(side.sim().model, look=look).render(32, 32, camera_id=0)
        assert (np.ptp(rgb, axis=0).max() <= 1) == striped


def test_a_sky_without_materials_was_white():
    assert (picture("quirk/bare_sky", "3.3.0")[0] == 255).all()


def test_camera_matrices_follow_the_look():
    model = FEATURES["intrinsics"].sim().model
    for look in ("3.5.0", "3.6.0"):
        sim = mjsim.MjSim(model, look=look)
        _, depth, ids = everything(sim)
        camera = sim.render_context.camera_matrices(64, 48, camera_id=0)
        floor = mjsim.depth_to_points(depth, camera)[ids[..., 0] == 0]
        assert np.abs(floor[:, 2]).max() < 1e-3


@pytest.fixture
def old():
    return mjsim.MjSim(FEATURES["texture_2d"].sim().model, look="3.1.6")


def test_contexts_copies_and_batches_keep_the_look(old):
    model, expected = bytes(pickle.dumps(old.model)), everything(old)
    assert not same(everything(mjsim.MjSim(old.model)), expected)
    batch = mjsim.MjSimBatch(old.model, 2, look="3.1.6")
    for each in (
        mjsim.MjRenderContextOffscreen(old),
        mjsim.MjRenderContextOffscreen(mjsim.MjSim(old.model), look="3.1.6"),
        copy.deepcopy(old),
        pickle.loads(pickle.dumps(old)),
        batch.get_sim(1),
    ):
        assert each.look == "3.1.6"
        assert same(everything(each), expected)
    for each in (batch, pickle.loads(pickle.dumps(batch))):
        assert each.look == "3.1.6"
        assert same([rows[1] for rows in everything(each)], expected)
    assert pickle.dumps(old.model) == model


def test_environments_take_a_look():
    def make(**options):
        return mjsim.envs.make("dmc/reacher-easy", pixels=(32, 32), **options)

    env = make(look="3.3.0")
    first = env.reset(seed=0)[0]
    assert not np.array_equal(first, make().reset(seed=0)[0])
    assert np.array_equal(first, pickle.loads(pickle.dumps(env)).reset(seed=0)[0])


MAKERS = {
    "sim": lambda sim, **options: mjsim.MjSim(sim.model, **options),
    "context": mjsim.MjRenderContextOffscreen,
    "batch": lambda sim, **options: mjsim.MjSimBatch(sim.model, 1, **options),
    "environment": lambda sim, **options: mjsim.envs.make("gym/Hopper-v5", **options),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_bad_looks_are_refused_at_once(make):
    sim = world(FLOOR)
    for look in ("", "3.3", "3.30.0", "2.3.1", "99.0.0", "latest", " 3.3.0"):
        with pytest.raises(ValueError, match=r"no look .* from 2\.3\.2 to"):
            make(sim, look=look)
    for look in (3.3, (3, 3, 0), b"3.3.0", False):
        with pytest.raises(TypeError, match="look must name a MuJoCo release"):
            make(sim, look=look)
    with pytest.raises(ValueError, match="egl backend draws only the look of the installed"):
        make(sim, backend="egl", look="3.3.0")


def test_opengl_refuses_the_look_of_its_sim_unless_given_its_own(old):
    with pytest.raises(ValueError, match=f'look="{looks.INSTALLED}"'):
        mjsim.MjRenderContextOffscreen(old, "osmesa")
    with mjsim.MjRenderContextOffscreen(old, "osmesa", look=looks.INSTALLED) as context:
        assert context.look == looks.INSTALLED
