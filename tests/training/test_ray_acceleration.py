"""The manual's line for workers of a Ray cluster that was started without mjsim."""

import pickle

import numpy as np
import pytest
from ray_cluster import two_nodes
from support import TABLETOP, python

import mjsim

pytestmark = pytest.mark.slow

LINE = """runtime_env={
        "worker_process_setup_hook": "mjsim.accelerate",
        "env_vars": {"MJSIM_LOOK": os.getenv("MJSIM_LOOK", "")},
    }"""
PROGRAM = """
import os, pickle, sys
import ray

@ray.remote(max_retries=0)
def draw(path):
    import mujoco
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    with mujoco.Renderer(model, 48, 64) as renderer:
        renderer.update_scene(data, 0)
        return renderer.render()

ray.init(sys.argv[1], {line})
with open("drawn", "wb") as file:
    pickle.dump(ray.get(draw.remote(sys.argv[2])), file)
"""


def test_workers_draw_with_mjsim_and_the_look_of_the_program(tmp_path, monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "disable")  # so that a worker has no OpenGL to draw with
    variables = {"HOME": tmp_path, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 0}
    variables["RAY_USAGE_STATS_ENABLED"] = 0
    model = mjsim.load_model_from_path(TABLETOP)

    def drive(line, *options, status=0):
        program = "-c", PROGRAM.format(line=line), address, TABLETOP
        return python(
            "-m", "mjsim", "run", *options, *program, cwd=tmp_path, status=status, **variables
        )

    pictures = []
    with two_nodes(tmp_path) as address:
        assert "RayTaskError" in drive("", status=1).stderr
        for look in (None, "3.2.3"):
            drive(LINE, *(("--look", look) if look else ()))
            pictures.append(pickle.loads((tmp_path / "drawn").read_bytes()))
            with mjsim.Renderer(model, 48, 64, look=look) as renderer:
                renderer.update_scene(mjsim.MjSim(model).data, 0)
                assert np.array_equal(pictures[-1], renderer.render())
    assert not np.array_equal(*pictures)
