"""The sdist, from which the wheel was built, and ./demo in a new checkout."""

import shutil
import sys
import tarfile

import installs
import numpy as np
import pytest
import scenes
from PIL import Image
from support import ROOT, run

pytestmark = pytest.mark.slow


def test_the_sdist_holds_what_git_holds_of_the_package(wheel):
    """So the wheel, which was built from it, shows that a git URL or a checkout builds too."""
    (sdist,) = wheel.parent.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        names = {file.name.partition("/")[2] for file in archive if file.isfile()}
    held = {ROOT / name for name in names if name.startswith(("mjsim/", "build_support/"))}
    assert held == set(installs.sources("mjsim", "build_support"))


@pytest.fixture
def checkout(tmp_path):
    """A repository of the files as they are now, with nothing built."""
    folder = tmp_path / "checkout"
    for file in installs.sources():
        copy = folder / file.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *command, cwd=folder)
    return folder


def test_the_demo_sets_itself_up_and_draws_our_scene_and_another(checkout, wheel, tmp_path):
    cheetah = scenes.package("dm_control") / "suite/cheetah.xml"
    variables = {"PYTHON": sys.executable, "MJSIM_WHEEL": wheel}
    for model in ([], ["--model", cheetah]):
        options = [*model, "--backend", "cpu", "--seconds", "0.1", "--no-viewer"]
        printed = run(checkout / "demo", *options, cwd=tmp_path, **variables).stdout
        assert "times faster" in printed and ("Installing mjsim" in printed) == (not model)
        ours, theirs = np.hsplit(np.asarray(Image.open(tmp_path / "render_speed.png"), float), 2)
        assert ours.std() > 10 and np.abs(ours - theirs).mean() < 2
    assert not run("git", "status", "--short", cwd=checkout).stdout
