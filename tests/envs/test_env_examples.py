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


def test_env_speed(tmp_path):
    result = run("env_speed.py", tmp_path, "--steps", "1500", "--seconds", "0.05", "--envs", "2")
    assert (result.returncode, result.stderr) == (0, "")
    timed = re.findall(r"^  (\w+) +[\d,]+ steps/s", result.stdout, re.MULTILINE)
    assert [timed.count(name) for name in ("mjsim", "gymnasium")] == [6, 2]
    assert "dm_control" in timed
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "option"), [("own_task.py", "envs"), ("env_speed.py", "threads")])
def test_a_bad_option_gets_one_line(name, option, tmp_path):
    result = run(name, tmp_path, f"--{option}", "0")
    assert result.returncode and option in result.stderr and "Traceback" not in result.stderr
