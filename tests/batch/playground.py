"""A small model with contacts, activations, a mocap body, a height field and a texture."""

import copy

import numpy as np

import mjsim

XML = """
<mujoco>
  <option timestep="0.004">{flags}</option>
  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="16" height="16" rgb1=".2 .3 .4"/>
    <material name="tiles" texture="tiles" texrepeat="3 3" reflectance=".2"/>
    <hfield name="hill" nrow="3" ncol="3" size=".3 .3 .2 .02" elevation="0 0 0 0 1 0 0 0 0"/>
  </asset>
  <worldbody>
    <light pos="0 -1 3" dir="0 .3 -1"/>
    <camera name="front" pos="0 -2 1" xyaxes="1 0 0 0 .4 1"/>
    <camera name="top" pos="0 0 2.5"/>
    <geom name="floor" type="plane" size="2 2 .1" material="tiles"/>
    <geom name="hill" type="hfield" hfield="hill" pos="-.6 0 0" rgba=".3 .7 .3 1"/>
    <body name="paddle" mocap="true" pos=".6 0 .1"><geom type="box" size=".05 .2 .1"/></body>
    <body name="box" pos=".2 0 .2" euler="10 20 0">
      <freejoint/><geom name="box" type="box" size=".1 .08 .06" rgba="1 0 0 1"/>
      <site name="box" type="box" size=".11 .09 .07" rgba="0 0 0 0"/>
    </body>
    <body name="ball" pos="-.55 0 .35"><freejoint/><geom size=".08" rgba="0 0 1 1"/></body>
    <body name="arm" pos="0 0 .3">
      <joint name="yaw" damping=".2"/><joint name="pitch" axis="0 1 0" damping=".2"/>
      <geom type="capsule" fromto="0 0 0 .35 0 0" size=".03"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="yaw" gear="2"/>
    <general joint="pitch" dyntype="filter" dynprm=".05" gainprm="3"/>
  </actuator>
  <sensor><touch site="box"/><framepos objtype="body" objname="ball"/></sensor>
  <keyframe><key name="pushed" qvel="1 0 0 0 0 0 0 0 0 0 0 0 0 0"/></keyframe>
</mujoco>
"""


def model(flags=""):
    return mjsim.load_model_from_xml(XML.format(flags=flags))


def actions(steps, count):
    return np.random.default_rng(0).uniform(-1, 1, (steps, count, 2))


def twins(batch):
    """Returns a fresh sim, on a model of its own, for each simulation."""
    return [
        mjsim.MjSim(copy.copy(batch.model), nsubsteps=batch.nsubsteps, backend=batch.backend)
        for _ in range(len(batch))
    ]


def step_both(batch, sims, steps):
    for rows in actions(steps, len(batch)):
        batch.step(rows)
        for sim, row in zip(sims, rows, strict=True):
            sim.step(row)


def assert_same_states(batch, sims):
    assert np.array_equal(batch.state, [sim.get_state().flatten() for sim in sims])
