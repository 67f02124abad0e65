"""Tests that need an accelerated process, which test_accelerate.py starts for them."""

import copy
import gc
import pickle
import threading
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import mujoco
import numpy as np
import pytest
from direct_calls import WHOLE, XML, Program
from dm_control import mujoco as dm_mujoco
from gymnasium.envs.mujoco import mujoco_rendering
from memory import resident_bytes
from mujoco import MjrRect

import mjsim
from mjsim._accelerate import frontends, mjr, recording
from mjsim.gl._cpu import backend

RECT = MjrRect(*WHOLE)


@pytest.fixture
def program():
    with Program() as made:
        yield made


@pytest.fixture
def physics():
    return dm_mujoco.Physics.from_xml_string(XML.format(""))


def test_a_context_is_the_official_class_with_its_fields(program):
    con = program.con
    assert type(con) is mujoco.MjrContext is mujoco._render.MjrContext
    assert (con.offWidth, con.offHeight, con.offSamples, con.fontScale) == (160, 120, 4, 150)
    assert con.currentBuffer == mujoco.mjtFramebuffer.mjFB_OFFSCREEN
    mujoco.mjr_resizeOffscreen(300, 200, con)
    assert mujoco.mjr_maxViewport(con).width == con.offWidth == 300
    mujoco.mjr_finish()
    assert mujoco.mjr_getError() == 0 and mujoco.mjr_render.__name__ == "mjr_render"

    class Derived(mujoco.MjrContext):
        def __init__(self, model):
            super().__init__(model, 100)

    expected = program.render().rgb()
    program.con = Derived(program.model)
    mujoco.mjr_setBuffer(1, program.con)
    assert np.array_equal(program.render().rgb(), expected)


def test_every_function_of_the_bindings_is_provided_or_needs_no_opengl():
    names = {name for name in vars(mujoco) if name.startswith("mjr_")}
    assert names - set(vars(mjr)) <= {
        "mjr_findRect",
        "mjr_defaultRendererInfo",
        "mjr_getRendererInfo",
    }


def test_a_pixel_format_that_is_not_provided_raises_by_name(program):
    program.con.readPixelFormat = 0x1908
    with pytest.raises(NotImplementedError, match="readPixelFormat"):
        program.rgb()


def test_bad_arguments_are_refused(program):
    con, scene, model = program.con, program.scene, program.model
    small, locked = np.zeros(10, np.uint8), np.zeros((120, 160, 3), np.uint8)
    locked.flags.writeable = False
    for error, words, call in [
        (
            ValueError,
            "rgb buffer is too small",
            lambda: mujoco.mjr_readPixels(small, None, RECT, con),
        ),
        (
            ValueError,
            "rgb buffer is too small",
            lambda: mujoco.mjr_drawPixels(small, None, RECT, con),
        ),
        (ValueError, "writable", lambda: mujoco.mjr_readPixels(locked, None, RECT, con)),
        (TypeError, "array of numbers", lambda: mujoco.mjr_readPixels("rgb", None, RECT, con)),
        (TypeError, "MjrRect", lambda: mujoco.mjr_render(WHOLE, scene, con)),
        (TypeError, "MjvScene", lambda: mujoco.mjr_render(RECT, None, con)),
        (TypeError, "incompatible", lambda: mujoco.mjr_render(RECT, scene, "con")),
        (ValueError, "too large", lambda: program.render((0, 0, 10**6, 4))),
        (ValueError, "no texture 9", lambda: mujoco.mjr_uploadTexture(model, con, 9)),
        (TypeError, "MjModel", lambda: mujoco.mjr_uploadMesh(None, con, 0)),
        (TypeError, "MjModel", lambda: mujoco.MjrContext("model", 150)),
        (mujoco.FatalError, "aux buffer index", lambda: mujoco.mjr_setAux(10, con)),
        (mujoco.FatalError, "does not exist", lambda: mujoco.mjr_setAux(0, con)),
        (mujoco.FatalError, "fontscale", lambda: mujoco.mjr_changeFont(123, con)),
        (TypeError, "MjvFigure", lambda: mujoco.mjr_figure(RECT, None, con)),
        (RuntimeError, "empty", lambda: mujoco.mjr_render(RECT, scene, mujoco.MjrContext())),
    ]:
        with pytest.raises(error, match=words):
            call()
    scene.ngeom = 101
    with pytest.raises(ValueError, match="maxgeom"):
        program.render()
    con.free(), con.free()
    with pytest.raises(RuntimeError, match=r"mjr_render .* freed"):
        program.render()


