"""Variants of one scene, which differ in all that variants may."""

import numpy as np

import mjsim

XML = """
<mujoco>
  <size memory="{memory}"/><statistic extent="{extent}"/>
  <option {options}>{flags}</option>
  <visual><quality shadowsize="256" numslices="{slices}"/></visual>
  <asset>
    {assets}
    <texture name="sky" type="skybox" builtin="gradient" rgb1=".3 .5 .8" width="8" height="8"/>
    <texture name="tiles" type="2d" builtin="checker" width="{side}" height="{side}" rgb1="{rgb}"/>
    <material name="tiles" texture="tiles" texrepeat="3 3" reflectance=".2"/>
    <hfield name="hill" size=".2 .2 .1 .02" {hill}/>
  </asset>
  <worldbody>
    <light pos="0 -1 3" dir="0 .3 -1"/>
    <camera name="front" pos="0 -1 .4" xyaxes="1 0 0 0 .2 1"/>
    <geom name="floor" type="plane" size="1 1 .1" material="tiles"/>
    <geom name="hill" type="hfield" hfield="hill" pos="-.4 0 0"/>
    <site name="eye" pos=".2 0 .6" zaxis="0 0 -1"/>
    <body name="paddle" mocap="true" pos=".5 0 .1"><geom type="box" size=".02 .1 .1"/></body>
    <body name="object" pos=".2 0 {height}" euler="10 20 0"><freejoint/>{geoms}</body>
    <body name="arm" pos="0 0 .12">
      <joint name="yaw" damping=".2"/><joint name="pitch" axis="0 1 0" damping=".2"/>
      <geom type="capsule" fromto="0 0 0 .13 0 0" size=".02"/>
    </body>
  </worldbody>
  {skin}
  <actuator>
    <motor joint="yaw" gear="2"/>
    <general joint="pitch" dyntype="filter" dynprm=".05" gainprm="3"/>
  </actuator>
  <sensor><rangefinder site="eye"/><framepos objtype="body" objname="object"/></sensor>
  <keyframe>{keys}<key name="pushed" qvel="{height} 0 0 0 0 0 0 0"/></keyframe>
</mujoco>
"""
INERT = '<geom size=".001" contype="0" conaffinity="0" mass="0" rgba="0 0 0 0"/>'
SKIN = """<deformable><skin rgba="0 1 0 1" vertex="0 0 .3  .2 0 .3  0 0 .4" face="0 1 2">
  <bone body="object" bindpos=".2 0 .1" bindquat="1 0 0 0" vertid="0 1 2" vertweight="1 1 1"/>
</skin></deformable>"""


def pebble(name, points):
    vertices = np.random.default_rng(points).normal(size=(points, 3))
    vertices *= [0.07, 0.05, 0.04] / np.linalg.norm(vertices, axis=1, keepdims=True)
    return f'<mesh name="{name}" vertex="{" ".join(map(str, vertices.ravel()))}"/>'


USUAL = {
    **dict.fromkeys(("options", "flags", "assets", "skin", "keys"), ""),
    "memory": "1M",
    "extent": 1.3,
    "slices": 28,
    "side": 8,
    "rgb": ".2 .3 .4",
    "hill": 'nrow="3" ncol="3" elevation="0 0 0 0 1 0 0 0 0"',
    "height": 0.08,
    "geoms": '<geom size=".05" rgba="1 0 0 1"/>' + INERT,
}
CHANGES = [
    {},
    {
        "memory": "3M",
        "options": 'timestep=".004" integrator="implicitfast" cone="elliptic"',
        "assets": pebble("pebble", 60),
        "geoms": '<geom type="mesh" mesh="pebble" rgba="0 0 1 1" density="300"/>' + INERT,
        "side": 16,
        "rgb": ".6 .2 .2",
        "height": 0.09,
        "keys": '<key name="only here"/>',
    },
    {
        "memory": "200K",
        "options": 'timestep=".003" gravity="0 1 -5" solver="CG"',
        "assets": pebble("chip", 8)
        + pebble("pebble", 20)
        + '<texture name="dots" type="cube" builtin="checker" width="4" rgb1="1 1 0"/>'
        + '<material name="dots" texture="dots"/>',
        "geoms": '<geom type="mesh" mesh="pebble" material="dots"/>'
        '<geom type="mesh" mesh="chip" pos=".04 0 .04"/>',
        "hill": 'nrow="2" ncol="4" elevation="0 1 0 1 1 0 1 0"',
        "extent": 2,
        "slices": 8,
        "skin": SKIN,
        "height": 0.1,
    },
]


def text(variant=0, **changes):
    return XML.format(**{**USUAL, **CHANGES[variant], **changes})


def models(**changes):
    return [mjsim.load_model_from_xml(text(variant, **changes)) for variant in range(len(CHANGES))]
