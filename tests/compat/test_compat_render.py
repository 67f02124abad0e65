"""mujoco-py's conventions for pictures, and the modders and pool that build on them."""

import weakref

import numpy as np
import pytest

import mjsim
from mjsim import compat
from mjsim.compat import const, functions, modder

# Seen from "top", red is at the upper left and blue at the lower right.
XML = """
<mujoco>
  <visual><headlight ambient=".5 .5 .5" specular="0 0 0"/></visual>
  <asset>
    <texture name="t" type="2d" builtin="flat" rgb1=".5 .5 .5" width="8" height="4"/>
    <texture type="skybox" builtin="flat" rgb1="0 0 0" rgb2="0 0 0" width="8" height="8"/>
    <material name="m" texture="t"/>
    <hfield name="hill" nrow="4" ncol="4" size=".2 .2 .5 .01"/>
  </asset>
  <worldbody>
    <light name="sun" pos="0 0 9" active="false"/>
    <camera name="top" pos="0 0 4"/>
    <camera name="away" pos="0 0 4" quat="0 1 0 0"/>
    <geom name="floor" type="plane" size="1.2 1.2 .1" material="m"/>
    <geom name="hill" type="hfield" hfield="hill" pos="1 1 .02"/>
    <site name="blue" type="box" size=".2 .2 .2" pos=".8 -.8 .3" rgba="0 0 1 1"/>
    <body pos="-.8 .8 .3">
      <joint type="slide" axis="1 0 0"/>
      <geom name="red" type="box" size=".2 .2 .2" rgba="1 0 0 1" group="1"/>
    </body>
  </worldbody>
</mujoco>
"""
WIDTH, HEIGHT = 97, 61
RED, BLUE, MIDDLE, HILL, CORNER = (47, 32), (13, 64), (30, 48), (49, 67), (0, 0)


@pytest.fixture
def sim():
    return compat.MjSim(compat.load_model_from_xml(XML))


@pytest.fixture
def context(sim):
    return compat.MjRenderContextOffscreen(sim, -1)


def top(sim, **options):
    return sim.render(WIDTH, HEIGHT, camera_name="top", **options)


def hue(pixel):
    strong = [name for name, value in zip("rgb", pixel, strict=True) if value > 60]
    return "".join(strong)


def test_row_0_is_the_bottom(sim):
    rgb = top(sim)
    assert rgb.shape == (HEIGHT, WIDTH, 3) and rgb.dtype == np.uint8
    assert rgb.flags.c_contiguous and rgb.flags.writeable
    assert (hue(rgb[RED]), hue(rgb[BLUE])) == ("r", "b")
    own = mjsim.MjSim(mjsim.load_model_from_mjb(sim.model.get_mjb()))
    backend = sim.render_contexts[0].con.info["backend"]
    expected = mjsim.MjRenderContextOffscreen(own, backend).render(WIDTH, HEIGHT, camera_name="top")
    assert np.array_equal(rgb, expected[::-1])


def test_depth_is_opengls(sim):
    rgb, depth = top(sim, depth=True)
    assert np.array_equal(rgb, top(sim))
    assert depth.dtype == np.float32 and depth.flags.c_contiguous and depth[CORNER] == 1
    near, far = sim.model.stat.extent * np.array([sim.model.vis.map.znear, sim.model.vis.map.zfar])
    metres = near / (1 - depth * (1 - near / far))
    np.testing.assert_allclose([metres[RED], metres[MIDDLE]], [3.5, 4], rtol=1e-4)


def test_segmentation_is_type_then_id(sim):
    ids, depth = top(sim, segmentation=True, depth=True)
    assert ids.dtype == np.int32 and ids.flags.c_contiguous and depth.shape == (HEIGHT, WIDTH)
    assert [ids[at].tolist() for at in (RED, BLUE, CORNER)] == [[5, 2], [6, 0], [-1, -1]]
    assert len(np.unique(ids.reshape(-1, 2), axis=0)) == 5
    assert np.array_equal(ids, top(sim, segmentation=True))


def test_the_stored_poses_are_drawn(sim):
    first = top(sim)
    sim.data.qpos[0] = 0.8
    assert np.array_equal(top(sim), first)
    sim.data.site_xpos[0] = 0, 0, 0.3
    assert hue(top(sim)[MIDDLE]) == "b"
    assert sim.data.site_xpos[0].tolist() == [0, 0, 0.3]
    sim.forward()
    assert hue(top(sim)[RED]) == "rgb"
    sim.reset()  # leaves no poses to draw
    assert np.array_equal(top(sim), first)


