"""What a user is told when memory runs out, MuJoCo warns, or a model comes in a wrapper."""

import types
import warnings

import numpy as np
import pytest
from support import run_python, world

import mjsim

LIMITED = """
import copy, pickle, resource, mjsim
from support import world
sim = world('<geom size=".5"/>', '<size memory="3G"/>')
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**31, -1))
"""


def test_a_frame_needs_no_second_arena():
    assert run_python(LIMITED + "print(sim.render(16, 16).any())") == "True"


@pytest.mark.parametrize(
    "call",
    [
        "mjsim.MjSim(sim.model)",
        "mjsim.MjSimBatch(sim.model, 2)",
        "sim.render_context.vopt.flags[:] = 1; sim.render(8, 8)",
        "copy.deepcopy(sim)",
        "pickle.loads(pickle.dumps(sim))",
        "world('', '<size memory=\"3G\"/>')",
    ],
)
def test_lack_of_memory_is_a_memory_error(call, tmp_path):
    code = f"try:\n    {call}\nexcept MemoryError:\n    sim.step(); print(sim.data.time > 0)"
    assert run_python(LIMITED + code, cwd=tmp_path) == "True"


@pytest.mark.parametrize("batched", [False, True])
def test_two_different_warnings_in_one_step_are_both_issued(batched):
    ball = '<body pos="{} 0 0"><freejoint/><geom size=".1"/></body>'
    pile = "".join(ball.format(i / 50) for i in range(9))
    massless = '<body pos="5 0 0"><joint/><geom size=".1"/></body>'
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sim = world(massless + pile, '<size memory="40K"/><option jacobian="dense"/>')
        sim.model.body_inertia[1] = sim.model.body_mass[1] = sim.model.dof_M0[0] = 0
        thing = mjsim.MjSimBatch(sim.model, 4, threads=2) if batched else sim
    with pytest.warns(mjsim.MujocoWarning) as caught:
        thing.reset()
    said = [str(warning.message) for warning in caught]
    assert len(said) == 2 and "singular" in "".join(said) and "memory" in "".join(said)


def test_dm_controls_wrappers_are_told_of_ptr(tabletop):
    with pytest.raises(TypeError, match=r"model\.ptr"):
        mjsim.MjSim(types.SimpleNamespace(ptr=tabletop.model))
    with pytest.raises(TypeError, match=r"data\.ptr"):
        mjsim.MjSim(tabletop.model, types.SimpleNamespace(ptr=tabletop.data))


def test_whatever_numpy_reads_as_real_numbers_is_an_action(tabletop):
    nu, batch = tabletop.model.nu, mjsim.MjSimBatch(tabletop.model, 1)
    for action in (["0.5"] * nu, np.full(nu, 0.5, object), np.full(nu, 0.5 + 0j)):
        tabletop.reset(), batch.reset()
        tabletop.step(action), batch.step([action])
        assert (tabletop.data.ctrl == 0.5).all() and (batch.ctrl == 0.5).all()
