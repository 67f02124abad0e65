"""The one wheel beside the releases that others pin. scripts/sweep tries every release."""

import installs
import mujoco_releases
import pytest
from support import run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "release", ["2.3.7", "3.1.6", "3.3.0", "3.3.7", "3.8.1", "3.11.0", "4.0.1", "4.2.0"]
)
def test_the_wheel_works_beside(release, wheel):
    mujoco_releases.check(release, wheel)


def test_the_oldest_python_numpy_and_mujoco_work_together():
    mujoco_releases.check("2.3.2", installs.wheel("3.8", quick=True), installs.interpreter("3.8"))


@pytest.mark.parametrize(
    ("old", "remedy"),
    [
        (["mujoco==2.3.0", "numpy==1.24.4"], "pip install mujoco==2.3.2"),
        (["mujoco==2.3.3", "numpy==1.19.5"], "pip install 'numpy==1.21.*'"),
    ],
)
def test_pip_leaves_what_is_too_old_and_the_import_names_the_nearest(old, remedy, tmp_path):
    run(installs.interpreter("3.8"), "-m", "venv", tmp_path)
    python = tmp_path / "bin/python"
    install = python, "-m", "pip", "install", "--no-compile"
    run(*install, *old)
    run(*install, f"{installs.wheel('3.8', quick=True)}[examples,video]")
    assert set(old) < set(run(python, "-m", "pip", "freeze").stdout.splitlines())
    last = run(python, "-c", "import mjsim", cwd=tmp_path, status=1).stderr.splitlines()[-1]
    assert last.startswith("ImportError: mjsim needs") and remedy in last
