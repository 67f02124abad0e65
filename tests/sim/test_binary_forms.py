"""Pickles that hold MuJoCo's binary form of a model or a data."""

import copy
import pickle

import mujoco
import numpy as np
import pytest
from support import run_python, wander, world

import mjsim
import mjsim.envs

ARM = '<body><joint name="j"/><geom size=".1" pos=".2 0 0"/></body>'
SLEEP = '<option><flag sleep="enable"/></option>'
PID = """
<extension><plugin plugin="mujoco.pid"><instance name="pid">
  <config key="kp" value="40"/><config key="ki" value="40"/><config key="kd" value="4"/>
</instance></plugin></extension>
<actuator><plugin joint="j" plugin="mujoco.pid" instance="pid" actdim="1"/></actuator>
"""
HOLDERS = {
    "sim": lambda: world(ARM),
    "batch": lambda: mjsim.MjSimBatch(world(ARM).model, 2),
    "state with sleep": lambda: world(ARM, SLEEP).get_state(),
    "environment": lambda: mjsim.envs.make("gym/InvertedPendulum-v5"),
    "vector environment": lambda: mjsim.envs.make_vec("gym/InvertedPendulum-v5", 2),
    "task": lambda: mjsim.envs.Task(world(ARM).model),
}


class Watcher(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("mujoco"), "MuJoCo was asked first"
        return super().find_class(module, name)


@pytest.mark.parametrize("kind", HOLDERS)
def test_another_release_is_refused_before_mujoco_reads(kind, monkeypatch, tmp_path):
    holder, installed = HOLDERS[kind](), mujoco.__version__
    with monkeypatch.context() as patch:
        patch.setattr(mujoco, "__version__", "3.3.7")
        (tmp_path / "stored").write_bytes(pickle.dumps(holder))
    message = f"with MuJoCo 3.3.7, and {installed} is installed.*pip install mujoco==3.3.7"
    with open(tmp_path / "stored", "rb") as file, pytest.raises(ValueError, match=message):
        Watcher(file).load()


def test_a_plain_state_holds_nothing_of_mujocos_or_numpys():
    stored = pickle.dumps(world(ARM).get_state())
    assert b"mujoco" not in stored and b"numpy" not in stored


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_other_references_to_the_data_stay_the_sims(clone):
    sim = world(ARM)
    twin, data = clone((sim, sim.data))
    assert twin.data is data is not sim.data


def test_a_shallow_copy_of_a_task_shares_its_model():
    task = HOLDERS["task"]()
    assert copy.copy(task).model is task.model


def with_plugin(kind):
    sim = world(ARM, PID + (SLEEP if kind == "asleep" else ""))
    return mjsim.MjSimBatch(sim.model, 3) if kind == "batch" else sim


def go_on(sim):
    for step in range(20):
        sim.step(np.full(sim.ctrl.shape if hasattr(sim, "ctrl") else 1, np.sin(step)))
    return (sim.state if hasattr(sim, "ctrl") else sim.get_state().flatten()).tolist()


@pytest.mark.parametrize("kind", ["sim", "asleep", "batch"])
@pytest.mark.parametrize("as_0_1_0", [False, True])
def test_a_copy_with_a_plugin_goes_on_alike(kind, as_0_1_0, tmp_path):
    original = with_plugin(kind)
    go_on(original)
    make, arguments, stored = original.__reduce__()
    if as_0_1_0:
        del stored["guard"]
    (tmp_path / "stored").write_bytes(pickle.dumps((make, arguments, stored)))
    code = """
    import copy, pickle
    from test_binary_forms import go_on
    for _ in range(20):
        make, arguments, stored = pickle.loads(open("stored", "rb").read())
        twin = make(*arguments)
        twin.__setstate__(stored)
        results = [go_on(each) for each in (copy.deepcopy(twin), pickle.loads(pickle.dumps(twin)))]
        assert results == 2 * [go_on(twin)]
    print(results[0])
    """
    assert run_python(code, cwd=tmp_path, MALLOC_PERTURB_=165) == str(go_on(original))


def test_a_failed_load_with_a_plugin_harms_nothing():
    code = """
    import gc, pickle
    from test_binary_forms import go_on, with_plugin
    class Gone: pass
    sim = with_plugin("sim")
    sim.note = Gone()
    stored = pickle.dumps(sim)
    del Gone
    try:
        pickle.loads(stored)
    except AttributeError:
        print("refused")
    gc.collect()
    go_on(sim)
    """
    assert run_python(code, MALLOC_PERTURB_=165) == "refused"


def test_missing_parts_of_a_state_take_the_models_defaults():
    sim = world(ARM, '<equality><joint joint1="j"/><joint joint1="j" active="false"/></equality>')
    wander(sim, 5)
    expected = sim.get_state()
    stored = expected.__getstate__()
    del stored["eq_active"], stored["history"], stored["plastic"]
    state = mjsim.MjSimState.__new__(mjsim.MjSimState)
    state.__setstate__({**stored, "a_later_part": np.zeros(2)})

    batch = mjsim.MjSimBatch(sim.model, 2)
    sim.data.eq_active[:] = batch.eq_active[:] = 0, 1
    sim.set_state(state), batch.set_state(state)
    assert sim.get_state() == batch.get_state(1) == expected
    with pytest.raises(ValueError, match="a_later_part"):
        state.__setstate__({**stored, "a_later_part": np.ones(2)})