def test_the_camera_is_sticky_and_starts_as_it_did(sim, context):
    cam = context.cam
    assert (cam.azimuth, cam.elevation, cam.distance) == (90, -45, sim.model.stat.extent)
    assert cam.lookat.tolist() == np.median(sim.data.geom_xpos, axis=0).tolist()
    free, fixed = sim.render(WIDTH, HEIGHT), top(sim)
    assert np.array_equal(sim.render(WIDTH, HEIGHT), fixed) and cam.type == const.CAMERA_FIXED
    assert context.render(WIDTH, HEIGHT, camera_id=-1) is None
    assert np.array_equal(context.read_pixels(WIDTH, HEIGHT)[0], free)
    context.move_camera(const.MOUSE_ZOOM, 0, 0.2)
    assert not np.array_equal(sim.render(WIDTH, HEIGHT), free)


def test_read_pixels_gives_the_frame_that_was_rendered(sim, context):
    rgb, depth = top(sim, depth=True)
    context.render(WIDTH, HEIGHT)
    sim.data.qpos[0] = 0.8
    sim.forward()
    context.read_pixels(WIDTH, HEIGHT, depth=False)[:] = 0
    assert all(map(np.array_equal, context.read_pixels(WIDTH, HEIGHT), (rgb, depth)))
    assert np.array_equal(context.read_pixels(70, 20, depth=False), rgb[:20, :70])
    context.read_pixels_depth(buffer := np.empty_like(depth))
    assert np.array_equal(buffer, depth)


def test_the_frame_of_sim_render_can_be_read_again(sim, context):
    rgb = top(sim)
    expected, rgb[:] = rgb.copy(), 0
    sim.data.site_xpos[0] = 0
    assert np.array_equal(context.read_pixels(WIDTH, HEIGHT, depth=False), expected)


def test_read_pixels_alone_follows_the_sim(sim, context):
    first = context.read_pixels(WIDTH, HEIGHT, depth=False)
    sim.data.qpos[0] = 0.8
    sim.forward()
    assert first.std() > 5 and not np.array_equal(first, context.read_pixels(WIDTH, HEIGHT)[0])


@pytest.mark.parametrize(
    ("arguments", "options"),
    [((), {}), ((-1,), {}), ((0,), {}), ((), {"device_id": -1, "quiet": True})],
)
def test_every_constructor_form_draws_on_the_cpu(sim, arguments, options, monkeypatch):
    monkeypatch.delenv("MJSIM_COMPAT_BACKEND", raising=False)
    context = compat.MjRenderContextOffscreen(sim, *arguments, **options)
    assert context.con.info["backend"] == "cpu"
    sim.add_render_context(context)
    assert sim.render_contexts == [context] and sim._render_context_offscreen is context
    assert context.vopt.geomgroup.tolist() == [1, 1, 1, 0, 0, 0] and sim.data.geom_xpos.any()


