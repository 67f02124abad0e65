"""Clients run in other processes, so that `install()` never touches the one that runs the tests."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import installs
import mujoco
import pytest
from support import run

import mjsim.compat


@pytest.fixture(scope="session")
def in_client():
    """Calls a function in a process where `mujoco_py` is mjsim.compat."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, mjsim.compat.install) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result(timeout=300)


@pytest.fixture(scope="session")
def mjsim_alone(tmp_path_factory):
    """A folder for PYTHONPATH that holds the mjsim under test and nothing else."""
    folder = tmp_path_factory.mktemp("path")
    (folder / "mjsim").symlink_to(Path(mjsim.__file__).parent)
    return folder


@pytest.fixture
def run_python(mjsim_alone, tmp_path):
    def run_there(*arguments, python=sys.executable):
        return run(python, *arguments, cwd=tmp_path, status=None, PYTHONPATH=mjsim_alone)

    return run_there


@pytest.fixture(scope="session")
def robosuite_python():
    """The Python of an environment with robosuite 1.3.2 and NumPy 1."""
    packages = [f"mujoco=={mujoco.__version__}", "numpy>=1.26,<2", "numba", "scipy", "pillow"]
    return installs.environment("robosuite-1.3.2", packages, no_deps=["robosuite==1.3.2"])
