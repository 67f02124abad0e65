import gc
import hashlib
import tracemalloc

import mujoco
import numpy as np
import pytest
from scenes.features import FEATURES, lump
from scenes.reference import Pictures, away_from_outlines
from support import everything, run_python, same, wander, world

import mjsim

pytestmark = pytest.mark.usefixtures("simd")
GEOM = int(mujoco.mjtObj.mjOBJ_GEOM)
FLOOR = '<geom type="plane" size="0 0 1"/>'


def test_corners_are_where_they_belong():
    sim = world(
        '<geom type="box" size=".2 .2 .1" pos="-1.2 .75 .2" rgba="1 0 0 1"/>'
        '<geom type="box" size=".2 .2 .1" pos="1.2 -.75 0" rgba="0 0 1 1"/>'
    )
    rgb, depth, ids = everything(sim, 97, 61)
    assert [(a.shape, a.dtype, a.flags.c_contiguous) for a in (rgb, depth, ids)] == [
        ((61, 97, 3), np.uint8, True),
        ((61, 97), np.float32, True),
        ((61, 97, 2), np.int32, True),
    ]
    assert (rgb[0, 0].argmax(), rgb[-1, -1].argmax()) == (0, 2)
    assert not rgb[0, -1].any() and not rgb[-1, 0].any()
    far = sim.model.vis.map.zfar * sim.model.stat.extent
    np.testing.assert_allclose(depth[::60, ::96], [[1.7, far], [far, 1.9]], rtol=1e-5)
    assert ids[::60, ::96].tolist() == [[[0, GEOM], [-1, -1]], [[-1, -1], [1, GEOM]]]


def test_sizes_may_change_between_frames(tabletop):
    before = tabletop.model.__getstate__()
    sizes = [(64, 64), (1920, 1080), (1, 1), (85, 33), (16384, 1), (2, 16384), (64, 64)]
    frames = [everything(tabletop, *size) for size in sizes]
    assert [frame[0].shape for frame in frames] == [(h, w, 3) for w, h in sizes]
    assert same(frames[0], frames[-1])
    assert tabletop.model.__getstate__() == before


@pytest.mark.parametrize("size", [(w, h) for w in (1, 2, 3, 5, 8, 129) for h in (1, 3, 4, 131)])
def test_every_pixel_is_written_and_nothing_beside(tabletop, size):
    width, height = size
    expected = everything(tabletop, *size)
    for filler in (0, 77):
        padded = [np.full((3, *a.shape), filler, a.dtype) for a in expected]
        out = tuple(a[1] for a in padded)
        tabletop.render(width, height, camera_id=0, depth=True, segmentation=True, out=out)
        assert same(out, expected)
        assert all((a[::2] == filler).all() for a in padded)


@pytest.mark.parametrize(
    "distant", ["", '<body pos="100 0 0"><freejoint/><geom size=".1"/></body>']
)
def test_depth_is_metres_along_the_axis(distant):
    sim = world(FLOOR + distant)
    assert sim.model.vis.map.znear * sim.model.stat.extent < 2
    np.testing.assert_allclose(everything(sim)[1], 2, rtol=1e-6)


def test_ids_are_never_blended_and_depth_agrees_with_rays():
    hidden = [f'<geom size=".1" pos="{i % 17} {i // 17} 3"/>' for i in range(298)]
    hidden.insert(7, '<geom size=".4" pos="-.2 0 0"/>')
    hidden.append('<geom type="box" size=".3 .3 .3" pos=".3 .1 0" euler="20 30 0"/>')
    sim = world("".join(hidden))
    assert sim.model.vis.quality.offsamples > 0
    _, depth, ids = pictures = Pictures(*everything(sim, 64, 64))
    assert np.unique(ids[..., 0]).tolist() == [-1, 7, 299]

    errors, geom = [], np.zeros(1, np.int32)
    for row, column in np.argwhere((ids[..., 0] >= 0) & away_from_outlines(pictures)):
        slope = np.tan(np.radians(22.5)) / 32
        way = np.array([(column - 31.5) * slope, (31.5 - row) * slope, -1])
        distance = mujoco.mj_ray(sim.model, sim.data, [0, 0, 2], way, None, True, -1, geom)
        assert geom[0] == ids[row, column, 0]
        errors.append(abs(depth[row, column] / distance - 1))
    assert np.median(errors) < 1e-3 and max(errors) < 0.005


