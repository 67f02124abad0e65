"""Batches and environments on each platform draw what lone sims draw."""

import numpy as np
import pytest
from opengl_support import assert_same, pictures, scene

import mjsim
import mjsim.envs

ALL = {"depth": True, "segmentation": True}


def scattered(sim, platform, count):
    batch = mjsim.MjSimBatch(sim.model, count, threads=2, backend=platform)
    batch.qpos[:, 0] = np.linspace(-1, 1, count)
    return batch


def test_64_states_are_read_back_once(sim, platform):
    with scattered(sim, platform, 64) as batch:
        views = batch.render(84, 84, camera_name="front", **ALL)
        first = batch.render_context.info["counts"]
        assert (first["readbacks"], first["passes"]) == (1, 128)
        for slot in (0, 31, 63):
            sim.data.qpos[:] = batch.qpos[slot]
            assert_same([view[slot] for view in views], pictures(sim, 84, 84))
        batch.render(84, 84, camera_name="front", out=views, **ALL)
        again = batch.render_context.info["counts"]
        assert [again[name] - first[name] for name in ("framebuffers", "uploads")] == [0, 0]


def test_more_states_and_cameras_than_one_framebuffer_holds(sim, platform):
    cameras = ["front", "side", "plan", -1, "front"]
    with scattered(sim, platform, 67) as batch:
        views = batch.render_cameras(13, 9, cameras, **ALL)
        for slot in (0, 51, 63, 64, 66):
            sim.data.qpos[:] = batch.qpos[slot]
            expected = sim.render_cameras(13, 9, cameras, **ALL)
            assert_same([view[slot] for view in views], expected)


@pytest.mark.parametrize(
    ("field", "index", "values"),
    [
        ("geom_size", (0, 0), [0.3, 0, 1.5]),
        ("mat_reflectance", 0, [0.2, 0, 0.9]),
        ("mat_texrepeat", (0, 0), [1, 2, 5]),
        ("hfield_size", (0, 2), [0.1, 0.5, 0.9]),
        ("cam_fovy", 0, [30, 45, 60]),
        ("tex_data", slice(None), [0, 100, 200]),
    ],
)
def test_each_simulation_shows_its_own_model(sim, platform, field, index, values):
    with mjsim.MjSimBatch(sim.model, 3, backend=platform) as batch:
        for row, value in zip(batch.expand(field), values, strict=True):
            row[index] = value
        views = batch.render(48, 36, camera_name="front", **ALL)
    assert len(np.unique(views[0], axis=0)) == 3
    for slot, value in enumerate(values):
        with scene(platform) as alone:
            getattr(alone.model, field)[index] = value
            assert_same([view[slot] for view in views], pictures(alone))


def test_an_environments_pixels(platform):
    options = {"pixels": (32, 24), "backend": platform}
    several = mjsim.envs.make_vec("dmc/cartpole-swingup", num_envs=2, **options)
    one = mjsim.envs.make("dmc/cartpole-swingup", **options)
    several.reset(seed=0), one.reset(seed=1)
    for _ in range(3):
        frames, frame = several.step([[-1.0], [1.0]])[0], one.step([1.0])[0]
        np.testing.assert_array_equal(frames[1], frame)
    assert frame.shape == (24, 32, 3) and frame.std() > 10
    several.close(), one.close()
