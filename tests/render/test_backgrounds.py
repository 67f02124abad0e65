"""A background shows exactly where, and as much as, a sky would."""

import numpy as np
import pytest
from scenes.features import FEATURES
from support import everything, quick_if, same, world

import mjsim

WIDTH, HEIGHT = 150, 133  # several tiles, with parts of blocks at their edges


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)


def draw(name, sky=None, **options):
    sim = FEATURES[name].sim()
    if sky is not None:
        sim.model.texture("sky").data[...] = sky
    return sim.render(WIDTH, HEIGHT, camera_id=0, **options).astype(int)


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (5, 7), (84, 84), (131, 258)])
def test_an_empty_scene_shows_the_picture_itself(simd, size):
    picture = noise(*size[::-1])
    assert np.array_equal(world("").render(*size, background=picture), picture)


QUICK = ("haze", "mirror", "mirror_box", "transparency", "additive", "below_plane", "aliased")


@pytest.mark.parametrize("name", quick_if(QUICK.__contains__, sorted(FEATURES.keys() - {"fog"})))
def test_each_pixel_is_that_under_a_sky_of_its_colour(simd, name):
    """That covers outlines, haze, mirrors and what is transparent."""
    colours = np.array([[250, 20, 130], [10, 240, 60]], np.uint8)
    choice = noise(HEIGHT, WIDTH)[..., 0] % 2
    first, second = (draw(name, sky=colour) for colour in colours)
    expected = np.where(choice[..., None], second, first)
    assert np.abs(draw(name, background=colours[choice]) - expected).max() <= 1


def test_fog_covers_the_scene_and_not_the_background(simd):
    picture, sim = noise(HEIGHT, WIDTH), FEATURES["fog"].sim()
    plain, _, ids = everything(sim, WIDTH, HEIGHT)
    rgb, hit = draw("fog", background=picture), ids[..., 0] >= 0
    assert np.mean(rgb[~hit] == picture[~hit]) > 0.9 and np.mean(rgb[hit] == plain[hit]) > 0.98


def test_outlines_are_blended_and_glass_lets_it_through(simd):
    sim = world(
        '<geom size=".3" pos="-.4 0 0" rgba="0 0 0 1"/>'
        '<geom type="box" size=".2 .2 .01" pos=".4 0 0" rgba="0 0 0 .5"/>',
        '<visual><headlight specular="0 0 0"/></visual>',
    )
    grey = sim.render(96, 96, camera_id=0, background=np.full((96, 96, 3), 200, np.uint8))[..., 0]
    assert np.unique(grey[:, :48]).tolist() == [0, 50, 100, 150, 200]
    assert abs(int(grey[48, 71]) - 50) <= 1  # as MuJoCo does, glass is drawn twice


def test_it_lasts_one_call_and_changes_only_the_colour(tabletop):
    before = everything(tabletop, camera=-1)
    rgb, *geometry = tabletop.render(
        64, 48, depth=True, segmentation=True, background=noise(48, 64)
    )
    assert same(geometry, before[1:]) and not np.array_equal(rgb, before[0])
    assert same(everything(tabletop, camera=-1), before)


def test_cameras_share_one_or_have_their_own():
    sim = world('<geom size=".2"/>')
    pictures = noise(2, 12, 16)
    alone = [[sim.render(16, 12, camera_id=c, background=p) for c in (0, -1)] for p in pictures]
    assert same(sim.render_cameras(16, 12, [0, -1], background=pictures[1]), alone[1])
    assert same(
        sim.render_cameras(16, 12, [0, -1], background=pictures), [alone[0][0], alone[1][1]]
    )


def test_any_layout_will_do_and_so_will_the_output_itself():
    sim = world('<geom size=".2" rgba="1 0 0 .5"/>')
    picture = noise(HEIGHT, WIDTH)
    expected = sim.render(WIDTH, HEIGHT, background=picture)
    frozen = np.frombuffer(picture.tobytes(), np.uint8).reshape(picture.shape)
    for same_picture in (
        np.asfortranarray(picture),
        picture[::-1].copy()[::-1],
        memoryview(frozen),
    ):
        assert np.array_equal(sim.render(WIDTH, HEIGHT, background=same_picture), expected)
    rows = np.concatenate([picture, picture[:9]])
    sim.render(WIDTH, HEIGHT, background=rows[:HEIGHT], out=rows[9:])
    assert np.array_equal(rows[9:], expected)
    threaded = mjsim.MjRenderContextOffscreen(sim, threads=3)
    assert np.array_equal(threaded.render(WIDTH, HEIGHT, background=picture), expected)


@pytest.mark.parametrize(
    "wrong", [noise(8, 6), noise(2, 6, 8), noise(6, 8) / 255, noise(6, 8)[..., 0], "sky.png"]
)
def test_a_wrong_background_is_refused_before_anything_is_written(tabletop, wrong):
    out = np.zeros((6, 8, 3), np.uint8)
    with pytest.raises(ValueError, match=r"background must be uint8 of shape \(6, 8, 3\)"):
        tabletop.render(8, 6, background=wrong, out=out)
    assert not out.any()


def test_a_background_needs_colour(tabletop):
    with pytest.raises(ValueError, match="only in the colour"):
        tabletop.render(8, 6, rgb=False, depth=True, background=noise(6, 8))


def test_opengl_refuses_backgrounds_and_normals_by_name(tabletop):
    tabletop.model.vis.quality.shadowsize = 64
    for thing in (
        mjsim.MjSim(tabletop.model, backend="egl"),
        mjsim.MjSimBatch(tabletop.model, 2, backend="egl"),
    ):
        with thing:
            with pytest.raises(ValueError, match=r'egl .* a background. Use backend="cpu"'):
                thing.render(8, 6, background=noise(6, 8))
            with pytest.raises(ValueError, match=r'egl .* normals. Use backend="cpu"'):
                thing.render(8, 6, normals=True)
            assert thing.render(8, 6).any()
