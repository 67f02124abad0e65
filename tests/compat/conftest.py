"""Clients run in other processes, so that `install()` never touches the one that runs the tests."""

import multiprocessing
import os
import subprocess
import sys
import venv
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import mujoco
import pytest

import mjsim.compat

ROBOSUITE_FOLDER = Path(__file__).parents[2] / ".venv-robosuite"
ROBOSUITE_INSTALLS = [
    [f"mujoco=={mujoco.__version__}", "numpy>=1.26,<2", "numba", "scipy", "pillow", "PyOpenGL"],
    ["--no-deps", "robosuite==1.3.2"],
]


@pytest.fixture(scope="session")
def in_client():
    """Calls a function in a process where `mujoco_py` is mjsim.compat."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, mjsim.compat.install) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result(timeout=300)


@pytest.fixture(scope="session")
def mjsim_alone(tmp_path_factory):
    """An environment whose PYTHONPATH holds the mjsim under test and nothing else."""
    folder = tmp_path_factory.mktemp("path")
    (folder / "mjsim").symlink_to(Path(mjsim.__file__).parent)
    return {**os.environ, "PYTHONPATH": str(folder)}


@pytest.fixture
def run_python(mjsim_alone, tmp_path):
    def run(*arguments, python=sys.executable):
        command = [python, *map(str, arguments)]
        return subprocess.run(
            command, env=mjsim_alone, cwd=tmp_path, capture_output=True, text=True, timeout=600
        )

    return run


@pytest.fixture(scope="session")
def robosuite_python(mjsim_alone):
    """The Python of an environment with robosuite 1.3.2 and NumPy 1, made once and kept."""
    python, stamp = ROBOSUITE_FOLDER / "bin/python", ROBOSUITE_FOLDER / "complete"
    recipe = repr((sys.version, ROBOSUITE_INSTALLS))
    if not (python.exists() and stamp.exists() and stamp.read_text() == recipe):
        venv.create(ROBOSUITE_FOLDER, clear=True, symlinks=True, with_pip=True)
        for packages in ROBOSUITE_INSTALLS:
            command = [python, "-m", "pip", "install", "--quiet", *packages]
            subprocess.run(command, env=mjsim_alone, check=True)
        stamp.write_text(recipe)
    return python
