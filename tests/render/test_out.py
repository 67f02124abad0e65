"""`out=` takes any library's array, of any strides, or refuses it before anything is written."""

import ctypes
import gc
import weakref

import numpy as np
import pytest
from arrays import LAYOUTS, Exported, ExportedOfOld, Targets
from support import wander

import mjsim

ALL = {"depth": True, "segmentation": True, "normals": True}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sim_fills_any_layout(tabletop, layout):
    for draw in (
        lambda **more: tabletop.render(21, 14, camera_id=0, **ALL, **more),
        lambda **more: tabletop.render(1, 1, **ALL, **more),
        lambda **more: tabletop.render_cameras(21, 14, [1, 0, -1], **ALL, **more),
    ):
        targets = Targets(layout, draw())
        assert all(a is b for a, b in zip(draw(out=targets.views), targets.views, strict=True))
        targets.check()


@pytest.mark.parametrize(("backend", "threads"), [("cpu", 1), ("cpu", 3), ("egl", 2)])
def test_a_batch_fills_any_layout(tabletop, backend, threads):
    tabletop.model.vis.quality.shadowsize = 64
    options = {**ALL, "normals": backend == "cpu"}
    with mjsim.MjSimBatch(tabletop.model, 4, 20, threads, backend) as batch:
        batch.step(np.random.default_rng(0).uniform(-1, 1, batch.ctrl.shape))
        for draw in (
            lambda **more: batch.render(13, 9, camera_id=1, **options, **more),
            lambda **more: batch.render_cameras(13, 9, [1, 0], ids=[3, 1], **options, **more),
        ):
            expected = draw()
            assert not np.array_equal(*expected[1][:2])
            for layout in LAYOUTS:
                targets = Targets(layout, expected)
                draw(out=targets.views)
                targets.check()


@pytest.mark.parametrize("backend", ["cpu", "egl"])
def test_more_rows_than_the_buffer_holds(backend):
    model = mjsim.load_model_from_xml(
        '<mujoco><worldbody><body><freejoint/><geom size=".1"/></body></worldbody></mujoco>'
    )
    with mjsim.MjSimBatch(model, 5, threads=1, backend=backend) as batch:
        batch.qpos[:, 0] = np.linspace(0, 0.1, 5)
        targets = Targets("time step", [batch.render(1000, 1000, rgb=False, depth=True)])
        batch.render(1000, 1000, rgb=False, depth=True, out=targets.views)
    targets.check()


@pytest.mark.parametrize("protocol", [Exported, ExportedOfOld, memoryview])
@pytest.mark.parametrize("layout", ["packed", "channels first", "reversed"])
def test_dlpack_and_buffers(tabletop, protocol, layout):
    targets = Targets(layout, tabletop.render(21, 14, **ALL))
    out = tuple(map(protocol, targets.views))
    assert tabletop.render(21, 14, **ALL, out=out) is out
    targets.check()


def test_the_drop_in_renderer_takes_them_too(tabletop):
    with mjsim.Renderer(tabletop.model, 14, 21) as renderer:
        renderer.update_scene(tabletop.data)
        for layout in ("packed", "channels first"):
            targets = Targets(layout, [renderer.render()])
            out = Exported(targets.views[0])
            assert renderer.render(out=out) is out
            targets.check()


def test_buffers_of_the_standard_library(tabletop):
    rgb, depth = tabletop.render(8, 6, depth=True)
    memory, floats = bytearray(144), (ctypes.c_float * 8 * 6)()
    tabletop.render(8, 6, depth=True, out=(memoryview(memory).cast("B", (6, 8, 3)), floats))
    assert memory == rgb.tobytes() and bytes(floats) == depth.tobytes()


@pytest.mark.parametrize("protocol", [Exported, ExportedOfOld, memoryview])
def test_the_array_is_let_go(tabletop, protocol):
    array = np.zeros((6, 8, 3), np.uint8)
    tabletop.render(8, 6, out=protocol(array))
    with pytest.raises(ValueError, match="shape"):
        tabletop.render(6, 8, out=protocol(array))
    alive = weakref.ref(array)
    del array
    gc.collect()
    assert alive() is None


def test_outputs_may_interleave(tabletop):
    depth, normals = tabletop.render(8, 6, rgb=False, depth=True, normals=True)
    both = np.zeros((6, 8, 4), np.float32)
    tabletop.render(8, 6, rgb=False, depth=True, normals=True, out=(both[..., 0], both[..., 1:]))
    assert np.array_equal(both, np.dstack([depth, normals]))
    with pytest.raises(ValueError, match="normals overlaps another"):
        tabletop.render(
            8, 6, rgb=False, depth=True, normals=True, out=(both[..., 1], both[..., 1:])
        )


