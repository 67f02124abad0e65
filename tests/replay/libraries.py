"""Runs the functions of library_programs.py, and `mjsim replay`, in the libraries' environments."""

import importlib.util
from pathlib import Path

import stacks
from support import python_path, run

PROGRAMS = Path(__file__).with_name("library_programs.py")


def call(environment, function, *arguments, folder, before=(), **variables):
    """Returns the last line that the function prints. `before` goes in front of the program."""
    if environment == "robomimic":  # which is spared a copy of PyTorch
        variables["BORROWED_PACKAGES"] = Path(importlib.util.find_spec("torch").origin).parents[1]
    variables = {"MUJOCO_GL": "osmesa", **stacks.libero_settings(folder), **variables}
    command = stacks.interpreter(environment), *before, PROGRAMS, function, *arguments
    return run(*command, cwd=folder, timeout=1800, **variables).stdout.rstrip().rpartition("\n")[2]


def replay(environment, *arguments, folder):
    command = stacks.interpreter(environment), "-m", "mjsim", "replay", *arguments
    variables = {"PYTHONPATH": None if environment else python_path()}
    return run(*command, cwd=folder, **variables, **stacks.without_opengl(folder)).stdout


def package(environment, name):
    return next(Path(stacks.interpreter(environment)).parents[1].glob(f"lib/*/*/{name}"))