def test_colour_is_the_same_with_or_without_the_other_outputs(tabletop):
    rgb, depth, ids = everything(tabletop)
    assert np.array_equal(tabletop.render(64, 48, camera_id=0), rgb)
    assert same(tabletop.render(64, 48, camera_name="front", depth=True), (rgb, depth))
    assert same(tabletop.render(64, 48, camera_id=0, segmentation=True), (rgb, ids))
    slow = mjsim.MjRenderContextOffscreen(tabletop, go_fast=False)
    assert np.array_equal(slow.render(64, 48, camera_id=0), rgb)


def test_models_drawn_in_turn_equal_those_of_a_fresh_process():
    names = ["meshes_2d", "mirror"]
    start = "import hashlib, mujoco\nfrom scenes import features\n"
    digest = "print(hashlib.md5({}.render(64, 64, camera_id=0)).hexdigest())\n"
    alone = [run_python(start + digest.format(f"features.FEATURES[{n!r}].sim()")) for n in names]
    in_turn = run_python(
        start + f"sims = [features.FEATURES[name].sim() for name in {names}]\n"
        "for sim in 2 * sims:\n"
        "    with mujoco.Renderer(sim.model, 32, 32) as theirs:\n"
        "        theirs.update_scene(sim.data); theirs.render()\n"
        "    " + digest.format("sim"),
        MUJOCO_GL="osmesa",
    )
    assert in_turn.split() == 2 * alone
    assert hashlib.md5(FEATURES[names[0]].sim().render(64, 64, camera_id=0)).hexdigest() == alone[0]
    assert alone[0] != alone[1]


def test_rebinding_a_sim_with_collections_at_odd_moments():
    model = FEATURES["meshes_2d"].sim().model
    first = everything(mjsim.MjSim(model))
    for i in range(50):
        sim = mjsim.MjSim(model)
        sim.itself = sim
        if i % 7 == 3:
            gc.collect()
        assert same(everything(sim), first)


def test_kept_frames_outlive_steps_and_close(tabletop):
    kept, copies = [], []
    for seed in range(10):
        wander(tabletop, 5, seed)
        kept += everything(tabletop)
        copies += [array.copy() for array in kept[-3:]]
    tabletop.close()
    assert same(kept, copies)
    assert not np.array_equal(kept[0], kept[-3])


def test_frames_into_out_allocate_no_pixels(tabletop):
    out = np.empty((84, 84, 3), np.uint8)
    assert tabletop.render(84, 84, out=out) is out
    context = tabletop.render_context
    tracemalloc.start()
    for _ in range(1000):
        tabletop.render(84, 84, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 10
    assert tabletop.render_context is context


@pytest.mark.parametrize("name", ["mirror", "transparency", "flex", "haze", "directional"])
def test_threads_draw_the_same_bytes(name):
    sim = FEATURES[name].sim()
    expected = everything(sim, 515, 389)
    for threads in (2, 7):
        context = mjsim.MjRenderContextOffscreen(sim, threads=threads)
        assert same(everything(context, 515, 389), expected)


@pytest.mark.parametrize("name", ["haze", "skin", "flex", "tendon", "directional"])
def test_several_cameras_equal_one_at_a_time(name):
    sim = FEATURES[name].sim()
    for _ in range(2):
        wander(sim, 30)
        stacked = sim.render_cameras(64, 48, ["view", -1, 0], depth=True, segmentation=True)
        for index, camera in enumerate([0, -1, 0]):
            assert same([a[index] for a in stacked], everything(sim, camera=camera))
    assert sim.render_cameras(8, 6, []).shape == (0, 6, 8, 3)


@pytest.mark.parametrize("alphas", [(1, 1), (1, 0.5), (0.5, 1), (0.5, 0.5)])
def test_of_two_geoms_in_one_place_the_later_gives_the_id(alphas):
    sim = world("".join(f'<geom type="box" size=".3 .3 .3" rgba="1 1 1 {a}"/>' for a in alphas))
    assert everything(sim, 9, 9)[2][4, 4].tolist() == [1, GEOM]


@pytest.mark.parametrize(("shift", "red"), [(0, 0), (2e-6, 0.5), (1e-4, 1)])
def test_an_exact_copy_of_a_mesh_wins_and_a_rounded_one_mixes(shift, red):
    sim = world(
        f'<geom type="mesh" mesh="lump" pos="0 0 {shift}" rgba="1 0 0 1"/>'
        '<geom type="mesh" mesh="lump" rgba="0 1 0 1"/>',
        '<visual><headlight specular="0 0 0"/></visual>'
        '<asset><mesh file="lump.obj" scale=".5 .5 .5"/></asset>',
        assets={"lump.obj": lump(40)},
    )
    middle = everything(sim)[0][18:30, 26:38].sum((0, 1))
    assert middle[0] / middle.sum() == pytest.approx(red, abs=0.05)
