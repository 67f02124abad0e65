"""Small tools that tests of several topics share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import mujoco
import numpy as np

import mjsim

ROOT = Path(__file__).parent.parent
TABLETOP = Path(mjsim.__file__).parent / "models/tabletop.xml"
OVERHEAD = '<camera name="top" pos="0 0 2"/>'


def world(things, settings="", camera=OVERHEAD, assets=None):
    """A sim of these things, seen from 2 m above."""
    text = f"<mujoco>{settings}<worldbody>{camera}{things}</worldbody></mujoco>"
    return mjsim.MjSim(mjsim.load_model_from_xml(text, assets))


def everything(sim, width=64, height=48, camera=0):
    return sim.render(width, height, camera_id=camera, depth=True, segmentation=True)


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second))


def wander(sim, steps, seed=0):
    """Steps under random controls."""
    for action in np.random.default_rng(seed).uniform(-1, 1, (steps, sim.model.nu)):
        sim.step(action)


def mj_rays(sim, origins, directions, geomgroup=None, flg_static=True, bodyexclude=-1):
    """What `cast_rays` should return, from the official bindings and the poses in `sim.data`."""
    distances, geoms = np.zeros(len(origins)), np.zeros((len(origins), 1), np.int32)
    for i, ray in enumerate(zip(origins, directions)):
        filters = geomgroup, flg_static, bodyexclude
        distances[i] = mujoco.mj_ray(sim.model, sim.data, *ray, *filters, geoms[i])
    return distances, geoms[:, 0]


def quick_if(is_quick, values):
    """Returns parameters of a test, of which the quick tier runs some."""
    import pytest  # which other environments that import this module may lack

    return [pytest.param(v, marks=[] if is_quick(v) else [pytest.mark.slow]) for v in values]


def environment(**variables):
    """This process's variables without those of OpenGL and Python's own. None unsets one."""
    # Without bytecode, each process would compile its imports again.
    dropped = "MUJOCO_GL", "PYOPENGL_PLATFORM", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE"
    merged = {**os.environ, **dict.fromkeys(dropped), **variables}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(*command, cwd=None, status=0, timeout=600, **variables):
    """Runs a command, which must end with `status` unless that is None."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment(**variables),
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert status in (None, done.returncode), done.stdout[-2000:] + done.stderr[-6000:]
    return done


def python_path():
    """Lets another process import the mjsim under test, and the tests' own modules."""
    own = [folder for folder in sys.path if ROOT / "tests" in Path(folder, "any").parents]
    return os.pathsep.join([*own, str(TABLETOP.parents[2])])


def python(*arguments, **options):
    """Runs this Python, with the options of `run`."""
    options = {"PYTHONPATH": python_path(), **options}
    return run(sys.executable, "-X", "faulthandler", *arguments, **options)


def run_python(code, **options):
    """Returns what the code prints in a new process, which must end well and warn of nothing."""
    done = python("-c", textwrap.dedent(code), **options)
    assert done.stderr == ""
    return done.stdout.strip()
