"""Each platform draws what `mujoco.Renderer` draws on it, and what the CPU renderer returns."""

import json

import numpy as np
import pytest
from opengl_support import PLATFORMS, pictures, scene
from scenes import reference
from support import python


@pytest.mark.slow
@pytest.mark.parametrize("platform", [*PLATFORMS, "gpu"], indirect=True)
def test_pictures_match_mujocos_renderer_on_the_same_platform(platform):
    name = scene(platform).render_context.info["platform"]
    errors = json.loads(python("-m", "beside_renderer", platform, MUJOCO_GL=name).stdout)
    assert len(errors) > 30
    assert {name: error for name, error in errors.items() if not error <= 0.5} == {}


@pytest.mark.parametrize("camera", ["front", "side", "plan"])
def test_outputs_mean_the_same_as_the_cpu_renderers(sim, camera):
    sim.model.vis.quality.numslices = sim.model.vis.quality.numstacks = 40
    cpu = type(sim)(sim.model)
    ours, theirs = (reference.Pictures(*pictures(s, 97, 61, camera)) for s in (cpu, sim))
    assert [(a.shape, a.dtype) for a in ours] == [(b.shape, b.dtype) for b in theirs]
    assert reference.geometry_agreement(sim.model, ours, theirs) > 0.995
    assert reference.psnr(ours.rgb, theirs.rgb) > 25
    assert all(picture.flags.c_contiguous for picture in theirs)
    assert np.ptp(theirs.depth) > 0.5
