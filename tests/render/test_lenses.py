"""Fisheyes and distorted lenses: where things land, and what the pictures look like."""

import cv2
import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes.features import FEATURES, Feature
from scenes.lenses import (
    BARREL,
    PINCUSHION,
    RATIONAL,
    STAGES,
    fisheye,
    fisheye_radius,
    likeness,
    rays,
    staged,
)
from scenes.reference import psnr
from support import everything, quick_if, same, wander, world

import mjsim
from mjsim.gl._cpu.backend import simd_targets

WIDTH, HEIGHT = 120, 90
LENSES = {
    "barrel": BARREL,
    "pincushion": PINCUSHION,
    "rational": RATIONAL,
    "fisheye": fisheye(180, WIDTH, HEIGHT),
    "calibrated fisheye": fisheye(200, WIDTH, HEIGHT, (-0.02, 0.01, -0.003, 0.0004)),
}
each_lens = pytest.mark.parametrize("lens", LENSES.values(), ids=LENSES)
UNSHADED = '<visual><headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/></visual>'
FOLDING = mjsim.Lens("fisheye", [-0.12], fisheye(180, WIDTH, HEIGHT).intrinsic, (WIDTH, HEIGHT))


def draw(sim, **outputs):
    return sim.render(WIDTH, HEIGHT, camera_id=0, **outputs)


def centroid(weights):
    return np.tensordot(np.indices(weights.shape)[::-1], weights) / weights.sum()


@pytest.mark.parametrize(
    ("projection", "focal", "distortion", "widest"),
    [
        ("perspective", 200, BARREL.distortion, 42),
        ("perspective", 230, PINCUSHION.distortion, 28),
        ("perspective", 220, RATIONAL.distortion, 30),
        ("fisheye", 86, (), 100),
        ("fisheye", 84, (0.05, -0.02, 0.004, -0.0005), 100),
    ],
)
@pytest.mark.parametrize("by_keyword", [False, True])
def test_points_land_where_opencv_projects_them(projection, focal, distortion, widest, by_keyword):
    intrinsic = np.array([[focal, 0, 183.2], [0, 1.03 * focal, 176.6], [0, 0, 1]])
    angles, turns = np.radians(np.linspace(0, widest, 40)), 2.4 * np.arange(40)
    points = np.stack([np.cos(turns), np.sin(turns), 0 * turns], -1) * np.sin(angles)[:, None]
    points[:, 2] = np.cos(angles)
    points, angles = np.delete(points, [1, 2], 0), np.delete(angles, [1, 2])
    module = cv2.fisheye if projection == "fisheye" else cv2
    padded = np.pad(distortion, (0, (4 if projection == "fisheye" else 8) - len(distortion)))
    wanted = module.projectPoints(points[None], np.zeros(3), np.zeros(3), intrinsic, padded)[0]
    wanted = wanted.reshape(-1, 2)
    for i in np.flatnonzero(angles > np.pi / 2):  # where OpenCV's arc tangent wraps around
        flat = points[i, :2] / np.sin(angles[i]) * fisheye_radius(angles[i], distortion)
        wanted[i] = (intrinsic @ [*flat, 1])[:2]

    attributes = (
        f'projection="{projection}" distortion="{" ".join(map(str, padded))}" resolution="360 360" '
        f'sensorsize="1 1" focalpixel="{focal} {1.03 * focal}" principalpixel="-3.7 2.9"'
    )
    sim = world(
        "".join(f'<geom size="{2.5 / focal}" pos="{x} {-y} {-z}"/>' for x, y, z in points),
        UNSHADED,
        f"<camera {'' if by_keyword else attributes}/>",
    )
    if by_keyword:
        sim.lenses = {0: mjsim.Lens(projection, distortion, intrinsic, (360, 360))}
    rgb, depth, ids = everything(sim, 360, 360)
    camera = sim.camera_matrices(360, 360, camera_id=0)
    np.testing.assert_allclose(camera.intrinsic, intrinsic, rtol=1e-5)
    np.testing.assert_allclose(camera.distortion[: len(padded)], padded, rtol=1e-6)
    assert camera.fisheye is (projection == "fisheye")
    cloud = mjsim.depth_to_points(depth, camera)
    for geom, place in enumerate(wanted):
        own = ids[..., 0] == geom
        around = cv2.dilate(own.astype(np.uint8), np.ones((3, 3)))
        assert np.linalg.norm(centroid(around * rgb[..., 0].astype(float)) - place) < 0.25
        assert np.linalg.norm(centroid(own) - place) < 0.5
        radii = np.linalg.norm(cloud[own] - sim.data.geom_xpos[geom], axis=-1)
        assert np.abs(radii * focal - 2.5).max() < 0.75  # in pixels


