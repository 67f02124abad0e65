import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import everything, same, wander, world

import mjsim

CLUTTER = """
<geom type="plane" size="2 2 .1"/>
<body name="hand" mocap="true" pos="0 0 .12"><geom size=".08"/></body>
<body pos=".1 0 .3"><freejoint/><geom type="box" size=".1 .1 .1"/></body>
<body pos=".12 .05 .55"><freejoint/><geom type="capsule" size=".05 .1"/></body>
<body pos="-.3 0 .1"><joint name="arm"/>
  <geom type="capsule" size=".04" fromto="0 0 0 .3 0 0"/></body>
"""
MOTOR = '<actuator><general joint="arm" dyntype="filter" dynprm=".1"/></actuator>'


def clutter(option=""):
    sim = world(CLUTTER, MOTOR + option)
    sim.nsubsteps = 2
    return sim


def play(sim, steps, seed):
    wander(sim, steps, seed)
    return sim.get_state()


@pytest.mark.parametrize(
    "option", ["", '<option integrator="RK4"/>', '<option><flag sleep="enable"/></option>']
)
def test_a_state_restored_into_a_used_sim_replays_exactly(option):
    sim, used = clutter(option), clutter(option)
    sim.data.mocap_pos[0, 1], sim.data.xfrc_applied[3, 0], sim.data.qfrc_applied[-1] = (
        0.05,
        0.3,
        0.1,
    )
    saved = play(sim, 100, 0)
    assert sim.data.ncon and saved.act.any()
    expected = play(sim, 600, 1)

    play(used, 900, 2)
    used.set_state(pickle.loads(pickle.dumps(saved)))
    assert np.array_equal(used.data.xpos[2], saved.qpos[:3])
    assert play(used, 600, 1) == expected


def test_a_state_is_a_copy_that_may_be_edited():
    sim = clutter()
    state = sim.get_state()
    state.qpos[2] = 5
    assert sim.data.qpos[2] == 0.3
    sim.set_state(state)
    assert sim.data.xpos[2, 2] == 5


def test_a_state_of_another_model_changes_nothing(tabletop):
    before = tabletop.get_state()
    with pytest.raises(ValueError, match="saved from this model"):
        tabletop.set_state(clutter().get_state())
    with pytest.raises(TypeError, match="get_state"):
        tabletop.set_state(before.flatten())
    assert tabletop.get_state() == before


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda sim: pickle.loads(pickle.dumps(sim))]
)
def test_a_copy_goes_on_alike_and_apart(clone):
    sim = clutter()
    sim.model.body_mass[2] *= 3
    sim.model.geom_rgba[2] = 1, 0, 0, 1
    sim.render_context.cam.azimuth = 10
    sim.note = "kept"
    play(sim, 80, 0)
    twin = clone(sim)
    assert twin.note == "kept"
    for _ in range(2):
        assert play(sim, 50, 1) == play(twin, 50, 1)
        assert same(everything(sim, camera=-1), everything(twin, camera=-1))
        sim.reset(), twin.reset()
    twin.step()
    assert sim.data.time == 0


def test_a_state_stored_in_format_1_opens():
    state = pickle.loads((Path(__file__).parent / "state_format_1.pickle").read_bytes())
    sim = clutter()
    sim.set_state(state)
    assert (sim.data.time, sim.data.qpos[0], sim.data.act[0]) == (1.5, 0.25, -0.5)


def test_a_later_format_is_refused():
    sim = clutter()
    for stored, blank in (
        (sim.get_state().__getstate__(), sim.get_state()),
        (sim.__reduce__()[2], mjsim.MjSim.__new__(mjsim.MjSim)),
    ):
        with pytest.raises(ValueError, match="Upgrade mjsim"):
            blank.__setstate__({**stored, "format": stored["format"] + 1})
