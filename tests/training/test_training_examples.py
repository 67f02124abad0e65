import json

import imageio.v2 as imageio
import numpy as np
import pytest
from interrupts import COMMANDS, interrupt
from training_commands import run

pytestmark = pytest.mark.slow


def results(folder):
    """Checks all that a run leaves behind, and returns its curve."""
    found = json.loads((folder / "results.json").read_text())
    assert list(found["shares"]) == ["physics", "rendering", "buffer", "learner", "other"]
    assert sum(found["shares"].values()) == pytest.approx(1)
    assert min(found["shares"][part] for part in ("physics", "buffer", "learner")) > 0
    assert imageio.imread(folder / "curves.png").std() > 10
    with imageio.get_reader(folder / "policy.mp4") as video:
        frames = np.array(list(video.iter_data()))
    assert frames.shape[1:] == (240, 320, 3) and (frames[0] != frames[-1]).any()
    return found["points"]


def test_dqn_learns_from_pixels(tmp_path):
    """Part of the published run. Only swinging the pole up and holding it there scores this."""
    printed = run("examples/train_pixels.py", "--steps", 96_000, cwd=tmp_path)
    assert "48,000 of 96,000 steps" in printed and "rendering" in printed
    points = results(tmp_path / "runs/dqn-0")
    assert points[-1]["steps"] == 96_000
    assert points[0]["score"] < 333 and points[-1]["score"] > 600


@pytest.mark.parametrize(("algorithm", "task"), [("rainbow", "swingup"), ("qrdqn", "balance")])
def test_the_distributional_agents_run(tmp_path, algorithm, task):
    options = "--algorithm", algorithm, "--task", f"dmc/cartpole-{task}", "--steps", 48
    run("examples/train_pixels.py", *options, "--out", tmp_path)
    assert [point["steps"] for point in results(tmp_path)] == [0, 16, 32, 48]


def test_ppo_solves_its_task(tmp_path):
    run("examples/train_state.py", cwd=tmp_path)
    points = results(tmp_path / "runs/ppo-0")
    assert points[0]["score"] < 100 and points[-1]["score"] >= 950


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--steps", 0], "--steps must be between"), (["--out", "file/run"], "can write to")],
)
def test_bad_options_are_refused_before_training(tmp_path, arguments, message):
    (tmp_path / "file").touch()
    assert message in run("examples/train_state.py", *arguments, status=2, cwd=tmp_path)


def test_a_short_soak_keeps_its_memory():
    row = run("benchmarks/soak.py", "--steps", 40_000, "--size", 16).splitlines()[2]
    steps, resets, *_, growth = (cell.strip() for cell in row.strip("|").split("|"))
    assert (steps, resets) == ("40,000", "40")
    assert float(growth.removesuffix(" MB")) < 1


@pytest.mark.parametrize("command", COMMANDS)
def test_ctrl_c_ends_a_run_cleanly(command):
    _, status, printed = interrupt(command)
    assert status == 130
    assert printed.endswith("Interrupted.\n") and "Traceback" not in printed
