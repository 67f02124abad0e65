"""mjsim.Renderer. Its pictures beside OpenGL's are those of `sim.render`, which it must equal."""

import inspect

import mujoco
import numpy as np
import pytest
from direct_calls import XML

import mjsim


@pytest.fixture
def sim():
    sim = mjsim.MjSim(mjsim.load_model_from_xml(XML.format("").replace("0 0 .1", "3 3 .1")))
    sim.forward()
    return sim


def test_it_has_the_official_arguments_and_methods():
    for name, official in vars(mujoco.Renderer).items():
        if not name.startswith("_") or name in ("__init__", "__enter__", "__exit__"):
            ours = getattr(mjsim.Renderer, name)
            if inspect.isfunction(official) and name != "__exit__":
                theirs, own = (
                    [(p.name, p.kind, p.default) for p in inspect.signature(f).parameters.values()]
                    for f in (official, ours)
                )
                assert own[: len(theirs)] == theirs


@pytest.mark.parametrize("look", [None, "2.3.7", "3.3.0"])
def test_each_output_equals_that_of_a_sim_beyond_the_offscreen_size(sim, look):
    sim.model.cam_sensorsize[0], sim.model.cam_intrinsic[0] = 0.01, [0.01, 0.01, 0.001, 0.002]
    sim = mjsim.MjSim(sim.model, sim.data, look=look)
    rgb, depth, ids = sim.render(700, 130, camera_id=0, depth=True, segmentation=True)
    with mjsim.Renderer(sim.model, 130, 700, look=look) as renderer:
        assert (renderer.height, renderer.width, renderer.look) == (130, 700, sim.look)
        renderer.update_scene(sim.data, 0)
        assert np.array_equal(renderer.render(), rgb)
        renderer.enable_depth_rendering()
        renderer.disable_segmentation_rendering()
        assert np.array_equal(renderer.render(), depth)
        renderer.enable_segmentation_rendering()
        assert np.array_equal(renderer.render(), ids)
        renderer.disable_segmentation_rendering()
        for out in (np.zeros_like(rgb), np.zeros(rgb.shape), np.zeros_like(rgb)[::-1]):
            assert renderer.render(out=out) is out and np.array_equal(out, rgb)
        renderer.update_scene(sim.data)
        assert np.array_equal(renderer.render(), sim.render(700, 130))


def test_it_draws_its_scene_and_shows_edited_assets_once_uploaded(sim):
    renderer = mjsim.Renderer(sim.model, 48, 64)
    renderer.update_scene(sim.data, 0)
    frames = [renderer.render()]
    sim.model.tex_data[:] //= 2
    sim.model.mesh_vert[:] *= 2
    sim.model.hfield_data[:] = 1
    assert np.array_equal(renderer.render(), frames[0])
    for upload, key in [("texture", "t"), ("mesh", 0), ("hfield", "h")]:
        getattr(renderer, f"upload_{upload}")(key)
        frames.append(renderer.render())
    renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
    frames.append(renderer.render())
    assert len({frame.tobytes() for frame in frames}) == 5


def test_mistakes_are_named(sim):
    renderer = mjsim.Renderer(sim.model)
    other = mujoco.MjData(mjsim.load_model_from_xml("<mujoco/>"))
    for error, words, call in [
        (ValueError, "width", lambda: mjsim.Renderer(sim.model, 10, 0)),
        (ValueError, "no look", lambda: mjsim.Renderer(sim.model, look="1.0")),
        (TypeError, "MjModel", lambda: mjsim.Renderer(sim)),
        (TypeError, "MjData", lambda: renderer.update_scene(sim)),
        (ValueError, "another model", lambda: renderer.update_scene(other)),
        (
            ValueError,
            'camera "nowhere" does not exist',
            lambda: renderer.update_scene(sim.data, "nowhere"),
        ),
        (ValueError, "camera id -2 is out of range", lambda: renderer.update_scene(sim.data, -2)),
        (ValueError, "out.shape", lambda: renderer.render(out=np.zeros((3, 3)))),
    ]:
        with pytest.raises(error, match=words):
            call()
    renderer.close(), renderer.close()
    with pytest.raises(RuntimeError, match="after close"):
        renderer.render()
