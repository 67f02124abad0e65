"""The wheel for ARM beside MuJoCo's own, with conda-forge's Python for ARM, under qemu-user."""

import installs
import mujoco
import numpy as np
import pytest
from scenes.reference import psnr
from support import ROOT, TABLETOP, python, run

pytestmark = pytest.mark.slow

# Not this Python, so that the wheel's headers and names are seen to follow the choice.
VERSION = "3.14"

PROGRAM = """
import platform, sys
import mujoco, numpy as np
model = mujoco.MjModel.from_xml_path(sys.argv[1])
data = mujoco.MjData(model)
mujoco.mj_step(model, data, 100)
with mujoco.Renderer(model, 120, 160) as renderer:
    renderer.update_scene(data)
    rgb = renderer.render()
    renderer.enable_depth_rendering()
    np.savez(sys.argv[2], rgb=rgb, depth=renderer.render())
print(platform.machine())
"""

# Each kind of surface and effect has kernels of its own.
PICTURES = """
import sys
import mjsim, numpy as np
from scenes.features import FEATURES
from support import everything
sims = {name: feature.sim() for name, feature in FEATURES.items()}
pictures = {name: everything(sim, 96, 72) for name, sim in sims.items()}
np.savez(sys.argv[1], **{f"{n} {i}": p[i] for n, p in pictures.items() for i in range(3)})
print(*{sim.render_context.info["simd"] for sim in sims.values()})
"""

# The start of this task draws from NumPy's static library.
NORMALS = """
import gymnasium, mjsim.envs, numpy as np
envs = mjsim.envs.make("gym/HalfCheetah-v5"), gymnasium.make("HalfCheetah-v5")
print(all(np.array_equal(*(env.reset(seed=seed)[0] for env in envs)) for seed in range(200)))
"""


@pytest.fixture(scope="module")
def arm():
    packages = [f"mujoco=={mujoco.__version__}", "gymnasium", "imageio", "pillow", "pytest"]
    return installs.emulated(VERSION, "aarch64", packages)


def test_it_steps_as_mj_step_survives_errors_and_runs_batches(arm, tmp_path):
    checks = [
        "steps_equal_mj_steps_bit_for_bit",
        "errors_are_exceptions_and_leave_no_trace",
        "copies_and_states_go_on_alike",
        "rays_equal_mj_rays_bit_for_bit",
        "a_batch_equals_lone_sims",
        "variants_equal_lone_sims",
        "a_gym_environment_plays_gymnasiums_episode",
        "compat_steps_and_draws",
    ]
    tests = [f"{ROOT}/tests/release/test_installed_mujoco.py::test_{name}" for name in checks]
    bare = "-q", "--tb=short", "--noconftest", "-p", "no:cacheprovider"
    run(arm, "-m", "pytest", *bare, *tests, cwd=tmp_path)


def test_tasks_draw_numpys_random_numbers(arm, tmp_path):
    assert run(arm, "-c", NORMALS, cwd=tmp_path).stdout.strip() == "True"


@pytest.mark.parametrize(("chosen", "used"), [(None, "neon"), ("baseline", "baseline")])
def test_it_draws_what_this_machine_does(arm, tmp_path, chosen, used):
    python("-c", PICTURES, "here", cwd=tmp_path)
    options = {"cwd": tmp_path, "PYTHONPATH": ROOT / "tests", "MJSIM_SIMD": chosen}
    assert run(arm, "-c", PICTURES, "arm", **options).stdout.strip() == used
    here, there = np.load(tmp_path / "here.npz"), np.load(tmp_path / "arm.npz")
    for name, picture in here.items():
        if picture.dtype == np.uint8:
            assert psnr(there[name], picture) >= 50, name
        else:
            assert np.isclose(there[name], picture, rtol=1e-4).mean() >= 0.999, name


def test_it_accelerates_a_program(arm, tmp_path):
    python("-c", PROGRAM, TABLETOP, "opengl", cwd=tmp_path, MUJOCO_GL="osmesa")
    done = run(arm, "-m", "mjsim", "run", "-c", PROGRAM, TABLETOP, "arm", cwd=tmp_path)
    assert done.stdout.strip() == "aarch64"
    theirs, ours = np.load(tmp_path / "opengl.npz"), np.load(tmp_path / "arm.npz")
    assert theirs["rgb"].std() > 20 and psnr(ours["rgb"], theirs["rgb"]) >= 40
    assert np.isclose(ours["depth"], theirs["depth"], rtol=0.01).mean() >= 0.99
