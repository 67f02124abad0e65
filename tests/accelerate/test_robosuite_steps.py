"""robosuite's steps under mjsim equal the plain program's bit for bit, and they are native."""

import pytest
import robosuite_cases as cases
import stacks
from support import run

pytestmark = pytest.mark.slow

# Each suite on one side of MuJoCo 3.3.6. scripts/sweep-robosuite has every combination.
EPISODES = {
    "libero-3.8": [
        *(cases.libero(suite, 1) for suite in ("spatial", "goal", "90")),
        cases.TAMPERED,
    ],
    "libero-3.11": [
        *(cases.libero(*task) for task in (("object", 2), ("10", 2), ("90", 40))),
        cases.TAMPERED,
    ],
    "robosuite-1.4": [cases.ROBOSUITE_14[0]],
    "robosuite-1.4.1": cases.ROBOSUITE_141,
    "robosuite-1.5": [*cases.ROBOSUITE_15, cases.TAMPERED],
}

CALLS = """
import collections, sys, numpy, robosuite

env = robosuite.make("Lift", robots="Panda", has_offscreen_renderer=False, use_camera_obs=False)

def calls():
    counts = collections.Counter()
    def count(frame, event, argument):
        if event == "call" and "robosuite" in frame.f_code.co_filename:
            counts[frame.f_code.co_name] += 1
    env.step(numpy.zeros(env.action_dim))
    sys.setprofile(count)
    env.step(numpy.zeros(env.action_dim))
    sys.setprofile(None)
    return counts["control"], counts["run_controller"], counts["_update_observables"]

stock = calls()
robot = env.robots[0]
control = robot.control
robot.control = lambda *arguments, **keywords: control(*arguments, **keywords)
print(*stock, *calls())
"""

RESETS = """
import gc, weakref, robosuite

sizes = {"camera_heights": 16, "camera_widths": 16}
env = robosuite.make("Lift", robots="Panda", camera_names="agentview", **sizes)
gc.set_threshold(10**9)
collections = []
gc.callbacks.append(lambda phase, details: collections.append(phase))
past = weakref.ref(env.sim.model)
env.reset()
print(past() is None, not collections, end=" ")
kept = env.sim._render_context_offscreen
env.reset()
print(kept.sim.__dict__.get("_render_context_offscreen", kept) is kept)
"""


def _accelerated(environment, code, folder, *options):
    command = stacks.interpreter(environment), "-m", "mjsim", "run", *options, "-c", code
    done = run(*command, cwd=folder, **stacks.without_opengl(folder))
    return done.stdout.splitlines()[-1].split(), done.stderr


@pytest.mark.parametrize("environment", EPISODES)
def test_all_that_can_be_read_between_steps_is_equal(environment):
    assert cases.differences(environment, EPISODES[environment]) == []


@pytest.mark.parametrize("environment", ["robosuite-1.4", "robosuite-1.5"])
def test_python_controls_only_the_first_substep_even_under_a_patch(environment, tmp_path):
    counts, report = _accelerated(environment, CALLS, tmp_path, "--report")
    composites = "1" if environment == "robosuite-1.5" else "0"
    assert counts == ["1", composites, "0"] * 2, report
    (declined,) = (line for line in report.splitlines() if "not applied" in line)
    assert ".control is not recognised" in declined


def test_frames_only_leaves_the_step_alone(tmp_path):
    counts, _ = _accelerated("robosuite-1.4", CALLS, tmp_path, "--frames-only")
    assert counts == ["25", "50", "25"] * 2


@pytest.mark.parametrize("environment", ["robosuite-1.4", "robosuite-1.5"])
def test_a_reset_frees_the_last_episode_without_a_collection(environment, tmp_path):
    assert _accelerated(environment, RESETS, tmp_path)[0] == ["True"] * 3