@each_lens
def test_depth_ids_and_normals_are_those_of_each_pixels_ray(lens):
    sim = staged(lens)
    depth, ids, normals = draw(sim, rgb=False, depth=True, segmentation=True, normals=True)
    camera = sim.camera_matrices(WIDTH, HEIGHT, camera_id=0)
    local, eye, geom = rays(camera), sim.data.cam_xpos[0], ids[..., 0]
    ways = local @ camera.extrinsic[:3, :3]
    distance, hit = (a.reshape(geom.shape) for a in sim.cast_rays(eye, ways.reshape(-1, 3)))
    alike = cv2.dilate(np.float32(hit), np.ones((3, 3))) == cv2.erode(
        np.float32(hit), np.ones((3, 3))
    )
    assert np.mean(geom == hit) > 0.98 and np.mean((geom == hit)[alike]) > 0.999
    assert np.all(depth[geom < 0] == np.float32(camera.far)) and not normals[geom < 0].any()

    # The floor is exact right up to the outlines on it, even behind the camera.
    floor = (geom == 0) & (hit == 0)
    error = np.abs(depth - distance * local[..., 2])[floor] / distance[floor]
    assert np.quantile(error, 0.99) < 1e-4
    assert (depth < 0).any() == camera.fisheye
    np.testing.assert_allclose(normals[geom == 0] - [0, 0, 1], 0, atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(normals[geom >= 0], axis=-1), 1, atol=1e-5)
    points = mjsim.depth_to_points(depth, camera)
    assert np.array_equal(np.isnan(points[..., 0]), geom < 0)
    assert np.quantile(np.abs(points[floor, 2]), 0.99) < 1e-4


@each_lens
def test_no_point_floats_between_thin_things_and_what_is_behind_them(lens):
    bars = "".join(
        f'<geom type="box" size="{0.001 + i / 1500} 3 .001" pos="{i / 9 - 1.3} 0 {1 + i % 2 / 2}" '
        f'euler="0 0 {i}"/>'
        for i in range(24)
    )
    sim = world(
        '<geom type="plane" size="4 4 1"/>' + bars, camera='<camera pos="0 0 2" fovy="65"/>'
    )
    sim.lenses = {0: lens}
    depth, ids = draw(sim, rgb=False, depth=True, segmentation=True)
    points = mjsim.depth_to_points(depth, sim.camera_matrices(WIDTH, HEIGHT, camera_id=0))
    ids, hit = ids[..., 0], ids[..., 0] >= 0
    assert len(np.unique(ids)) > 8
    # Half a pixel along its own surface is all that a point may be off by.
    reach = np.linalg.norm(points[hit] - [0, 0, 2], axis=-1)
    assert np.all(np.abs(points[hit, 2] - sim.data.geom_xpos[ids[hit], 2]) < 0.002 + 0.013 * reach)


@pytest.mark.slow
@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("lens", ["fisheye", "calibrated fisheye", "barrel"])
def test_the_picture_is_that_of_a_fine_cube_of_opengls(reference, stage, lens):
    assert likeness(reference, stage, LENSES[lens], (256, 192)) > 35


@pytest.mark.slow
@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("fill", [False, True], ids=["black shadows", "grey shadows"])
def test_a_small_picture_is_as_close_to_the_cube_as_a_pinholes(reference, stage, fill):
    # Here four samples a pixel, and one for shadows, keep even a pinhole from 35 dB.
    pinhole, *others = (
        likeness(reference, stage, lens, (WIDTH, HEIGHT), fill)
        for lens in (mjsim.Lens(), BARREL, LENSES["fisheye"])
    )
    assert min(others) > pinhole - 1


def test_a_faint_lens_gives_the_pinholes_picture():
    sim = staged(mjsim.Lens())
    rgb, depth, ids = everything(sim, WIDTH, HEIGHT)
    sim.lenses = {0: mjsim.Lens(distortion=[1e-9])}
    faint = everything(sim, WIDTH, HEIGHT)
    assert psnr(faint[0], rgb) > 45 and np.mean(faint[2] == ids) > 0.99
    assert np.median(np.abs(faint[1] - depth)) < 1e-5