FROZEN = np.frombuffer(bytes(192), np.float32).reshape(6, 8)


@pytest.mark.parametrize(
    ("depth", "complaint"),
    [
        (np.zeros((8, 6), np.float32), r"float32 of shape \(6, 8\), not float32 of shape \(8, 6\)"),
        (np.zeros((6, 8)), "not float64"),
        (np.zeros((6, 8), ">f4"), "not >f4"),
        (Exported(np.zeros((6, 8), np.int32)), "not int32"),
        (FROZEN, "read-only"),
        (memoryview(FROZEN), "read-only"),
        (Exported(FROZEN), "read-only|readonly"),
        (ExportedOfOld(FROZEN), "does not share its memory"),
        (np.lib.stride_tricks.as_strided(np.zeros(8, np.float32), (6, 8), (0, 4)), "itself"),
        (np.lib.stride_tricks.as_strided(np.zeros(48, np.float32), (6, 8), (8, 4)), "itself"),
        (bytearray(192), r"not uint8 of shape \(192,\)"),
        (np.zeros((6, 8)).tolist(), "DLPack or the buffer protocol, not list"),
        (None, "not NoneType"),
    ],
)
def test_a_wrong_array_is_refused_and_the_others_stay_blank(tabletop, depth, complaint):
    rgb = np.zeros((6, 8, 3), np.uint8)
    with pytest.raises((TypeError, ValueError), match=f"out for depth.*({complaint})"):
        tabletop.render(8, 6, depth=True, out=(rgb, depth))
    assert not rgb.any()


def test_memory_on_a_gpu_is_refused(tabletop):
    class OnGpu(ExportedOfOld):
        device = "cuda:0"

        def __dlpack__(self):
            capsule = self.array.__dlpack__()
            prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.c_int32.from_address(tensor + 8).value = self.device_type
            return capsule

    out = OnGpu(np.zeros((6, 8, 3), np.uint8))
    out.device_type = 2
    with pytest.raises(ValueError, match="is on cuda:0"):
        tabletop.render(8, 6, out=out)
    out.device_type = 3  # pinned
    assert np.array_equal(tabletop.render(8, 6, out=out).array, tabletop.render(8, 6))


@pytest.mark.slow
def test_torch_tensors(tabletop):
    import torch

    wander(tabletop, 5)
    batch = mjsim.MjSimBatch(tabletop.model, 3)
    batch.set_state(tabletop.get_state(), [1])
    sky = torch.randint(0, 256, (3, 3, 14, 21), dtype=torch.uint8).permute(0, 2, 3, 1)
    rgb, depth = batch.render(21, 14, depth=True, background=sky.numpy())
    rollout, depths = torch.zeros((3, 5, 3, 14, 21), dtype=torch.uint8), torch.zeros(3, 14, 21)
    out = rollout[:, 2].permute(0, 2, 3, 1), depths
    assert batch.render(21, 14, depth=True, background=sky, out=out) is out
    assert np.array_equal(rollout[:, 2], rgb.transpose(0, 3, 1, 2)) and rollout.sum() == rgb.sum()
    assert np.array_equal(depths, depth)

    camera, points = batch.camera_matrices(21, 14), torch.zeros(3, 14, 21, 3)
    assert mjsim.depth_to_points(depths, camera, out=points) is points
    np.testing.assert_array_equal(points.numpy(), mjsim.depth_to_points(depth, camera))

    for wrong, complaint in [
        (depths.clone().requires_grad_(), "detach"),
        (depths.bfloat16(), "bfloat16"),
        (depths.half(), "not float16"),
        (depths[:1].expand(3, 14, 21), "overlaps itself"),
        (depths.to("meta"), "meta"),
        (depths.to_sparse(), "does not share"),
    ]:
        with pytest.raises(ValueError, match=f"out for depth.*{complaint}"):
            batch.render(21, 14, rgb=False, depth=True, out=wrong)


def test_several_outputs_may_come_as_a_list(tabletop):
    for call in (
        lambda **out: tabletop.render(8, 6, depth=True, **out),
        lambda **out: tabletop.cast_rays([0, 0, 2], [[0, 0, -1], [0, 0, 1]], **out),
    ):
        expected = call()
        out = [np.zeros_like(array) for array in expected]
        call(out=out)
        assert all(map(np.array_equal, out, expected))
