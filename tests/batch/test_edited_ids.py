"""Ids and addresses that an edit has left pointing outside the model."""

import copy
import pickle

import mujoco
import numpy as np
import playground
import pytest
from support import run_python

import mjsim
from mjsim._core.release.members import MODEL_MEMBERS

RICH = """
<mujoco>
  <asset>
    <texture name="t" type="2d" builtin="checker" width="8" height="8"/>
    <material name="m" texture="t"/>
    <mesh name="gem" vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"/>
    <hfield name="hill" nrow="2" ncol="2" size=".1 .1 .1 .02"/>
  </asset>
  <deformable><skin material="m" vertex="0 0 .2 .1 0 .2 0 .1 .2" face="0 1 2"
                    texcoord="0 0 1 0 0 1">
    <bone body="arm" bindpos="0 0 0" bindquat="1 0 0 0" vertid="0 1 2" vertweight="1 1 1"/>
  </skin></deformable>
  <worldbody>
    <light pos="0 0 2" mode="targetbody" target="gem"/>
    <camera pos="0 -1 1" mode="targetbody" target="gem"/>
    <geom name="floor" type="plane" size="1 1 .1" material="m"/>
    <geom type="hfield" hfield="hill" pos=".5 0 0"/>
    <site name="hook" pos="0 0 .6" material="m"/>
    <body mocap="true" pos="0 .5 .1"><geom size=".05"/></body>
    <body name="gem"><freejoint/><geom name="gem" type="mesh" mesh="gem"/><site name="gem"/></body>
    <body name="arm" pos="-.3 0 .3"><joint name="arm"/><geom name="arm" size=".05"/></body>
    <flexcomp name="rag" type="grid" count="2 2 1" spacing=".1 .1 .1" pos="0 -.3 .004" dim="2">
      <edge equality="true"/></flexcomp>
  </worldbody>
  <contact><pair geom1="floor" geom2="arm" margin="1" gap="1"/></contact>
  <equality><connect body1="gem" body2="arm" anchor="0 0 0"/><joint joint1="arm"/></equality>
  <tendon>
    <spatial material="m"><site site="hook"/><site site="gem"/></spatial>
    <spatial range="0 .1"><site site="hook"/><site site="gem"/></spatial>
  </tendon>
  <actuator><motor joint="arm"/><motor site="gem" refsite="hook"/></actuator>
  <sensor><rangefinder site="hook"/>
    <framepos objtype="site" objname="gem" reftype="body" refname="arm"/></sensor>
</mujoco>
"""
WILD = (2**30, -(2**30))


@pytest.fixture
def model():
    return mjsim.load_model_from_xml(RICH)


def integer_fields(model):
    arrays = {name: getattr(model, name, None) for name in MODEL_MEMBERS}
    return [
        name
        for name, array in arrays.items()
        if isinstance(array, np.ndarray) and array.size and array.dtype in (np.int32, np.int64)
    ]


def survive(call):
    try:
        call()
    except (mjsim.MujocoException, ValueError):
        return 1
    return 0


def draw_with_each_field_wild(backend, decorated=False):
    sim, refused = mjsim.MjSim(mjsim.load_model_from_xml(RICH), backend=backend), 0
    sim.model.vis.quality.shadowsize = 64
    if decorated:
        sim.render_context.vopt.flags[:] = sim.render_context.vopt.label = 1
    first = sim.render(16, 16, camera_id=0)
    for name in sorted(set(integer_fields(sim.model)) - {"bvh_nodeid", "bvh_child"}):
        array = getattr(sim.model, name)
        kept = array.copy()
        for value in WILD:
            print(name, value, flush=True)
            array[...] = value
            refused += survive(lambda: sim.render(16, 16, camera_id=0))
        array[...] = kept
        assert np.array_equal(sim.render(16, 16, camera_id=0), first)
    assert refused > 60


def step_with_each_field_wild():
    model, refused = mjsim.load_model_from_xml(RICH), 0
    for name in integer_fields(model):
        for value in WILD:
            print(name, value, flush=True)
            batch = mjsim.MjSimBatch(model, 2, threads=1)
            if survive(lambda: batch.expand(name)[1].fill(value)):  # noqa: B023
                break
            calls = (batch.step, batch.reset, batch.set_const, lambda b=batch: b.render(8, 8))
            refused += any([*map(survive, calls), batch.failed[1]])
            assert not batch.failed[0]
    assert refused > 100


@pytest.mark.parametrize(
    "call",
    [
        "draw_with_each_field_wild('cpu')",
        "draw_with_each_field_wild('cpu', decorated=True)",
        pytest.param("draw_with_each_field_wild('egl')", marks=pytest.mark.slow),
        "step_with_each_field_wild()",
    ],
)
def test_no_integer_of_the_model_ends_the_process(call):
    run_python(f"from test_edited_ids import *; {call}", PYTHONWARNINGS="ignore")


def test_a_frame_names_the_field_and_works_again_once_it_is_mended(model):
    sim = mjsim.MjSim(model)
    first = sim.render(16, 16)
    model.site_matid[1] = 1
    with pytest.raises(mjsim.MujocoException, match=r"model.site_matid\[1\] is 1.* -1\.\.0"):
        sim.render(16, 16)
    model.site_matid[1] = -1
    assert np.array_equal(sim.render(16, 16), first)


def test_a_colliding_geom_without_its_mesh_fails_that_simulation_alone(model):
    batch, sim, gem = mjsim.MjSimBatch(model, 3), mjsim.MjSim(model), model.geom("gem").id
    batch.expand("geom_dataid")[1, gem] = -1
    batch.step(), sim.step()
    assert batch.failed.tolist() == [False, True, False] and batch.time[1] == 0
    assert f"geom_dataid[{gem}] of simulation 1 is -1" in batch.errors[1]
    assert batch.get_state(2) == sim.get_state()
    with pytest.raises(mjsim.MujocoException, match="geom_dataid"):
        batch.get_sim(1)
    assert batch.render(16, 16).shape == (3, 16, 16, 3)  # the mesh is merely hidden

    batch.expand("geom_contype")[1, gem] = batch.expand("geom_conaffinity")[1, gem] = 0
    batch.reset(), batch.step()
    assert not batch.failed.any()


@pytest.mark.parametrize("name", ["body_parentid", "jnt_type", "geom_bodyid", "sensor_type"])
def test_structure_may_be_expanded_but_not_changed(name):
    batch, twin = (mjsim.MjSimBatch(playground.model(), 2) for _ in range(2))
    rows = batch.expand(name)
    batch.step()
    rows[1, -1] -= 1
    for call in (batch.step, batch.reset, lambda: batch.render(8, 8)):
        with pytest.raises(ValueError, match=f"Simulation 1 has its own {name}"):
            call()
    batch.expand(np.str_(name))[:] = getattr(batch.model, name)
    batch = pickle.loads(pickle.dumps(batch))
    batch.step(), twin.step(), twin.step()
    assert np.array_equal(batch.state, twin.state)


def test_valid_ids_may_differ_between_simulations(model):
    batch, edited = mjsim.MjSimBatch(model, 2), copy.copy(model)
    for name in integer_fields(model):
        survive(lambda: batch.expand(name))  # noqa: B023
    batch.expand("eq_obj2id")[1, 0] = edited.eq_obj2id[0] = 0
    batch.step()
    mujoco.mj_step(edited, data := mujoco.MjData(edited))
    assert not batch.failed.any() and np.array_equal(batch.qvel[1], data.qvel)
    assert not np.array_equal(*batch.qvel)