def test_empty_viewports_and_scenes_draw_nothing(program):
    expected = program.render().rgb()
    program.render((0, 0, 0, 0)).render((5, 5, -3, 10)).rgb((0, 0, 0, 0))
    program.scene = mujoco.MjvScene(program.model, 10)
    assert np.array_equal(program.render().rgb(), expected)


def test_larger_arrays_and_other_types_can_be_read_into(program):
    expected = program.render().rgb()
    floats = np.zeros((120, 160, 3))
    mujoco.mjr_readPixels(floats, None, RECT, program.con)
    assert np.array_equal(floats, expected)
    roomy = np.full(expected.size + 7, 9, np.uint8)
    mujoco.mjr_readPixels(roomy, None, RECT, program.con)
    assert np.array_equal(roomy, [*expected.flat, *[9] * 7])


def test_what_a_scene_names_in_vain_is_left_out(program):
    program.scene.geoms[1].dataid, program.scene.geoms[2].dataid = 40, 9
    program.scene.geoms[3].type = 77
    vain = program.render().rgb()
    for geom in program.scene.geoms[1:4]:
        geom.type = mujoco.mjtGeom.mjGEOM_NONE
    assert np.array_equal(program.render().rgb(), vain)


def test_an_edited_shadow_size_draws_as_a_context_made_with_it(program):
    plain = program.render().rgb()
    program.con.shadowSize = program.model.vis.quality.shadowsize = 64
    edited = program.render().rgb()
    program.con = mujoco.MjrContext(program.model, 150)
    mujoco.mjr_setBuffer(1, program.con)
    assert np.array_equal(program.render().rgb(), edited) and not np.array_equal(edited, plain)


def test_a_figure_survives_any_numbers(program):
    figure = mujoco.MjvFigure()
    figure.linepnt[:3], figure.flg_selection, figure.highlightid = (6, 2000, -1), 1, 0
    figure.linedata[0, :12] = 0, np.nan, 1, np.inf, 2, 1e38, 3, -1e38, 4, 0, 4, 0
    for figure.flg_extend, figure.xformat in ((0, "%d%s"), (1, "none")):
        figure.range[:] = 0, 5
        plain = program.render().rgb()
        mujoco.mjr_figure(MjrRect(-30, 20, 900, 90), figure, program.con)
        assert not np.array_equal(program.rgb(), plain)


def test_a_second_context_shares_the_assets_of_the_first():
    xml = XML.format("").replace('   width="32" height="32"', ' width="3000" height="3000"')
    model = mujoco.MjModel.from_xml_string(xml)
    data, renderers, sizes = mujoco.MjData(model), [], []
    mujoco.mj_forward(model, data)
    for kind in (mujoco.Renderer, mujoco.Renderer, mjsim.Renderer):
        renderers.append(kind(model, 48, 64, max_geom=100))
        renderers[-1].update_scene(data, 0)
        renderers[-1].render()
        sizes.append(resident_bytes())
    assert len(model.tex_data) > 25e6 and sizes[2] - sizes[0] < 2e6


def test_a_label_is_that_of_the_moment_of_rendering(program):
    plain = program.render().rgb()
    program.scene.geoms[4].label = "box"
    labelled = program.render().rgb()
    program.scene.geoms[4].label = "other"
    assert np.array_equal(program.rgb(), labelled) and not np.array_equal(labelled, plain)


def test_every_front_end_gives_the_bytes_of_sim_render(physics):
    model, data = physics.model.ptr, physics.data.ptr
    model.geom_size[0, :2] = 3  # an infinite plane follows the camera of the frame before
    expected = mjsim.MjSim(model, data).render(64, 48, camera_id=0)
    assert np.array_equal(physics.render(48, 64, 0), expected)
    for kind in (mujoco.Renderer, mjsim.Renderer):
        with kind(model, 48, 64) as renderer:
            renderer.update_scene(data, 0)
            assert np.array_equal(renderer.render(), expected)
    viewer = mujoco_rendering.MujocoRenderer(model, data, width=64, height=48, camera_id=0)
    assert np.array_equal(viewer.render("rgb_array"), expected)


def test_the_official_renderer_draws_the_same_without_its_patch(program):
    with mujoco.Renderer(program.model, 48, 64) as renderer:
        renderer.update_scene(program.data, 0)
        for _ in range(2):
            plain = mujoco.Renderer.render.__wrapped__(renderer)
            assert np.array_equal(renderer.render(), plain)
            assert np.array_equal(renderer.render(out=np.zeros(plain.shape)), plain)
            renderer.enable_segmentation_rendering()
    with pytest.raises(RuntimeError, match="after close"):
        renderer.render()


