"""The examples of environments run, say what they did, and leave only what they name."""

import re

import numpy as np
import pytest
from PIL import Image
from support import ROOT, python


def run(name, folder, *arguments):
    return python(ROOT / "examples" / name, *arguments, cwd=folder, status=None)


def test_own_task_pushes_the_block_in_worlds_that_differ(tmp_path):
    result = run("own_task.py", tmp_path, "--envs", "4")
    assert (result.returncode, result.stderr) == (0, "")
    first, last = map(float, re.findall(r"([\d.]+) m\b", result.stdout))
    assert last < first / 2
    tiles = np.asarray(Image.open(tmp_path / "own_task.png")).reshape(2, 128, 2, 128, 3)
    assert len(np.unique(tiles.mean(axis=(1, 3)).reshape(4, 3) // 8, axis=0)) == 4


@pytest.mark.slow
def test_env_speed(tmp_path):
    result = run("env_speed.py", tmp_path, "--steps", "1500", "--seconds", "0.05", "--envs", "2")
    assert (result.returncode, result.stderr) == (0, "")
    timed = re.findall(r"^  (\w+) +[\d,]+ steps/s", result.stdout, re.MULTILINE)
    assert [timed.count(name) for name in ("mjsim", "gymnasium")] == [6, 2]
    assert "dm_control" in timed
    assert not list(tmp_path.iterdir())


def test_random_worlds_saves_a_data_set_of_worlds_that_differ(tmp_path):
    result = run("random_worlds.py", tmp_path, "--worlds", "6", "--steps", "12")
    assert result.returncode == 0 and "12/12" in result.stderr, result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"random_worlds.png", "random_worlds.npz"}
    assert np.asarray(Image.open(tmp_path / "random_worlds.png")).std() > 20
    with np.load(tmp_path / "random_worlds.npz") as data:
        rgb, depth, points, actions = (data[key] for key in ("rgb", "depth", "points", "actions"))
        to_camera, masses = data["extrinsic"], data["mass"]
    assert rgb.shape == (6, 12, 128, 128, 3) and depth.shape == rgb.shape[:-1]
    assert points.shape == (6, 12, 1024, 3) and actions.shape == (6, 12, 5)
    assert len(set(masses)) == 6 and (rgb[:, 0] != rgb[:, -1]).any(axis=(1, 2, 3)).all()
    for row, column in ((0, 0), (100, 64)):  # the background, and the table
        assert len(np.unique(rgb[:, 0, row, column], axis=0)) == 6
    assert (np.isclose(points[..., 2], 0.4, atol=1e-3).mean(axis=-1) > 0.3).all()  # the table's top
    distances = points[3, 5] @ to_camera[3, 2, :3] + to_camera[3, 2, 3]
    assert np.abs(distances[:50, None] - depth[3, 5].ravel()).min(axis=1).max() < 1e-5


@pytest.mark.parametrize(
    ("name", "option"),
    [("own_task.py", "envs"), ("env_speed.py", "threads"), ("random_worlds.py", "worlds")],
)
def test_a_bad_option_gets_one_line(name, option, tmp_path):
    result = run(name, tmp_path, f"--{option}", "0")
    assert result.returncode and option in result.stderr and "Traceback" not in result.stderr
