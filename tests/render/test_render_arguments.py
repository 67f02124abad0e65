import mujoco
import numpy as np
import pytest
from support import everything, same, world

import mjsim


@pytest.mark.parametrize("side", [0, -4, 16385, 10**6, 10**30])
def test_absurd_sizes(tabletop, side):
    for size in ((side, 8), (8, side)):
        with pytest.raises(ValueError, match="between 1 and 16384"):
            tabletop.render(*size)


@pytest.mark.parametrize("side", [8.0, "8", None, True])
def test_sizes_that_are_not_whole_numbers(tabletop, side):
    with pytest.raises(TypeError, match="whole number"):
        tabletop.render(side, 8)


def test_numpy_integers_are_numbers(tabletop):
    assert same(everything(tabletop, *np.array([9, 7, 1])), everything(tabletop, 9, 7, 1))


@pytest.mark.parametrize("camera", [{"camera_name": "side"}, {"camera_id": 2}, {"camera_id": -2}])
def test_an_unknown_camera_lists_the_cameras(tabletop, camera):
    with pytest.raises(ValueError, match=r"front.*wrist"):
        tabletop.render(8, 8, **camera)


def test_cameras_named_the_wrong_way(tabletop):
    with pytest.raises(TypeError, match="camera_name='front'"):
        tabletop.render(8, 8, camera_id="front")
    with pytest.raises(ValueError, match="not both"):
        tabletop.render(8, 8, camera_id=0, camera_name="front")
    with pytest.raises(TypeError, match="list"):
        tabletop.render_cameras(8, 8, "front")


@pytest.mark.parametrize(
    ("out", "complaint"),
    [
        (np.zeros((8, 6, 3), np.uint8), r"shape \(6, 8, 3\)"),
        (np.zeros((6, 8, 3), np.float32), "uint8"),
        (np.frombuffer(bytes(144), np.uint8).reshape(6, 8, 3), "writeable"),
        ((np.zeros((6, 8, 3), np.uint8),) * 2, "1 array"),
        ([0] * 144, "NumPy array"),
    ],
)
def test_a_wrong_out_is_refused(tabletop, out, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        tabletop.render(8, 6, out=out)


def test_outputs_must_not_overlap(tabletop):
    depth = np.zeros((6, 8), np.float32)
    rgb = depth.view(np.uint8).ravel()[:144].reshape(6, 8, 3)
    with pytest.raises(ValueError, match="overlaps"):
        tabletop.render(8, 6, depth=True, out=(rgb, depth))


def test_unknown_back_ends_and_kernels_list_the_known_ones(tabletop, monkeypatch):
    with pytest.raises(ValueError, match=r"cpu.*osmesa"):
        mjsim.MjSim(tabletop.model, backend="vulkan")
    with pytest.raises(ValueError, match="threads"):
        mjsim.MjRenderContextOffscreen(tabletop, threads=0)
    monkeypatch.setenv("MJSIM_SIMD", "mmx")
    with pytest.raises(ValueError, match="baseline"):
        tabletop.render(8, 8)


@pytest.mark.parametrize("flag", ["mjRND_SEGMENT", "mjRND_DEPTH"])
def test_what_is_not_drawn_is_refused_by_name(tabletop, flag):
    tabletop.render_context.flags[int(getattr(mujoco.mjtRndFlag, flag))] = True
    with pytest.raises(mjsim.MujocoException, match=flag):
        tabletop.render(8, 8)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30, 1e300])
def test_an_unusable_pose_warns_and_the_rest_is_drawn(simd, value):
    sim = world('<geom size=".3"/><body pos=".5 0 0"><freejoint/><geom size=".2"/></body>')
    before = everything(sim)
    sim.data.qpos[0] = value
    with pytest.warns(mjsim.MujocoWarning, match="NaN or huge"):
        ids = everything(sim)[2]
    assert np.unique(ids[..., 0]).tolist() == [-1, 0]
    sim.reset()
    assert same(everything(sim), before)


def test_a_camera_without_a_view_is_an_error(tabletop):
    tabletop.model.cam_fovy[0] = 0
    with pytest.raises(mjsim.MujocoException, match="fovy"):
        tabletop.render(8, 8, camera_id=0)
    assert tabletop.render(8, 8, camera_id=1).any()


@pytest.mark.parametrize("backend", ["cpu", "egl"])
def test_without_colour_depth_and_ids_are_the_same(tabletop, backend):
    tabletop.model.vis.quality.shadowsize = 64
    sim = mjsim.MjSim(tabletop.model, backend=backend)
    batch = mjsim.MjSimBatch(tabletop.model, 2, backend=backend)
    _, depth, ids = sim.render(33, 20, camera_id=0, depth=True, segmentation=True)
    sim.render_context.add_overlay("topleft", "no colour to write on")
    assert np.array_equal(sim.render(33, 20, camera_id=0, rgb=False, depth=True), depth)
    assert np.array_equal(sim.render_cameras(33, 20, [0], rgb=False, segmentation=True), [ids])
    out = np.empty((2, 1, 20, 33), np.float32), np.empty((2, 1, 20, 33, 2), np.int32)
    batch.render_cameras(33, 20, [0], rgb=False, depth=True, segmentation=True, out=out)
    assert (out[0] == depth).all() and (out[1] == ids).all() and len(np.unique(ids)) > 3
    for thing in (sim, batch):
        with pytest.raises(ValueError, match="nothing to draw"):
            thing.render(33, 20, rgb=False)
