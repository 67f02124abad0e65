"""Windows keep real OpenGL, beside accelerated frames."""

import textwrap

import pytest
import virtual_display
from support import python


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
            app._renderer.components += depth  # the first tick makes the renderer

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
