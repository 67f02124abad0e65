"""A program for any release: it draws a textured mesh, edits and uploads it, and draws again."""

import sys

import mujoco
import numpy as np

OBJ = b"""
v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1
vt 0 0\nvt 1 0\nvt 0 1\nvt .9 .8
f 1/1 3/3 2/2\nf 1/1 2/2 4/4\nf 1/1 4/4 3/3\nf 2/2 3/3 4/4
"""
SCENE = """
<mujoco>
  <visual><quality shadowsize="1024"/></visual>
  <asset>
    <texture name="t" type="2d" builtin="checker" rgb1="1 0 0" width="8" height="8"/>
    <material name="m" texture="t"/>
    <mesh name="plain" vertex="0 0 0  1 0 0  0 1 0  0 0 1  1 1 0"/>
    <mesh name="textured" file="textured.obj"/>
  </asset>
  <worldbody>
    <light pos="1 1 3"/><camera pos=".3 .3 2.5"/>
    <geom type="mesh" mesh="plain" pos="-.7 -.7 -.5"/>
    <geom type="mesh" mesh="textured" material="m"/>
  </worldbody>
</mujoco>
"""

model = mujoco.MjModel.from_xml_string(SCENE, {"textured.obj": OBJ})
data, renderer = mujoco.MjData(model), mujoco.Renderer(model, 96, 96)
mujoco.mj_forward(model, data)
renderer.update_scene(data, 0)
first = renderer.render().copy()
model.mesh_vert[model.mesh_vertadr[1] :] *= 0.6
mujoco.mjr_uploadMesh(model, renderer._mjr_context, 1)
second = renderer.render().copy()
renderer.enable_depth_rendering()
np.savez(sys.argv[1], first=first, second=second, depth=renderer.render())
