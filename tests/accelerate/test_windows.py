"""Windows keep real OpenGL, beside accelerated frames."""

import textwrap
from pathlib import Path

import installs
import pytest
import virtual_display
from support import python, run

# Each MjrContext of the window must be a real one, and each offscreen one mjsim's.
SDL_WINDOW = """
import mujoco, numpy, pygame
from direct_calls import XML
from dm_control.mujoco import Physics
from OpenGL import GL

physics = Physics.from_xml_string(XML.format(""))
model, data, viewport = physics.model.ptr, physics.data.ptr, mujoco.MjrRect(0, 0, 64, 48)
model.vis.quality.shadowsize = 64
expected = physics.render(48, 64, 0)
pygame.display.init()
pygame.display.set_mode((64, 48), pygame.OPENGL | pygame.DOUBLEBUF)

def show(scene):
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    con = mujoco.MjrContext(model, 100)
    mujoco.mjr_render(viewport, scene, con)
    mujoco.mjr_rectangle(mujoco.MjrRect(0, 0, 1, 1), 1, 0, 1, 1)
    shown = GL.glReadPixels(0, 0, 64, 48, GL.GL_RGB, GL.GL_UNSIGNED_BYTE)
    shown = numpy.frombuffer(shown, "u1").reshape(48, 64, 3).astype(int)
    assert shown[0, 0].tolist() == [255, 0, 255] and abs(shown[::-1] - expected).mean() < 8

scene = mujoco.MjvScene(model, 100)
camera = mujoco.MjvCamera()
camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, camera, 7, scene)
show(scene)
renderer = mujoco.Renderer(model, 48, 64)
renderer.update_scene(data, 0)
for _ in range(2):
    assert renderer.render().any() and not renderer._mjr_context.offFBO
    show(renderer.scene)
own = mujoco.GLContext(64, 48)
own.make_current()
assert not mujoco.MjrContext(model, 100).offFBO
show(scene)
"""


@pytest.fixture
def report(monkeypatch):
    """Runs code on a virtual display, and returns the report."""
    virtual_display.use(monkeypatch)
    command = "-m", "mjsim", "run", "--report", "-c"
    return lambda code: python(*command, textwrap.dedent(code)).stderr


def test_gymnasium_shows_a_window_and_returns_frames(report):
    said = report("""
    import gymnasium, mujoco, numpy

    def make(mode):
        env = gymnasium.make("InvertedPendulum-v5", render_mode=mode, width=96, height=64)
        env.unwrapped.model.vis.quality.shadowsize = 64
        env.reset(seed=0)
        env.render()
        return env.unwrapped

    envs = first, window, second = make("rgb_array"), make("human"), make("rgb_array")
    assert [bool(env.mujoco_renderer.viewer.con.offFBO) for env in envs] == [False, True, False]
    assert numpy.array_equal(first.render(), second.render()) and first.render().any()

    viewer, rgb = window.mujoco_renderer.viewer, numpy.zeros((64, 96, 3), "u1")
    mujoco.mjr_render(viewer.viewport, viewer.scn, viewer.con)
    mujoco.mjr_rectangle(mujoco.MjrRect(0, 0, 4, 4), 1, 0, 0, 1)
    mujoco.mjr_readPixels(rgb, None, viewer.viewport, viewer.con)
    assert rgb[0, 0].tolist() == [255, 0, 0] and rgb[4:].any()
    """)
    assert "mjsim drew 5 frames" in said and "OpenGL drew 3," in said


def test_a_hidden_window_is_accelerated_and_may_not_be_shown_later(report):
    said = report("""
    import glfw, mujoco, pytest
    from direct_calls import Program

    program = Program()
    glfw.init()
    glfw.window_hint(glfw.VISIBLE, False)
    window = glfw.create_window(200, 100, "", None, None)
    glfw.make_context_current(window)
    con = mujoco.MjrContext(program.model, 100)
    viewport = mujoco.mjr_maxViewport(con)
    assert (viewport.width, viewport.height, con.offFBO) == (200, 100, 0)
    mujoco.mjr_render(viewport, program.scene, con)
    glfw.show_window(window)
    with pytest.raises(RuntimeError, match="Show the window before"):
        mujoco.mjr_render(viewport, program.scene, con)
    assert mujoco.MjrContext(program.model, 100).offFBO
    """)
    assert "mjsim drew 1 frames" in said


def test_a_window_that_is_minimised_or_hidden_for_a_while_keeps_opengl(report):
    said = report("""
    import glfw, mujoco
    from direct_calls import Program

    program = Program()
    glfw.init()
    window = glfw.create_window(200, 100, "", None, None)
    glfw.make_context_current(window)
    glfw.iconify_window(window)
    glfw.hide_window(window)  # as a window manager then does
    assert not glfw.get_window_attrib(window, glfw.VISIBLE)
    con = mujoco.MjrContext(program.model, 100)
    glfw.restore_window(window), glfw.show_window(window)
    mujoco.mjr_render(mujoco.MjrRect(0, 0, 20, 10), program.scene, con)
    """)
    assert "mjsim drew 0 frames" in said and "OpenGL drew 1," in said


@pytest.mark.slow
@pytest.mark.parametrize("api", ["glx", "egl"])
def test_an_sdl_window_keeps_opengl_beside_accelerated_frames(api, tmp_path):
    requirements = ["pygame==2.6.1", "dm_control==1.0.54", "mujoco==4.2.0"]
    command = installs.environment("sdl", requirements), "-m", "mjsim", "run", "--report", "-c"
    variables = {"DISPLAY": virtual_display.name(), "PYTHONPATH": Path(__file__).parent}
    variables |= {"SDL_VIDEODRIVER": "x11", "SDL_VIDEO_X11_FORCE_EGL": int(api == "egl")}
    said = run(*command, SDL_WINDOW, cwd=tmp_path, PYOPENGL_PLATFORM=api, **variables).stderr
    assert "mjsim drew 3 frames" in said and "OpenGL drew 4," in said


@pytest.mark.slow
def test_the_viewer_of_dm_control_shows_accelerated_frames(report):
    said = report("""
    from dm_control import suite
    from dm_control.viewer import application, views

    app = application.Application(width=320, height=240)
    frames, depth = [], views.MujocoDepthBuffer()

    def event_loop(tick_func):
        for _ in range(3):
            app._window.update(lambda: frames.append(tick_func().copy()) or frames[-1])
            # The first tick makes the renderer. Its other components come in any order.
            app._renderer.screen_capture_components += depth

    app._window.event_loop = event_loop
    app.launch(suite.load("cartpole", "swingup"))
    assert frames[-1].shape == (240, 320, 3) and frames[-1].std() > 10
    corner = frames[-1][-50:, -70:]  # the depth, in grey
    assert (corner == corner[..., :1]).all() and corner.any()
    """)
    assert "mjsim drew 3 frames" in said and "dm_control" in said


@pytest.mark.slow
def test_the_official_viewer_and_mjsims_own_opengl_go_on_working(report):
    said = report("""
    import time, mujoco, mujoco.viewer, numpy, mjsim
    from direct_calls import Program

    program = Program()
    before = program.render().rgb()
    assert mjsim.MjSim(program.model, backend="glfw").render(32, 24).any()
    with mujoco.viewer.launch_passive(program.model, program.data) as viewer:
        viewer.sync()
        assert viewer.is_running()
        with Program() as other:
            assert numpy.array_equal(other.render().rgb(), before)
    import os
    os._exit(0)  # its thread may still be closing the window
    """)
    assert "mjsim drew 2 frames" in said