@each_lens
def test_edges_are_smooth_and_as_sharp_as_a_pinholes(lens):
    def steepness(lens):
        """The mean slope of the edges of a star, and how many greys they have."""
        sim.lenses = {0: lens}
        grey = sim.render(2 * WIDTH, 2 * HEIGHT, camera_id=0)[30:-30, 50:-50, 0] / 255
        length = np.hypot(*np.gradient(cv2.GaussianBlur(grey, (0, 0), 1.5))).sum()
        energy = sum(np.sum(np.diff(grey, axis=axis) ** 2) for axis in (0, 1))
        return energy / length, len(np.unique(grey))

    star = "".join(
        f'<geom type="box" size=".12 30 .001" euler="0 0 {turn}" rgba=".8 .8 .8 1"/>'
        for turn in (7, 40, 81, 112, 153)
    )
    ground = '<geom type="plane" size="40 40 1" pos="0 0 -.01" rgba=".2 .2 .2 1"/>'
    sim = world(
        star + ground, UNSHADED + '<statistic extent="1"/>', '<camera pos="0 0 1" fovy="65"/>'
    )
    (slope, greys), (pinholes, _) = steepness(lens), steepness(mjsim.Lens())
    assert greys > 100 and 0.9 < slope / pinholes < 1.1


@pytest.mark.parametrize("fog", [False, True])
def test_the_headlight_highlights_and_fog_have_no_seams(fog):
    sim = world(
        '<geom type="box" size="2 2 .1" material="shiny"/>',
        '<visual><quality numquads="128"/><map fogstart="0" fogend="3"/></visual>'
        '<statistic extent="1"/>'
        '<asset><material name="shiny" specular="1" shininess=".05"/></asset>',
        '<camera pos="0 0 .6"/>',
    )
    sim.lenses = {0: fisheye(180, 300, 300)}
    sim.render_context.flags[int(mujoco.mjtRndFlag.mjRND_FOG)] = fog
    grey = sim.render(300, 300, camera_id=0)[..., 0]
    # It is the same all the way round the axis.
    radius = np.hypot(*(np.indices(grey.shape) - 149.5))
    inner = radius < 120
    profile = np.polynomial.Chebyshev.fit(radius[inner], grey[inner], 12)
    assert np.ptp(grey[inner]) > 40 and np.abs(grey - profile(radius))[inner].max() < 3


def test_pixels_beyond_the_horizon_show_nothing():
    sim = staged(FOLDING)
    noise = np.random.default_rng(0).integers(1, 256, (HEIGHT, WIDTH, 3), np.uint8)
    camera = sim.camera_matrices(WIDTH, HEIGHT, camera_id=0)
    beyond = np.isnan(rays(camera)[..., 0])
    assert 0.3 < beyond.mean() < 0.7
    for background in (None, noise):
        rgb, depth, ids, normals = draw(
            sim, depth=True, segmentation=True, normals=True, background=background
        )
        assert not rgb[beyond].any() and np.mean(rgb[~beyond].any(-1)) > 0.98
        assert np.all(ids[beyond] == -1) and not normals[beyond].any()
        assert np.all(depth[beyond] == np.float32(camera.far))
    points = mjsim.depth_to_points(np.ones_like(depth), camera)
    assert np.array_equal(np.isnan(points[..., 0]), beyond)


@each_lens
def test_a_background_is_not_bent(lens):
    sim = staged(lens, Feature(floor=""))
    noise = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    plain, ids = draw(sim, segmentation=True)
    hit, rgb = (ids[..., 0] >= 0).astype(np.uint8), draw(sim, background=noise)
    clear, covered = (
        cv2.erode(mask, np.ones((7, 7)), borderValue=0) == 1 for mask in (1 - hit, hit)
    )
    assert clear.any() and np.array_equal(rgb[clear], noise[clear])
    assert covered.any() and np.array_equal(rgb[covered], plain[covered])


def test_markers_bend_and_text_does_not():
    def text(lens, position):
        sim.lenses = {0: lens}
        sim.render_context.add_marker(pos=position, size=1e-6, label="Goal")
        return cv2.boundingRect(sim.render(320, 240, camera_id=0)[..., 0])

    sim = world("")
    _, _, *size = on_axis = text(mjsim.Lens(), [0, 0, 0])
    assert text(fisheye(200, 320, 240), [0, 0, 0]) == on_axis
    # 95 degrees to the left is 152 pixels.
    left = [-np.sin(np.radians(95)), 0, 2 - np.cos(np.radians(95))]
    x, y, *moved = text(fisheye(200, 320, 240), left)
    assert moved == size and y == on_axis[1] and abs(x - (on_axis[0] - 152)) <= 1
    sim.render_context.add_marker(pos=left, size=0.03, emission=1)
    assert (
        np.abs(centroid(sim.render(320, 240, camera_id=0)[..., 0] / 1) - [7.5, 119.5]).max() < 0.5
    )

    def overlay(lens):
        sim.lenses = {0: lens}
        sim.render_context.add_overlay("topleft", "Time", "1.5")
        return sim.render(320, 240, camera_id=0)

    assert np.array_equal(overlay(BARREL), overlay(mjsim.Lens()))