def test_the_old_ways_to_start_opengl_need_no_display(sim, context, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    compat.GlfwContext(offscreen=True)
    context.opengl_context.make_context_current()
    assert context.opengl_context.window is None and hue(top(sim)[RED]) == "r"


def test_a_gpu_is_asked_for_by_its_id_and_the_variable_overrides(sim, monkeypatch):
    monkeypatch.delenv("MJSIM_COMPAT_BACKEND", raising=False)
    with pytest.raises(Exception, match="MJSIM_COMPAT_BACKEND=cpu"):
        compat.MjRenderContextOffscreen(sim, device_id=99)
    assert not sim.render_contexts
    for backend in ("cpu", "osmesa"):
        monkeypatch.setenv("MJSIM_COMPAT_BACKEND", backend)
        context = compat.MjRenderContextOffscreen(sim, device_id=99)
        assert context.con.info["backend"] == backend
    context.render(WIDTH, HEIGHT, 0)
    assert hue(context.read_pixels(WIDTH, HEIGHT, depth=False)[RED]) == "r"


def test_a_size_may_be_a_whole_float(sim, context):
    assert sim.render(16 / 2, 6.0).shape == (6, 8, 3)
    context.render(8.0, 6.0)
    assert context.read_pixels(8.0, 6.0)[1].shape == (6, 8)
    with pytest.raises(TypeError, match="whole number"):
        sim.render(8.5, 6)


def test_bad_arguments(sim, context):
    first = top(sim)
    with pytest.raises(TypeError, match="width"):
        sim.render()
    with pytest.raises(ValueError, match="width"):
        sim.render(0, 0)
    with pytest.raises(ValueError, match="'top'"):
        sim.render(8, 8, camera_name="side")
    with pytest.raises(ValueError, match="id 2"):
        context.render(8, 8, camera_id=2)
    with pytest.raises(ValueError, match="no field colour"):
        context.add_marker(colour=1)
    with pytest.raises(ValueError, match="pos must be 3"):
        context.add_marker(pos=[1, 2])
    assert np.array_equal(sim.render(WIDTH, HEIGHT), first)


def test_markers_and_overlays_stay_until_cleared(sim, context):
    plain = top(sim)
    context.add_marker(
        pos=np.array([0, 0, 1]), size=np.full(3, 0.2), type=const.GEOM_SPHERE, rgba=[0, 1, 0, 1],
        label="", objid=3,
    )  # fmt: skip
    assert hue(top(sim)[MIDDLE]) == hue(top(sim)[MIDDLE]) == "g"
    del context._markers[:]
    context.add_overlay(const.GRID_TOPLEFT, "a", "b")
    changed_rows = np.flatnonzero((top(sim) != plain).any(axis=(1, 2)))
    assert changed_rows.mean() > HEIGHT / 2
    context._overlay.clear()
    assert np.array_equal(top(sim), plain)


def test_draw_pixels_is_clipped_to_the_frame(context):
    context.render(WIDTH, HEIGHT, 1)
    context.draw_pixels(np.full((4, 200, 3), 255, np.uint8), 90, -1)
    lit = context.read_pixels(WIDTH, HEIGHT, depth=False).all(axis=2)
    assert lit[:3, 90:].all() and lit.sum() == 3 * 7


def test_edits_of_the_model_and_options_show(sim, context):
    sim.model.geom_rgba[2] = 0, 1, 0, 1
    assert hue(top(sim)[RED]) == "g"
    context.vopt.geomgroup[1] = 0
    assert hue(top(sim)[RED]) == "rgb"
    sim.model.tex_rgb[: 8 * 4 * 3] = np.tile([255, 0, 0], 32)
    context.upload_texture(0)
    assert hue(top(sim)[MIDDLE]) == "r"
    flat = top(sim, depth=True)[1][HILL]
    sim.model.hfield_data[:] = 0.2
    functions.mjr_uploadHField(sim.model, context.con, 0)
    raised = top(sim, depth=True)[1][HILL]
    sim.model.hfield_data[:] = 0.4
    context._set_mujoco_buffers()
    assert top(sim, depth=True)[1][HILL] < raised < flat


def test_update_sim_keeps_the_camera(sim, context):
    top(sim)
    other = compat.MjSim(compat.load_model_from_xml(XML.replace("1 0 0 1", "0 1 0 1")))
    context.update_sim(other)
    assert hue(other.render(WIDTH, HEIGHT)[RED]) == "g" and other.render_contexts == [context]


def test_callbacks_and_subclasses_see_each_frame(sim):
    calls = []

    class Counting(compat.MjRenderContextOffscreen):
        def render(self, *arguments, **options):
            calls.append("render")
            super().render(*arguments, **options)

    context = Counting(sim)
    sim.render_callback = lambda *arguments: calls.append(arguments)
    top(sim)
    assert calls == ["render", (sim, context)]


def test_texture_modder(sim, context):
    top(sim)
    textures = modder.TextureModder(sim)
    textures.set_rgb("floor", (0, 255, 0))
    textures.set_rgb("skybox", (0, 0, 255))
    assert (hue(top(sim)[MIDDLE]), hue(top(sim)[CORNER])) == ("g", "b")
    assert textures.set_checker("floor", (1, 1, 1), (2, 2, 2))[:2, :2, 0].tolist() == [
        [2, 1],
        [1, 2],
    ]
    assert textures.set_gradient("floor", [0] * 3, [90] * 3)[:, 5, 0].tolist() == [0, 30, 60, 90]
    assert (textures.set_noise("floor", [0] * 3, [9] * 3, fraction=1) == 9).all()
    with pytest.raises(ValueError, match="red has no material"):
        textures.rand_all("red")


def test_seeded_modders_repeat_mujoco_pys_values(sim):
    # Measured with mujoco-py on MuJoCo 2.1.0.
    textures = modder.TextureModder(sim, random_state=1)
    sums = [textures.rand_all("floor").sum() for _ in range(8)]
    assert sums == [14984, 12688, 16488, 12308, 8772, 14400, 11976, 16784]
    modder.MaterialModder(sim, random_state=1).rand_all("floor")
    assert sim.model.mat_shininess[0] == pytest.approx(0.46016225)


def test_light_and_camera_modders(sim):
    dark = top(sim)[MIDDLE].sum()
    lights, cameras = modder.LightModder(sim), modder.CameraModder(sim)
    lights.set_active("sun", 1)
    lights.set_diffuse("sun", [1, 1, 1])
    assert top(sim)[MIDDLE].sum() > dark
    cameras.set_pos("top", [-0.8, 0.8, 4])
    sim.forward()
    assert hue(top(sim)[MIDDLE]) == "r" and cameras.get_pos("top")[0] == -0.8
    with pytest.raises(ValueError, match="takes 3"):
        lights.set_pos("sun", [1, 2])


def test_the_pool_draws_what_a_sim_draws(sim):
    states = [sim.get_state()._replace(qpos=np.array([x])) for x in np.linspace(0, 1, 5)]
    pool = compat.MjRenderPool(sim.model, n_workers=2, max_batch_size=5)
    rgbs, depths = pool.render(WIDTH, HEIGHT, states, camera_name="top", depth=True)
    for state, *frame in zip(states, rgbs, depths, strict=True):
        sim.set_state(state)
        sim.forward()
        assert all(map(np.array_equal, frame, top(sim, depth=True)))
    with pytest.raises(ValueError, match="max_batch_size"):
        pool.render(8, 8, states * 2)
    pool.close()
    pool.close()
    with pytest.raises(RuntimeError, match="closed"):
        pool.render(8, 8)


def test_the_pool_randomises_its_own_copies(sim):
    before = sim.model.tex_rgb.copy()
    batches = [
        compat.MjRenderPool(sim.model, 2, max_batch_size=4, modder=modder.TextureModder).render(
            WIDTH, HEIGHT, camera_name="top", randomize=True
        )
        for _ in range(2)
    ]
    assert np.array_equal(*batches) and len(np.unique(batches[0], axis=0)) == 4
    assert np.array_equal(sim.model.tex_rgb, before)


def test_the_scene_holds_the_camera_of_the_last_frame(sim, context):
    scn = context.scn
    for camera, forward in (("top", [0, 0, -1]), ("away", [0, 0, 1])):
        sim.render(8, 8, camera_name=camera)
        head, ahead = np.zeros(3), np.zeros(3)
        functions.mjv_cameraInModel(head, ahead, np.zeros(3), scn)
        np.testing.assert_allclose([head, ahead], [[0, 0, 4], forward], atol=1e-6)
        np.testing.assert_allclose(scn.camera[0].forward, forward, atol=1e-6)
    assert context.scn is scn and np.shares_memory(scn.flags, context.con.flags)
    assert functions.mjv_frustumHeight(scn) == pytest.approx(2 * np.tan(np.pi / 8))


def test_the_functions_that_compute_with_a_scene(sim, context):
    top(sim)
    scn, model, data = context.scn, sim.model, sim.data
    point, geom, skin = np.zeros(3), np.zeros(1, np.intc), np.zeros(1, np.intc)
    at = WIDTH / HEIGHT, RED[1] / WIDTH, RED[0] / HEIGHT
    body = functions.mjv_select(model, data, context.vopt, *at, scn, point, geom.ctypes.data, skin)
    assert (body, geom[0], skin[0], point[2]) == (1, 2, -1, pytest.approx(0.5))

    context.pert.select, context.pert.active = body, const.PERT_TRANSLATE
    functions.mjv_initPerturb(model, data, scn, context.pert)
    context.pert.refselpos[0] += 1
    functions.mjv_applyPerturbForce(model, data, context.pert)
    assert data.xfrc_applied[body, 0] > 0

    scn.enabletransform, scn.scale, scn.translate, scn.rotate = 1, 2, [1, 0, 0], [1, 0, 0, 0]
    place, turn = np.zeros(3), np.zeros(4)
    functions.mjv_room2model(place, turn, np.array([5.0, 2, 0]), np.eye(4)[0], scn)
    assert place.tolist() == [2, 1, 0]

    arrow = compat.cymj.PyMjvGeom()
    functions.mjv_makeConnector(arrow, const.GEOM_CAPSULE, 0.1, 0, 0, 0, 0, 0, 2)
    assert arrow.pos.tolist() == [0, 0, 1]


def test_contexts_that_the_program_has_dropped_are_freed(sim):
    held, made = [], []
    for index in range(50):
        context = compat.MjRenderContextOffscreen(sim)
        context.render(8, 8)
        made.append(weakref.ref(context))
        held += [context] * (index == 20)
    assert sum(each() is not None for each in made) == len(sim.render_contexts) == 7
    assert sim.render_contexts[0] is sim._render_context_offscreen is made[0]()
    assert held[0] in sim.render_contexts and sim.render_contexts[-1] is context
