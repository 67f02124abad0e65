"""The scene of the OpenGL tests, and a way to run code in a fresh process."""

import hashlib
import textwrap

import numpy as np
from support import run_python

import mjsim

PLATFORMS = ("egl", "osmesa", "glfw")

# Coarse shapes and a small shadow map keep software OpenGL quick.
VISUAL = '<visual><quality shadowsize="128" numslices="10" numstacks="6" numquads="1"/></visual>'
XML = f"""
<mujoco>
  {VISUAL}
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".3 .5 .7" rgb2="0 0 .1" width="16" height="16"/>
    <texture name="grid" type="2d" builtin="checker" rgb1=".2 .3 .4" rgb2=".7 .7 .6" width="16"
             height="16"/>
    <texture name="stripes" type="2d" builtin="gradient" rgb1="1 0 1" rgb2="0 1 0" width="16"
             height="16"/>
    <material name="grid" texture="grid" texrepeat="3 3" reflectance=".3"/>
    <mesh name="wedge" vertex="0 0 0  .4 0 0  0 .4 0  0 0 .5"/>
    <hfield name="hill" nrow="3" ncol="3" size=".3 .3 .3 .05" elevation="0 0 0  0 1 0  0 0 0"/>
  </asset>
  <worldbody>
    <light pos="1 -1 3" dir="-1 1 -3"/>
    <camera name="front" pos="0 -2.5 1.5" xyaxes="1 0 0 0 1 2"/>
    <camera name="side" pos="2.5 0 1.5" xyaxes="0 1 0 -1 0 2"/>
    <camera name="plan" pos="0 0 3" projection="orthographic" fovy="3"/>
    <geom name="floor" type="plane" size="1.2 1.2 .3" material="grid"/>
    <geom name="wedge" type="mesh" mesh="wedge" pos="-.8 -.2 0" rgba="0 .8 .2 1"/>
    <geom name="hill" type="hfield" hfield="hill" pos=".7 .5 .05" rgba=".8 .6 .2 1"/>
    <site name="glass" type="box" size=".1 .1 .1" pos=".6 -.6 .3" rgba="0 1 1 .5"/>
    <body pos="0 0 .6"><freejoint/><geom name="ball" size=".2" rgba="1 .1 .1 1"/></body>
    <body pos=".05 0 1.1" euler="20 30 0">
      <freejoint/><geom name="crate" type="box" size=".15 .15 .15" rgba=".2 .2 1 1"/>
    </body>
  </worldbody>
</mujoco>
"""


def scene(backend="cpu"):
    return mjsim.MjSim(mjsim.load_model_from_xml(XML), backend=backend)


def world(body, backend, head=""):
    xml = f"<mujoco>{VISUAL}{head}<worldbody>{body}</worldbody></mujoco>"
    return mjsim.MjSim(mjsim.load_model_from_xml(xml), backend=backend)


def pictures(source, width=48, height=36, camera="front"):
    return source.render(width, height, camera_name=camera, depth=True, segmentation=True)


def digest(source):
    return hashlib.sha1(b"".join(picture.tobytes() for picture in pictures(source))).hexdigest()


def assert_same(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(a, b)


def run(code, **variables):
    """Returns what `code` prints in a fresh process, which must end cleanly and in silence."""
    preface = "import mujoco, mjsim\nfrom opengl_support import *\n"
    return run_python(preface + textwrap.dedent(code), **variables)
