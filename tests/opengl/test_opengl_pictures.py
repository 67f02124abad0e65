"""What each platform draws: geometry, sizes, several views, and edits of the model."""

import mujoco
import numpy as np
import pytest
from opengl_support import assert_same, pictures, scene, world

import mjsim
from mjsim.gl._opengl.tuning import OverlapTuner

GEOM = int(mujoco.mjtObj.mjOBJ_GEOM)
DOWN = '<camera name="front" pos="0 0 2"/>'


def counts(sim):
    return sim.render_context.info["counts"]


def test_corners_are_the_right_way_round(platform):
    sim = world(
        f"""{DOWN}
        <geom type="box" size=".3 .3 .01" pos="-1.2 .7 0" rgba="1 0 0 1"/>
        <geom type="box" size=".3 .3 .01" pos=".6 -.35 1" rgba="0 0 1 1"/>""",
        platform,
    )
    rgb, depth, ids = pictures(sim, 97, 61)
    assert (rgb.shape, depth.shape, ids.shape) == ((61, 97, 3), (61, 97), (61, 97, 2))
    assert (rgb.dtype, depth.dtype, ids.dtype) == (np.uint8, np.float32, np.int32)
    assert rgb[0, 0, 0] > 100 and rgb[0, 0, 1:].max() < 50
    assert rgb[-1, -1, 2] > 100 and rgb[-1, -1, :2].max() < 50
    far = sim.model.vis.map.zfar * sim.model.stat.extent
    corners = np.ix_([0, -1], [0, -1])
    np.testing.assert_allclose(depth[corners], [[1.99, far], [far, 0.99]], rtol=1e-5)
    assert ids[corners].tolist() == [[[0, GEOM], [-1, -1]], [[-1, -1], [1, GEOM]]]


def test_sizes_come_and_go(sim):
    sim.render(1, 1)
    before = sim.model.__getstate__()
    sizes = [(64, 64), (1920, 1080), (1, 1), (85, 33), (3, 1500), (1500, 3), (64, 64)]
    frames = [pictures(sim, *size) for size in sizes]
    assert [frame[0].shape for frame in frames] == [(h, w, 3) for w, h in sizes]
    assert_same(frames[0], frames[-1])
    assert_same(frames[3], pictures(scene(sim.render_context.info["backend"]), 85, 33))
    assert frames[1][0][-1, 960].any() and frames[1][0][0, -1].any()  # beyond offwidth, offheight
    assert sim.model.__getstate__() == before
    for size in [(0, 64), (64, -1), (10**6, 10**6)]:
        with pytest.raises(ValueError, match="between 1 and"):
            sim.render(*size)


@pytest.mark.parametrize("extra", ["", '<body pos="100 0 0"><geom size=".1"/></body>'])
@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_depth_is_metres_along_the_axis(platform, extra, projection):
    camera = f'<camera name="front" pos="0 0 2" fovy="5" projection="{projection}"/>'
    sim = world(f'{camera}<geom type="plane" size="5 5 1"/>{extra}', platform)
    np.testing.assert_allclose(pictures(sim)[1], 2.0, rtol=2e-4 if extra else 2e-5)


def test_ids_are_never_blended(platform):
    hidden = '<geom size=".1" pos="0 0 5"/>' * 298
    sim = world(
        f"""{DOWN}<geom type="box" size=".4 .3 .1" euler="9 9 25" pos="-.2 0 0"/>{hidden}
        <geom type="box" size=".3 .3 .1" euler="0 20 60" pos=".3 .1 .3"/>""",
        platform,
    )
    assert sim.model.vis.quality.offsamples > 1
    _, depth, ids = pictures(sim, 64, 48)
    assert set(map(tuple, ids.reshape(-1, 2).tolist())) == {(-1, -1), (0, GEOM), (299, GEOM)}
    camera = sim.render_context.camera_matrices(64, 48, camera_name="front")
    eye, hit, agreements = sim.data.cam_xpos[0], np.zeros(1, np.int32), []
    seen = ids[..., 0] >= 0
    for point, geom in zip(mjsim.depth_to_points(depth, camera)[seen], ids[seen, 0], strict=True):
        scale = mujoco.mj_ray(sim.model, sim.data, eye, point - eye, None, True, -1, hit)
        agreements.append(hit[0] == geom and abs(scale - 1) < 1e-3)
    assert np.mean(agreements) > 0.99  # a pixel's centre may graze an edge