def test_dm_control_draws_the_same_without_its_patch(physics, monkeypatch):
    def meddle(physics, scene):
        scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        scene.stereo = mujoco.mjtStereo.mjSTEREO_SIDEBYSIDE

    overlay = dm_mujoco.TextOverlay(title="a", body="b")
    calls = [{}, {"scene_callback": meddle}, {}, {"depth": True}, {"segmentation": True}]
    calls += [{"render_flag_overrides": {"shadow": False}}, {"overlays": [overlay]}, {}]
    pairs = []
    for camera in (0, -1):
        for keywords in calls:
            physics.model.vis.global_.azimuth += 20
            physics.step()
            plain = dm_mujoco.Physics.render.__wrapped__(physics, 48, 64, camera, **keywords)
            pairs.append((physics.render(48, 64, camera, **keywords), plain))
    assert all(np.array_equal(*pair) for pair in pairs)

    monkeypatch.setattr(dm_mujoco.wrapper, "MjvScene", None)  # none is made any more
    physics.render(48, 64, 0)


def test_dm_control_follows_a_new_model_and_lets_go_of_the_old(physics):
    before = physics.render(48, 64, 0)
    for twin in (copy.deepcopy(physics), pickle.loads(pickle.dumps(physics))):
        assert np.array_equal(twin.render(48, 64, 0), before)
    with ThreadPoolExecutor(3) as pool:
        frames = pool.map(lambda _: physics.render(48, 64, 0), range(12))
    assert all(np.array_equal(frame, before) for frame in frames)
    physics.reload_from_xml_string(XML.format('<geom size=".4" pos="0 0 1"/>'))
    assert not np.array_equal(physics.render(48, 64, 0), before)

    gc.disable()
    alive = weakref.ref(twin)
    del twin
    gc.enable()
    assert alive() is None


def test_unknown_versions_are_left_unpatched():
    def render(self, height, width, something_new):
        pass

    kind = type("Unknown", (), {"render": render, "__init__": render})
    engine = types.SimpleNamespace(Physics=kind, Camera=kind)
    frontends.dm_control.HOOKS["dm_control.mujoco.engine"](engine, lambda: None)
    rendering = types.SimpleNamespace(OffScreenViewer=kind)
    frontends.gymnasium.HOOKS["gymnasium.envs.mujoco.mujoco_rendering"](rendering, lambda: None)
    assert kind.render is render


@pytest.mark.parametrize(
    "mode, planes",
    [
        ("rgb_array", [recording.COLOR]),
        ("depth_array", [recording.ZERO_NEAR]),
        ("rgbd_tuple", [recording.COLOR, recording.ZERO_NEAR]),
    ],
)
def test_gymnasium_has_only_what_it_returns_drawn(mode, planes, monkeypatch):
    from mjsim._accelerate.framebuffer import Framebuffer

    env = gymnasium.make("InvertedPendulum-v5", render_mode=mode, width=64, height=48).unwrapped
    env.reset(seed=0), env.render()
    viewer, read, drawn = env.mujoco_renderer.viewer, Framebuffer.read, []
    plain = type(viewer).render.__wrapped__(viewer, mode, env.mujoco_renderer.camera_id)
    monkeypatch.setattr(Framebuffer, "read", lambda *a: (drawn.append(a[1]), read(*a)))
    np.testing.assert_equal(env.render(), plain)
    assert drawn == planes
    env.close()


def test_a_frame_is_the_same_on_any_thread(program):
    frames = [program.render().rgb()]
    thread = threading.Thread(target=lambda: frames.append(program.render().rgb()))
    thread.start(), thread.join()
    assert np.array_equal(*frames)


def test_meshes_are_prepared_once_and_memory_stays_level():
    def cycle(count):
        for _ in range(count):
            with Program() as drawn:
                drawn.model.tex_data[-1] += 1
                drawn.render().rgb()
            with Program():  # one that never draws must not push the meshes out
                pass
        gc.collect()
        return resident_bytes(), backend.prepared_meshes()

    (memory, meshes), (memory_after, meshes_after) = cycle(20), cycle(150)
    assert meshes_after == meshes > 0 and memory_after - memory < 2e6


def test_memory_stays_level_under_endless_drawing(program):
    def draw(count):
        for step in range(count):
            program.render((step % 97, step % 89, 8, 8))
            mujoco.mjr_overlay(0, 0, RECT, "text", "", program.con)
            mujoco.mjr_uploadTexture(program.model, program.con, 0)
        return resident_bytes()

    before = draw(100)
    assert draw(600) - before < 2e6
