"""More tests for the accelerated process of test_accelerate.py: several contexts, and forks."""

import os
import signal
import threading
import warnings

import mujoco
import numpy as np
import pytest
from direct_calls import XML
from dm_control.mujoco import Physics, wrapper

CORNER = mujoco.MjrRect(0, 0, 1, 1)


@pytest.fixture
def physics():
    return Physics.from_xml_string(XML.format(""))


def renderer_of(physics):
    renderer = mujoco.Renderer(physics.model.ptr, 48, 64)
    renderer.update_scene(physics.data.ptr, 0)
    return renderer


def test_the_official_renderer_follows_the_order_of_colours(physics):
    renderer = renderer_of(physics)
    rgb = renderer.render()
    renderer._mjr_context.readPixelFormat = 0x80E0  # GL_BGR
    assert np.array_equal(renderer.render(), rgb[..., ::-1]) and (rgb != rgb[..., ::-1]).any()


@pytest.mark.parametrize("choose", [lambda r: r.render(), lambda r: r._gl_context.make_current()])
def test_a_rectangle_goes_to_the_renderer_whose_context_is_current(physics, choose):
    first, second = renderer_of(physics), renderer_of(physics)
    first.render(), second.render(), physics.render(8, 8)
    choose(first)
    mujoco.mjr_rectangle(CORNER, 1, 0, 1, 1)
    corners = np.zeros((2, 3), np.uint8)
    for corner, renderer in zip(corners, (first, second), strict=True):
        renderer._gl_context.make_current()
        mujoco.mjr_readPixels(corner, None, CORNER, renderer._mjr_context)
    assert corners[0].tolist() == [255, 0, 255] != corners[1].tolist()


def test_a_rectangle_without_an_mjrcontext_draws_nothing(physics):
    renderer = renderer_of(physics)
    expected, corner = renderer.render()[-1, 0], np.zeros(3, np.uint8)
    mujoco.GLContext(8, 8).make_current()
    mujoco.mjr_rectangle(CORNER, 1, 0, 1, 1)
    mujoco.mjr_readPixels(corner, None, CORNER, renderer._mjr_context)
    assert np.array_equal(corner, expected)


def test_an_egl_context_draws_offscreen_whatever_the_variable_says(physics):
    from mujoco.egl import GLContext

    GLContext(64, 48).make_current()
    con = mujoco.MjrContext(physics.model.ptr, 100)
    assert con.currentBuffer == mujoco.mjtFramebuffer.mjFB_OFFSCREEN and not con.windowAvailable


def render_in_a_fork(physics, monkeypatch, owner, name):
    """Forks while another thread's frame is in this function. Returns how the child's fares."""
    inside, forked, original = threading.Event(), threading.Event(), getattr(owner, name)

    def pause(*arguments, **keywords):
        if not inside.is_set():
            inside.set(), forked.wait()
        return original(*arguments, **keywords)

    monkeypatch.setattr(owner, name, pause)
    thread = threading.Thread(target=physics.render, args=(8, 8, 0))
    thread.start(), inside.wait()
    reader, writer = os.pipe()
    with warnings.catch_warnings(action="ignore"):  # of a fork beside threads
        child = os.fork()
    if not child:
        signal.alarm(60)
        try:
            os.write(writer, b"drawn" if physics.render(8, 8, 0).any() else b"black")
        except RuntimeError as error:
            os.write(writer, str(error).encode())
        finally:
            os._exit(0)
    forked.set(), thread.join(), os.close(writer), os.waitpid(child, 0)
    with open(reader) as file:
        return file.read()


def test_a_fork_within_another_threads_frame_is_named(physics, monkeypatch):
    assert "made by a fork" in render_in_a_fork(physics, monkeypatch, mujoco, "mjr_render")
    assert physics.render(8, 8, 0).any()


def test_a_fork_while_another_thread_makes_the_contexts_can_draw(physics, monkeypatch):
    assert render_in_a_fork(physics, monkeypatch, wrapper, "MjrContext") == "drawn"
