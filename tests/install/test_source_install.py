"""Installs from source into new environments, and runs outside the checkout."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import scenes
from PIL import Image
from support import ROOT

CHECK = """
import pathlib, sys, mjsim
home = pathlib.Path(mjsim.__file__).parent
assert home.is_relative_to(sys.prefix) and (home / "py.typed").exists()
sim = mjsim.MjSim(mjsim.load_model_from_path(home / "models/tabletop.xml"))
sim.step()
print(sim.render(84, 84).std() > 10)
"""


def run(*command, cwd):
    # Less optimisation halves the time of a build.
    environment = {**os.environ, "MJSIM_CFLAGS": "-O1", "PYTHON": sys.executable}
    environment.pop("PYTHONPATH", None)
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    """A repository of the files as they are now, with nothing built."""
    folder = tmp_path / "checkout"
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.mark.parametrize("kind", ["sdist", "git"])
def test_pip_installs_it(checkout, tmp_path, kind):
    source = f"git+{checkout.as_uri()}"
    if kind == "sdist":
        run(sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path, cwd=checkout)
        (source,) = tmp_path.glob("*.tar.gz")
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/pip", "install", source, cwd=tmp_path)
    shutil.rmtree(checkout)
    assert run("venv/bin/python", "-c", CHECK, cwd=tmp_path) == "True\n"


def test_the_demo_sets_itself_up_and_draws_our_scene_and_another(checkout, tmp_path):
    cheetah = scenes.package("dm_control") / "suite/cheetah.xml"
    for model in ([], ["--model", cheetah]):
        options = [*model, "--backend", "cpu", "--seconds", "0.1", "--no-viewer"]
        assert "times faster" in run(checkout / "demo", *options, cwd=tmp_path)
        ours, theirs = np.hsplit(np.asarray(Image.open(tmp_path / "render_speed.png"), float), 2)
        assert ours.std() > 10 and np.abs(ours - theirs).mean() < 2
    assert not run("git", "status", "--short", cwd=checkout)
