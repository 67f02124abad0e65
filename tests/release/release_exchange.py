"""Pickles that one release of MuJoCo writes and another reads."""

import pickle
from pathlib import Path

import mujoco
import numpy as np
import pytest

import mjsim

# Every release compiles this.
SCENE = """
<mujoco>
  <option timestep=".004"/>
  <visual><quality shadowsize="1024"/></visual>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".3 .5 .8" rgb2="1 1 1" width="16" height="16"/>
    <texture name="t" type="2d" builtin="checker" rgb1=".2 .3 .4" width="32" height="32"/>
    <material name="floor" texture="t" texrepeat="2 2" reflectance=".2"/>
    <mesh name="wedge" vertex="0 0 0  .2 0 0  0 .2 0  0 0 .25"/>
  </asset>
  <worldbody>
    <light pos="1 -1 3" dir="-1 1 -3"/>
    <camera name="front" pos="0 -1.4 .8" xyaxes="1 0 0 0 .4 .9"/>
    <geom type="plane" size="1 1 .1" material="floor"/>
    <geom type="mesh" mesh="wedge" pos=".4 .3 0" rgba="0 .8 .2 1"/>
    <body mocap="true" pos="-.3 .3 .1"><geom size=".08"/></body>
    <body pos=".1 -.3 .2" euler="20 30 0"><freejoint/>
      <geom type="box" size=".1 .1 .1" rgba="1 .3 .2 1"/></body>
    <body pos="-.3 0 .06"><joint name="arm" damping=".1"/>
      <geom type="capsule" size=".04" fromto="0 0 0 .3 0 0" rgba=".2 .3 1 1"/></body>
  </worldbody>
  <equality><joint joint1="arm" active="false"/></equality>
  <actuator><general joint="arm" dyntype="filter" dynprm=".1"/></actuator>
  <sensor><jointvel joint="arm"/></sensor>
</mujoco>
"""
PARTS = (
    "time",
    "qpos",
    "qvel",
    "act",
    "ctrl",
    "qacc_warmstart",
    "mocap_pos",
    "qfrc_applied",
)


def scene():
    return mjsim.load_model_from_xml(SCENE)


def drive(sim, steps):
    for step in range(steps):
        sim.step(np.full(sim.model.nu, np.sin(step)))
    return sim.get_state()


def write(folder):
    sim = mjsim.MjSim(scene())
    sim.data.mocap_pos[0, 0], sim.data.qfrc_applied[-1] = -0.4, 0.01
    state, welded = drive(sim, 100), sim.get_state()
    welded.eq_active = np.ones(1)
    stored = {
        "release": mujoco.__version__,
        "parts": {name: np.ravel(getattr(state, name)).tolist() for name in PARTS},
        "next": drive(sim, 10).qpos.tolist(),
        "pickles": [pickle.dumps(each) for each in (state, welded, sim)],
    }
    Path(folder, "stored").write_bytes(pickle.dumps(stored))


def read(folder):
    stored = pickle.loads(Path(folder, "stored").read_bytes())
    state, welded, old_sim = stored["pickles"]
    sim = mjsim.MjSim(scene())
    has_eq_active = hasattr(sim.data, "eq_active")
    if has_eq_active:
        sim.set_state(pickle.loads(welded))
        assert sim.data.eq_active[0]
    else:
        with pytest.raises(ValueError, match="eq_active"):
            sim.set_state(pickle.loads(welded))

    sim.set_state(pickle.loads(state))
    assert not (sim.data if has_eq_active else sim.model).eq_active[0]
    for name, values in stored["parts"].items():
        assert np.ravel(getattr(sim.data, name)).tolist() == values, name
    # Releases' solvers differ a little.
    np.testing.assert_allclose(drive(sim, 10).qpos, stored["next"], atol=5e-3)

    if stored["release"] == mujoco.__version__:
        assert pickle.loads(old_sim).data.qpos.tolist() == stored["next"]
    else:
        with pytest.raises(ValueError, match=f"{stored['release']}, and {mujoco.__version__}"):
            pickle.loads(old_sim)
