"""Runs the workloads, each on the releases that its users have, with Mesa or accelerated."""

import pickle
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import installs
import numpy as np
from support import python_path, run

WORKLOAD = Path(__file__).with_name("workload.py")

# robosuite's own requirements include keyboards, inverse kinematics and more that is not used here.
_ROBOSUITE = ["numba", "scipy", "termcolor", "pillow", "tqdm", "h5py"]
_ENVIRONMENTS = {
    "metaworld": (["metaworld==3.1.2"], []),
    "aloha": (["gym-aloha==0.1.5", "dm_control==1.0.41", "mujoco==3.8.1"], []),
    "ogbench": (["ogbench==1.2.2", "mujoco==4.2.0"], []),
    "mujoco-3.1": (
        ["gymnasium-robotics==1.4.2", "mujoco==3.1.6", "dm_control==1.0.20", "numpy<2"],
        [],
    ),
    "robosuite-1.5": (
        ["mujoco==3.3.7", "opencv-python-headless", *_ROBOSUITE],
        ["robosuite==1.5.2"],
    ),
    "robosuite-1.4": (
        ["mujoco==2.3.7", "numpy<2", "opencv-python-headless<4.12", *_ROBOSUITE],
        ["robosuite==1.4.0"],
    ),
}


class Stack(NamedTuple):
    workload: str
    environment: str | None  # None is the one that runs the tests
    title: str = ""


REACH = [
    Stack("walker", None, "dm_control walker-walk, 84x84, on 4.2.0"),
    Stack("walker", "mujoco-3.1", "dm_control walker-walk, 84x84, on 3.1.6"),
    Stack("lift_brick", "ogbench", "dm_control lift_brick_vision, 84x84, on 4.2.0"),
    Stack("humanoid", None, "Gymnasium Humanoid-v5, 480x480, on 4.2.0"),
    Stack("metaworld", "metaworld", "Metaworld pick-place, 84x84, on 3.3.0"),
    Stack("ogbench", "ogbench", "OGBench visual-cube-single, 64x64, on 4.2.0"),
    Stack("lift_256", "robosuite-1.5", "robosuite 1.5.2 Lift, two of 256x256, on 3.3.7"),
    Stack("lift_128", "robosuite-1.4", "robosuite 1.4.0 Lift, two of 128x128, on 2.3.7"),
    Stack("aloha", "aloha", "gym-aloha TransferCube, 640x480, on 3.8.1"),
    Stack("fetch", "mujoco-3.1", "FetchPickAndPlace-v4, 480x480, on 3.1.6"),
]


class Moment(NamedTuple):
    pictures: dict[str, np.ndarray]
    state: bytes
    wall_seconds: float
    cpu_seconds: float


def interpreter(environment):
    if environment is None:
        return sys.executable
    requirements, no_deps = _ENVIRONMENTS[environment]
    return installs.environment(environment, requirements, no_deps=no_deps)


def without_opengl(folder):
    """Returns variables under which no graphics library loads, and there is no display."""
    folder = Path(folder, "no-opengl")
    folder.mkdir(exist_ok=True)
    for name in ("GL", "EGL", "OSMesa", "OpenGL", "GLX"):
        for version in ("", *(f".{number}" for number in range(10))):  # PyOpenGL tries them all
            (folder / f"lib{name}.so{version}").touch()
    return {"LD_LIBRARY_PATH": folder, "DISPLAY": None, "WAYLAND_DISPLAY": None}


def results_of(program, environment, accelerated):
    """Runs a program, whose last argument is the file that it pickles its results to."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "results")
        if accelerated:
            program, variables = ("-m", "mjsim", "run", *program), without_opengl(folder)
        else:
            variables = {"MUJOCO_GL": "osmesa"}
        variables["PYTHONPATH"] = None if environment else python_path()
        run(interpreter(environment), *program, output, cwd=folder, **variables)
        return pickle.loads(output.read_bytes())


def arrays(plain):
    return {
        name: np.frombuffer(values, dtype).reshape(shape)
        for name, (values, dtype, shape) in plain.items()
    }


def play(stack, episodes, steps, accelerated):
    """Returns the moments of a workload: a reset and then its steps, for each episode."""
    program = WORKLOAD, stack.workload, episodes, steps
    moments = results_of(program, stack.environment, accelerated)
    return [Moment(arrays(plain), state, *seconds) for plain, state, seconds in moments]