def test_channels_do_not_depend_on_each_other(sim):
    rgb, depth, ids = pictures(sim)
    assert_same([sim.render(48, 36, camera_id=0)], [rgb])
    assert_same(sim.render(48, 36, camera_id=0, depth=True), [rgb, depth])
    assert_same(sim.render(48, 36, camera_id=0, segmentation=True), [rgb, ids])


def test_depth_and_segmentation_share_one_extra_pass(sim):
    sim.render(32, 32)
    assert counts(sim)["passes"] == 1
    pictures(sim)
    assert counts(sim)["passes"] == 3


def test_cameras_are_read_back_once_and_equal_single_frames(sim):
    names = ["front", "plan", "side", "front"]
    views = sim.render_cameras(45, 31, names, depth=True, segmentation=True)
    assert counts(sim)["readbacks"] == 1
    for index, name in enumerate(names):
        assert_same([view[index] for view in views], pictures(sim, 45, 31, name))
    assert sim.render_cameras(45, 31, []).shape == (0, 31, 45, 3)


@pytest.mark.parametrize(("height", "samples", "strips"), [(601, 4, 3), (801, 0, 5)])
def test_pixel_buffers_give_the_same_bytes(sim, height, samples, strips):
    """The first two calls that need several strips try one way each."""
    sim.model.vis.quality.offsamples = samples
    names = ["front", "plan", "side", "plan", "front"]
    singles = {name: pictures(sim, 701, height, name) for name in set(names)}
    for _ in range(2):
        before = counts(sim)["readbacks"]
        views = sim.render_cameras(701, height, names, depth=True, segmentation=True)
        assert counts(sim)["readbacks"] - before == strips
        for index, name in enumerate(names):
            assert_same([view[index] for view in views], singles[name])


@pytest.mark.parametrize(("overlapped", "chosen"), [(0.5, True), (0.99, False), (2.0, False)])
def test_pixel_buffers_are_kept_only_if_faster(overlapped, chosen):
    tuner, tried = OverlapTuner(), []
    for _ in range(10):
        tried.append(tuner.choose("work"))
        tuner.record("work", overlapped if tried[-1] else 1.0)
    assert tried == [False, True] * 3 + [chosen] * 4


