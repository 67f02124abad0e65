"""On OpenGL, robosuite garbles its frames when a process holds two environments. Not so here."""

import pytest
import stacks
from support import run

pytestmark = pytest.mark.slow

TWO_ENVIRONMENTS = """
import gc, numpy, robosuite

def make(name):
    sizes = {"camera_heights": 64, "camera_widths": 64}
    return robosuite.make(name, robots="Panda", camera_names="agentview", **sizes)

def draw(env):
    return env.sim.render(64, 64, camera_name="agentview")

first = make("Lift")
alone = draw(first)
second = make("Door")
other = draw(second)
frames = [draw(first)]
same = numpy.array_equal(draw(second), other)
second.reset()
frames.append(draw(first))
second.close()
gc.collect()
frames.append(draw(first))
print(alone.std() > 10, same, *(numpy.array_equal(frame, alone) for frame in frames))
"""


@pytest.mark.parametrize("environment", ["robosuite-1.4", "robosuite-1.5"])
def test_two_environments_in_a_process_keep_their_frames(environment, tmp_path):
    command = stacks.interpreter(environment), "-m", "mjsim", "run", "--report", "-c"
    done = run(*command, TWO_ENVIRONMENTS, cwd=tmp_path, **stacks.without_opengl(tmp_path))
    assert done.stdout.splitlines()[-1].split() == ["True"] * 5
    assert "robosuite       applied" in done.stderr and "not applied" not in done.stderr
