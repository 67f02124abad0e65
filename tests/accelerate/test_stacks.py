"""Other people's benchmarks, unedited and on their own MuJoCo, with no OpenGL, beside Mesa."""

import re
from pathlib import Path

import numpy as np
import pytest
import stacks
from likeness import judge
from stacks import Stack
from support import python, run

pytestmark = pytest.mark.slow

LATER_EPISODES = [
    Stack("terrain", None),
    Stack("terrain", "mujoco-3.1"),
    Stack("hopper_rgbd", None),
    Stack("lift_geometry", "robosuite-1.5"),
    Stack("lift_randomized", "robosuite-1.4"),
    Stack("lift_geometry", "mujoco-2.3.2"),  # as MimicGen has it
]
RESETS = """
import gc, sys
sys.path += {folders!r}
from memory import allocated_bytes, resident_bytes
from mjsim.gl._cpu.backend import prepared_meshes
from workload import make_lift

env = make_lift(32)
for reset in range(200):
    assert env.reset()["agentview_image"].any()
    if reset % 10 == 9:
        gc.collect()
        print(allocated_bytes(), resident_bytes(), prepared_meshes(), env.sim.model.nmesh)
"""


@pytest.mark.parametrize(
    "stack", stacks.REACH + LATER_EPISODES, ids=lambda s: f"{s.workload}-{s.environment or 'here'}"
)
def test_the_physics_is_the_same_and_the_pictures_alike(stack):
    ours, theirs = (stacks.play(stack, 2, 1, accelerated) for accelerated in (True, False))
    assert [moment.state for moment in ours] == [moment.state for moment in theirs]
    decibels = [judge(a.pictures, b.pictures) for a, b in zip(ours, theirs, strict=True)]
    assert np.median(decibels) >= 42
    if stack.workload in ("terrain", "lift_randomized"):  # which must really differ by episode
        first, later = (next(iter(theirs[i].pictures.values())) for i in (0, 2))
        assert np.abs(first.astype(int) - later).mean() > 3


def test_resets_of_robosuite_prepare_no_mesh_twice_and_memory_stays_level(tmp_path):
    here = Path(__file__).parent
    code = RESETS.format(folders=[str(here), str(here.parent)])
    command = stacks.interpreter("robosuite-1.5"), "-m", "mjsim", "run", "-c", code
    rows = run(*command, cwd=tmp_path, timeout=1200).stdout.splitlines()[-20:]
    allocated, resident, prepared, meshes = np.array([row.split() for row in rows], int).T
    assert 0 < prepared[0] == prepared[-1] <= meshes[0]
    assert allocated[-1] - allocated[0] < 2e6
    # The heap's pages settle over some 50 resets. Then robosuite adds 0.08 MB with each, even when
    # it draws nothing.
    assert resident[15:].min() - resident[10:15].min() < 10e6


def test_the_rendering_tests_of_dm_control_and_mujoco_pass(tmp_path):
    modules = [
        *(f"dm_control.mujoco.{name}_test" for name in ("engine", "render", "thread_safety")),
        *(f"dm_control.viewer.{name}_test" for name in ("renderer", "viewer", "views")),
        *(f"dm_control.composer.observation.observable.{name}_test" for name in ("base", "mjcf")),
        "dm_control._render.base_test",
        "dm_control.mujoco.wrapper.core_test",
        "dm_control.suite.wrappers.pixels_test",
        "mujoco.renderer_test",
        "mujoco.render_test",
    ]
    options = "-q", "--import-mode=importlib", "--pyargs", *modules
    variables = stacks.without_opengl(tmp_path) | {"TEST_TMPDIR": tmp_path}
    done = python("-m", "mjsim", "run", "-m", "pytest", *options, cwd=tmp_path, **variables)
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 900
