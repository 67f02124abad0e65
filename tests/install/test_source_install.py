"""The sdist, from which the wheel was built, and pip and ./demo with a new checkout."""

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

NATIVE_CODE = ROOT / "tests/install/native_code.py"


def test_the_sdist_holds_what_git_holds_of_the_package(wheel):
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


def test_pip_builds_on_the_oldest_python_and_it_runs_beside_libstdcxx_11(checkout, tmp_path):
    run(installs.interpreter("3.8"), "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    install = "-m", "pip", "install", "--no-compile", "--prefer-binary", f"git+file://{checkout}"
    run(python, *install, timeout=3000, MJSIM_CFLAGS="-O0")
    old = (installs.conda("libstdcxx-ng=11") / "lib/libstdc++.so.6").resolve()
    assert b"GLIBCXX_3.4.30" not in old.read_bytes()
    assert str(old) in run(python, NATIVE_CODE, cwd=tmp_path, LD_PRELOAD=old).stdout.split()


@pytest.mark.parametrize(
    ("compiler", "message"),
    [
        ("g++ -U__GNUC__ -D__GNUC__=8", "is GCC 8, which is too old"),
        ("g++ -D__clang_major__=7", "is Clang 7, which is too old"),
        ("absent++", "absent++ does not run"),
    ],
)
def test_an_unfit_compiler_is_named_before_anything_is_translated(checkout, compiler, message):
    done = run(sys.executable, "setup.py", "build_ext", cwd=checkout, status=1, CXX=compiler)
    assert message in done.stderr and "GCC 9 or Clang 10" in done.stderr
    assert "Traceback" not in done.stderr and not list(checkout.rglob("*.cpp"))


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
