"""What programs take from the modules that open OpenGL contexts, beside plain `python`."""

import pytest
import virtual_display
from stacks import without_opengl
from support import python, quick_if

USES = """
import os, sys, mujoco, numpy
from direct_calls import XML
platform = os.environ.get("MUJOCO_GL", "glfw")
print([name for name in ("egl", "glfw", "osmesa") if hasattr(mujoco, name)])
print(os.environ.get("PYOPENGL_PLATFORM"), mujoco.GLContext is getattr(mujoco, platform).GLContext)
if platform == "glfw":
    print(mujoco.glfw.glfw.KEY_ESCAPE)
elif platform == "egl":
    from mujoco.egl import EGL_ATTRIBUTES, egl_ext
    print(EGL_ATTRIBUTES, mujoco.egl.EGL is egl_ext)
else:
    from mujoco.osmesa import *
    print(GL.GL_FLOAT)
from mujoco.glfw import glfw
print(glfw.__name__, hasattr(mujoco.glfw, "nothing"))

model = mujoco.MjModel.from_xml_string(XML.format(""))
context = getattr(mujoco, platform).GLContext(64, 48)
context.make_current()
con = mujoco.MjrContext(model, 100)
print(con.currentBuffer, con.windowAvailable, mujoco.mjr_maxViewport(con))
con.free(), context.free()
"""
OF_OTHERS = """
import os
from dm_control import _render
platform = _render.BACKEND
print(platform, _render.base.ContextBase.__name__, _render.executor.RenderExecutor.__name__)
if platform == "glfw":
    print(_render.glfw_renderer.glfw.__name__)
else:
    print(getattr(_render.pyopengl, f"{platform}_renderer").__name__)
if platform == "egl":
    from robosuite.renderers.context.egl_context import EGL, create_initialized_egl_device_display
    print(EGL.__name__)
from robosuite.renderers.context.glfw_context import GLContext, GLFWGLContext
print(issubclass(GLFWGLContext, GLContext), os.environ.get("PYOPENGL_PLATFORM"))
"""


def both(code, **variables):
    launchers = (), ("-m", "mjsim", "run")
    return [python(*launcher, "-c", code, **variables).stdout for launcher in launchers]


@pytest.mark.parametrize("platform", quick_if(lambda name: name == "egl", [None, "egl", "osmesa"]))
def test_mujocos_platform_modules(platform, monkeypatch):
    virtual_display.use(monkeypatch)
    plain, ours = both(USES, MUJOCO_GL=platform)
    assert ours == plain


@pytest.mark.slow
@pytest.mark.parametrize("platform", ["glfw", "egl", "osmesa"])
def test_those_of_dm_control_and_robosuite(platform, monkeypatch):
    virtual_display.use(monkeypatch)
    plain, ours = both(OF_OTHERS, MUJOCO_GL=platform)
    assert ours == plain


@pytest.mark.slow
@pytest.mark.parametrize(("variable", "used"), [(None, "egl"), ("egl", "glfw")])
def test_the_class_decides_the_buffer_and_not_the_variable(variable, used, monkeypatch):
    virtual_display.use(monkeypatch)
    code = f"""if True:
    import mujoco, mujoco.{used}
    context = mujoco.{used}.GLContext(64, 48)
    context.make_current()
    con = mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), 100)
    print(con.currentBuffer, con.windowAvailable, mujoco.mjr_maxViewport(con))
    con.free(), context.free()
    """
    plain, ours = both(code, MUJOCO_GL=variable)
    assert ours == plain


@pytest.mark.slow
def test_a_name_that_needs_an_opengl_that_does_not_load_says_so(tmp_path):
    code = """if True:
    import mujoco.egl, pytest
    with pytest.raises(AttributeError, match="needs real OpenGL"):
        mujoco.egl.EGL
    from mujoco.egl import *
    GLContext(8, 8).make_current()
    """
    python("-m", "mjsim", "run", "-c", code, MUJOCO_GL="osmesa", **without_opengl(tmp_path))
