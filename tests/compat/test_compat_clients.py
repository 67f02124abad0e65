"""Published environments run unedited, from their packages."""

import json
from pathlib import Path

import compat_clients
import numpy as np
import old_models
import pytest

import mjsim

GYM = [
    *(f"{name}-v2" for name in ("HumanoidStandup", "InvertedDoublePendulum", "InvertedPendulum")),
    *(f"{name}-v2" for name in ("Pusher", "Reacher")),
    *(
        f"{name}-v{version}"
        for name in ("Ant", "HalfCheetah", "Hopper", "Humanoid", "Swimmer", "Walker2d")
        for version in (2, 3)
    ),
]
_TOUCH = ("", "_BooleanTouchSensors", "_ContinuousTouchSensors")
_HELD = (
    "Block", "BlockRotateParallel", "BlockRotateXYZ", "BlockRotateZ", "Egg", "EggRotate", "Pen",
    "PenRotate",
)  # fmt: skip
ROBOTICS = [
    *(f"Fetch{task}-v1" for task in ("PickAndPlace", "Push", "Reach", "Slide")),
    "HandReach-v0",
    *(f"HandManipulate{held}Full-v0" for held in ("Block", "Egg", "Pen")),
    *(f"HandManipulate{held}{touch}-v0" for held in _HELD for touch in _TOUCH),
]


def test_the_lists_are_complete(in_client):
    assert len(GYM) == 17
    assert sorted(in_client(compat_clients.old_environments, "gym")) == sorted(GYM)
    # The "Dense" twins differ in a line of arithmetic on the reward.
    found = in_client(compat_clients.old_environments, "gymnasium")
    assert {name.replace("Dense", "") for name in found} == set(ROBOTICS)


@pytest.mark.parametrize("name", [*GYM, *ROBOTICS, "FetchPushDense-v1", "HandReachDense-v0"])
def test_an_environment_resets_steps_and_renders(in_client, name):
    run = in_client(compat_clients.play, "gym" if name in GYM else "gymnasium", name)
    assert run["sim"].startswith("mjsim.compat")
    assert np.isfinite(run["observations"]).all() and np.isfinite(run["reward"])
    assert not np.array_equal(*run["observations"])
    for frame in run["frames"]:
        assert frame.shape == (96, 96, 3) and frame.dtype == np.uint8 and frame.std() > 5
    assert not np.array_equal(*run["frames"])


def test_gym_gets_depth_the_right_way_up(in_client):
    depth = in_client(compat_clients.play, "gym", "Hopper-v3", "depth_array")["frames"][0]
    assert depth.dtype == np.float32 and depth.shape == (96, 96)
    assert 0 < depth[-1].max() < depth[0].min() <= 1


@pytest.mark.parametrize("seed", range(3))
def test_a_scripted_fetch_policy_picks_up_the_block(in_client, seed):
    start, end, goal = in_client(compat_clients.pick_up_block, seed)
    assert end[2] - start[2] > 0.15
    assert np.linalg.norm(end - goal) < 0.02


@pytest.mark.slow
def test_robosuite_lifts_its_cube_on_numpy_1(robosuite_python, run_python, tmp_path):
    models = json.loads(old_models.RESULTS.read_text())["loadable"]["robosuite"]
    script = Path(__file__).with_name("robosuite_lift.py")
    result = run_python("-m", "mjsim.compat", script, *models, python=robosuite_python)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout.splitlines()[-1])
    assert report["numpy"].startswith("1.26.")
    assert Path(report["mjsim"]) == Path(mjsim.__file__).resolve().parent
    assert report["lift"] > 0.1 and report["reward"] == 1
    assert report["mass_error"] < 1e-4
    assert len(report["bodies"]) == 36

    frames = np.load(tmp_path / "frames.npz")
    red, green, _ = np.moveaxis(frames["image"].astype(int), -1, 0)
    cube = frames["segmentation_instance"][..., 0] == 1
    assert cube.sum() > 30 and (red > green + 30)[cube].mean() > 0.8
    assert 0.6 < frames["metres"][cube].mean() < 0.8
    assert np.abs(frames["recorded"].astype(int) - frames["replayed"]).mean() < 0.5
    table = frames["blue_table"][:40].mean(axis=(0, 1))
    assert table[2] > 100 > table[0]