@pytest.mark.parametrize("name", ["barrel", "fisheye"])
def test_the_bytes_depend_on_neither_threads_nor_earlier_frames(tabletop, name):
    lenses = {"front": LENSES[name], "wrist": FOLDING}
    used = mjsim.MjRenderContextOffscreen(tabletop, threads=3, lenses=lenses)
    for frame in range(6):
        wander(tabletop, frame % 3, frame)
        size = (300, 200) if frame != 3 else (51, 77)
        used.render(*size, camera_name="wrist", normals=True)
        with mjsim.MjRenderContextOffscreen(tabletop, lenses=lenses) as fresh:
            wanted = everything(fresh, *size)
        assert same(everything(used, *size), wanted)
        assert np.array_equal(used.render(*size, camera_id=0), wanted[0])
        assert np.array_equal(used.render(*size, camera_id=0, rgb=False, depth=True), wanted[1])
    assert used.info["counts"]["kept_frames"]


@pytest.mark.parametrize("seed", quick_if(lambda seed: seed == 0, range(6)))
def test_a_fixed_camera_follows_every_change(tabletop, seed):
    random = np.random.default_rng(seed)
    size = random.integers(20, 260, 2)
    lenses = [fisheye(150, *size), BARREL, FOLDING, mjsim.Lens(distortion=[-0.28, 0.07, 0.004])]
    used = mjsim.MjRenderContextOffscreen(tabletop)
    for frame in range(24):
        if frame % 4 == 0:
            used.lenses = {0: lenses[random.integers(4)]}
        wander(tabletop, random.integers(4), frame)
        tabletop.model.geom_rgba[random.integers(tabletop.model.ngeom), :3] = random.random(3)
        with mjsim.MjRenderContextOffscreen(tabletop, lenses=used.lenses) as fresh:
            assert same(*(everything(context, *size) for context in (used, fresh)))
    counts = used.info["counts"]
    assert counts["kept_frames"] > counts["frames"] / 2


def test_each_instruction_set_filters_alike(monkeypatch):
    # Without shading or multisampling, the faces are the same too.
    feature = Feature(settings=UNSHADED, lights="", floor="", toggle=["SKYBOX"])
    pictures = []
    for target in simd_targets():
        monkeypatch.setenv("MJSIM_SIMD", target)
        pictures.append(draw(staged(FOLDING, feature)))
    assert pictures[0].any() and all(np.mean(p == pictures[0]) > 0.995 for p in pictures)


@pytest.mark.parametrize("name", quick_if(lambda name: name in ("skin", "flex"), FEATURES))
def test_every_feature_shows_in_the_middle_of_a_fisheye(name):
    sim = FEATURES[name].sim()
    if sim.camera_matrices(1, 1, camera_id=0).orthographic:
        return
    # With these terms of the tangent's series, a fisheye is nearly a pinhole.
    pinhole = sim.render(320, 240, camera_id=0)
    sim.lenses = {0: mjsim.Lens("fisheye", (1 / 3, 2 / 15, 17 / 315, 62 / 2835))}
    soft = [cv2.GaussianBlur(p, (0, 0), 1.5) for p in (pinhole, sim.render(320, 240, camera_id=0))]
    assert psnr(*soft) > 35


coefficient = st.sampled_from(
    [0, 0, 0, 1e-30, 0.01, -0.01, 0.3, -0.3, 2, -2, 1e4, -1e4, 1e11, -1e11]
)


@settings(max_examples=60)
@given(
    st.booleans(),
    st.lists(coefficient, min_size=8, max_size=8),
    st.sampled_from([1e-4, 1, 7, 30, 1e5]),
    st.sampled_from([1e-4, 1, 7, 30, 1e5]),
    st.sampled_from([-500, 0, 16]),
    st.sampled_from([(1, 1), (2, 37), (9, 3), (33, 32)]),
)
def test_any_lens_draws_a_whole_picture(is_fisheye, distortion, fx, fy, center, size):
    sim = world('<geom type="plane" size="9 9 1"/><geom size=".3"/>')
    kind = ("fisheye", distortion[:4]) if is_fisheye else ("perspective", distortion)
    sim.lenses = {0: mjsim.Lens(*kind, [[fx, 0, center], [0, fy, 16], [0, 0, 1]], (32, 32))}
    first = everything(sim, *size)
    out = tuple(np.full_like(picture, 77) for picture in first)
    sim.render(*size, camera_id=0, depth=True, segmentation=True, out=out)
    assert same(first, out) and np.isfinite(first[1]).all()
    points = mjsim.depth_to_points(first[1], sim.camera_matrices(*size, camera_id=0))
    assert np.isnan(points[first[2][..., 0] < 0]).all()