EDITS = {
    "colour": "m.geom('ball').rgba[:] = 0, 1, 0, 1",
    "light": "m.light_diffuse[0] = 0.1",
    "camera": "m.cam_fovy[0] = 70",
    "size": "m.geom('ball').size[0] = 0.35",
    "plane size": "m.geom('floor').size[:2] = 0.5, 2",
    "infinite plane": "m.geom('floor').size[:2] = 0",
    "plane grid": "m.geom('floor').size[2] = 2",
    "new plane": "m.geom('crate').type = 0",
    "height field size": "m.hfield_size[0, 2] = 0.9",
    "texture repeat": "m.mat_texrepeat[0] = 1",
    "uniform texture": "m.mat_texuniform[0] = 1",
    "texture choice": "m.mat_texid[0, 1] = m.texture('stripes').id",
    "no texture": "m.mat_texid[0, 1] = -1",
    "tessellation": "m.vis.quality.numslices = 4",
    "shadow map": "m.vis.quality.shadowsize = 16",
    "no shadow map": "m.vis.quality.shadowsize = 0",
    "shadow cone": "m.vis.map.shadowscale = 0.05",
    "no mirror": "m.mat_reflectance[0] = 0",
    "samples": "m.vis.quality.offsamples = 0",
    "clipping": "m.stat.extent = 0.055",
    "texels": "m.tex_data[:] = 255 - m.tex_data; c.upload_texture(0); c.upload_texture('grid')",
    "vertices": "m.mesh_vert[:] *= 2; c.upload_mesh('wedge')",
    "elevation": "m.hfield_data[:] = 1; c.upload_hfield('hill')",
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_shows_in_the_next_frame(sim, platform, edit):
    before = pictures(sim)
    exec(EDITS[edit], {"m": sim.model, "c": sim.render_context})
    after = pictures(sim)
    assert not np.array_equal(after[0], before[0])
    assert_same(after, pictures(mjsim.MjRenderContextOffscreen(sim, platform)))


def test_fog_follows_the_model(sim, platform):
    contexts = [sim.render_context]
    contexts[0].flags[mujoco.mjtRndFlag.mjRND_FOG] = True
    before = pictures(sim)
    sim.model.vis.map.fogstart, sim.model.vis.map.fogend = 0.1, 2
    sim.model.vis.rgba.fog = 1, 1, 0, 1
    contexts.append(mjsim.MjRenderContextOffscreen(sim, platform))
    contexts[1].flags[:] = contexts[0].flags
    assert not np.array_equal(pictures(sim)[0], before[0])
    assert_same(*map(pictures, contexts))


@pytest.mark.parametrize("effect", ["shadows", "reflections"])
def test_effects_switch_off_and_go_fast_changes_nothing(sim, platform, effect):
    full = pictures(sim)
    assert_same(pictures(mjsim.MjRenderContextOffscreen(sim, platform, go_fast=False)), full)
    plain = pictures(mjsim.MjRenderContextOffscreen(sim, platform, **{effect: False}))
    assert not np.array_equal(plain[0], full[0])
    assert_same(plain[1:], full[1:])


def test_markers_and_text_last_one_frame(sim):
    clean = pictures(sim, 160, 120)
    sim.render_context.add_marker(pos=(0, -1, 1), size=0.15, rgba=(1, 1, 0, 1), label="Ziel \u00fc")
    sim.render_context.add_overlay("topleft", "caf\u00e9", "1")
    rgb, depth, ids = pictures(sim, 160, 120)
    marker = np.all(ids == (-1, int(mujoco.mjtObj.mjOBJ_UNKNOWN)), axis=-1)
    assert marker.sum() > 100 and (depth[marker] < clean[1][marker]).all()
    assert rgb[:30, :50].max() > clean[0][:30, :50].max()
    assert_same([depth[~marker], ids[~marker]], [clean[1][~marker], clean[2][~marker]])
    assert_same(pictures(sim, 160, 120), clean)


def test_a_failed_frame_leaves_the_context_usable(sim):
    first = pictures(sim)
    sim.model.vis.quality.shadowsize = 1 << 20
    with pytest.raises(mjsim.MujocoException, match="shadowsize"):
        pictures(sim)
    sim.model.vis.quality.shadowsize = 128
    assert_same(pictures(sim), first)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_absurd_poses_leave_the_context_usable(sim, value):
    first = pictures(sim)
    sim.data.qpos[:] = value
    rgb, depth, _ = pictures(sim)
    assert rgb.any() and np.isfinite(depth).all()
    sim.reset()
    assert_same(pictures(sim), first)


def test_kept_frames_never_change(sim):
    kept = []
    for _ in range(10):
        for _ in range(10):
            sim.step()
        frame = pictures(sim)
        kept.append((frame, [picture.copy() for picture in frame]))
    sim.close()
    for frame, copies in kept:
        assert_same(frame, copies)
    assert not np.array_equal(kept[0][0][0], kept[-1][0][0])


def test_rendering_does_not_touch_the_physics(sim):
    unseen = scene()
    for step in range(400):
        sim.step()
        unseen.step()
        if step % 20 == 0:
            pictures(sim, 16, 16)
    assert sim.data.ncon > 0
    for field in ("qpos", "qvel", "qacc_warmstart", "xpos"):
        np.testing.assert_array_equal(getattr(sim.data, field), getattr(unseen.data, field))
