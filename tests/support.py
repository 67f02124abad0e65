"""Small tools that tests of several topics share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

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
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def wander(sim, steps, seed=0):
    """Steps under random controls."""
    for action in np.random.default_rng(seed).uniform(-1, 1, (steps, sim.model.nu)):
        sim.step(action)


def python_command(code):
    """The code may use `mjsim` through this module, or import it first itself."""
    paths = [str(ROOT / "tests"), str(ROOT / "benchmarks"), str(TABLETOP.parents[2])]
    return [sys.executable, "-c", f"import sys; sys.path[:0] = {paths}\n{textwrap.dedent(code)}"]


def run_python(code, cwd=None, **environment):
    """Returns what the code prints in a new process, which must end well and warn of nothing."""
    bare = {k: v for k, v in os.environ.items() if k not in ("MUJOCO_GL", "PYOPENGL_PLATFORM")}
    done = subprocess.run(
        python_command(code),
        cwd=cwd,
        env=bare | environment,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()
