"""A batch's pictures are those of lone sims, on the CPU renderer and on OpenGL."""

import pickle

import mujoco
import numpy as np
import playground
import pytest
from playground import assert_same_states, step_both, twins

import mjsim

ALL = {"depth": True, "segmentation": True}


@pytest.fixture(params=[("cpu", 1), ("cpu", 3), ("egl", 2)], ids=str)
def pair(request):
    backend, threads = request.param
    model = playground.model()
    model.vis.quality.shadowsize = 256
    with mjsim.MjSimBatch(model, 5, 10, threads, backend) as batch:
        sims = twins(batch)
        step_both(batch, sims, 10)
        yield batch, sims
        for sim in sims:
            sim.close()


def assert_same_pictures(batch, sims, **options):
    ours = batch.render(47, 33, **ALL, **options)
    theirs = [sim.render(47, 33, **ALL, **options) for sim in sims]
    for mine, others in zip(ours, zip(*theirs, strict=True), strict=True):
        assert np.array_equal(mine, others)
    return ours[0]


def test_pictures_equal_those_of_lone_sims(pair):
    for options in ({}, {"camera_name": "front"}, {"camera_id": 1}):
        pictures = assert_same_pictures(*pair, **options)
        assert len(np.unique(pictures, axis=0)) == 5
    step_both(*pair, 10)
    assert_same_states(*pair)


def test_ids_cameras_and_out(pair):
    batch, sims = pair
    expected = np.array([sims[i].render_cameras(20, 10, ["top", 0, -1]) for i in (4, 1)])
    assert np.array_equal(batch.render_cameras(20, 10, ["top", 0, -1], ids=[4, 1]), expected)
    out = np.zeros_like(expected), np.zeros((2, 3, 10, 20), np.float32)
    rgb, depth = batch.render_cameras(20, 10, ["top", 0, -1], depth=True, ids=[4, 1], out=out)
    assert rgb is out[0] and depth is out[1] and np.array_equal(rgb, expected) and depth.all()
    out = np.zeros((2, 10, 20, 3), np.uint8)
    assert batch.render(20, 10, camera_id=0, ids=[4, 1], out=out) is out
    assert np.array_equal(out, expected[:, 1])
    assert batch.render(20, 10, ids=[]).shape == (0, 10, 20, 3)
    with pytest.raises(ValueError, match="shape"):
        batch.render(20, 10, out=out)


@pytest.mark.parametrize(
    ("field", "index", "values"),
    [
        ("geom_rgba", (3, 1), [0, 0.3, 0.5, 0.8, 1]),
        ("geom_size", (3, 0), [0.05, 0.1, 0.15, 0.2, 0.25]),
        ("mat_rgba", (0, 0), [0, 0.3, 0.5, 0.8, 1]),
        ("light_diffuse", (0, 2), [0, 0.2, 0.4, 0.6, 0.8]),
        ("light_dir", (0, 0), [-0.4, -0.2, 0, 0.2, 0.4]),
        ("cam_pos", (0, 2), [0.8, 0.9, 1, 1.1, 1.2]),
        ("cam_fovy", 0, [30, 40, 50, 60, 70]),
        ("hfield_data", 4, [0, 0.2, 0.5, 0.8, 1]),
        ("hfield_size", (0, 2), [0.1, 0.15, 0.25, 0.3, 0.35]),
        ("tex_data", slice(300), [0, 50, 100, 150, 250]),
    ],
)
def test_each_simulations_parameters_show_in_its_picture(pair, field, index, values):
    batch, sims = pair
    before = batch.render(47, 33, camera_id=0)
    for row, sim, value in zip(batch.expand(field), sims, values, strict=True):
        row[index] = getattr(sim.model, field)[index] = value
    if field.endswith("_data"):
        batch.render_context.upload_hfield("hill")
        batch.render_context.upload_texture("tiles")
    after = assert_same_pictures(batch, sims, camera_id=0)
    assert (after != before).any(axis=(1, 2, 3)).sum() >= 4


def test_an_upload_of_shared_heights_shows_in_all_that_differ_in_size(pair):
    batch, sims = pair
    for row, sim, top in zip(
        batch.expand("hfield_size"), sims, np.linspace(0.1, 0.3, 5), strict=True
    ):
        row[0, 2] = sim.model.hfield_size[0, 2] = top
    before = batch.render(47, 33, camera_id=0)
    for model in (batch.model, *(sim.model for sim in sims)):
        model.hfield_data[:] = 1
    batch.render_context.upload_hfield("hill", ids=[0])
    after = assert_same_pictures(batch, sims, camera_id=0)
    assert (after != before).any(axis=(1, 2, 3)).all()


def test_uploads_for_some_ids(pair):
    batch, sims = pair
    texels = batch.expand("tex_data")
    before = batch.render(47, 33)
    texels[3] = sims[3].model.tex_data[:] = 30
    batch.render_context.upload_texture("tiles", ids=[3])
    changed = (assert_same_pictures(batch, sims) != before).any(axis=(1, 2, 3))
    assert changed.tolist() == [False, False, False, True, False]


def test_options_and_markers_apply_to_every_picture(pair):
    batch, sims = pair
    plain = batch.render(47, 33)
    for sim in sims:
        sim.forward()
    for context in (batch.render_context, *(sim.render_context for sim in sims)):
        context.cam.azimuth = 20
        context.vopt.flags[mujoco.mjtVisFlag.mjVIS_CONTACTPOINT] = True
        context.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        context.add_marker(pos=[0, 0, 0.6], size=0.2)
    marked = assert_same_pictures(batch, sims)
    unmarked = assert_same_pictures(batch, sims)
    assert (plain != unmarked).any() and (marked != unmarked).any()
    assert np.array_equal(pickle.loads(pickle.dumps(batch)).render(47, 33), unmarked)
