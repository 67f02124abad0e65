"""What the driver rejects, and what would make it crash or hang, is an error that says so."""

import ctypes

import numpy as np
import pytest
from opengl_support import assert_same, pictures, scene, world
from scenes.features import FEATURES

import mjsim
from mjsim.gl._opengl.platforms.egl import EglContext
from mjsim.gl._opengl.tuning import OverlapTuner

FAR = 10**8
MESH_RANGES = ("face", "vert", "normal", "texcoord")


@pytest.mark.provokes_opengl
@pytest.mark.parametrize(
    "function",
    [
        "glBlitFramebuffer", "glReadPixels", "glBufferData", "glGetBufferSubData", "glFogfv",
        "glRenderbufferStorageMultisample", "glFramebufferRenderbuffer", "glTexImage2D",
    ],
)  # fmt: skip
def test_a_rejected_call_raises_and_the_next_frame_is_right(monkeypatch, function):
    def frames(sim):  # only views that fill several strips go through pixel buffers
        size = (2, 9000) if "Buffer" in function else (32, 32)
        return sim.render_cameras(*size, ["front", "side"], depth=True)

    monkeypatch.setattr(OverlapTuner, "choose", lambda *_: "Buffer" in function)
    expected, rejecting = frames(scene("egl")), [True]
    address = EglContext.address
    kind = ctypes.CFUNCTYPE(None, *[ctypes.c_size_t] * 10)  # holds the arguments of any of them

    @kind
    def stand_in(*arguments):
        # A glEnd without a glBegin is a GL_INVALID_OPERATION.
        kind(address(None, b"glEnd" if rejecting else function.encode()))(*arguments)

    fake = {function.encode(): ctypes.cast(stand_in, ctypes.c_void_p).value}
    monkeypatch.setattr(EglContext, "address", lambda _, name: fake.get(name) or address(_, name))
    with scene("egl") as sim:
        with pytest.raises(mjsim.MujocoException, match=r"driver refused.*0x502"):
            frames(sim)
        rejecting.clear()
        assert_same(frames(sim), expected)


@pytest.mark.provokes_opengl
def test_values_that_mujoco_passes_on_are_no_error():
    sim = scene("egl")
    sim.model.mat_shininess[:] = 5
    sim.render_context.add_overlay("topleft", "text")
    assert pictures(sim)[0].std() > 10


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        *(("texture_2d", f"tex_{name}", FAR) for name in ("width", "height", "adr", "nchannel")),
        *(("texture_2d", f"tex_{name}", -3) for name in ("width", "height", "adr")),
        *(("meshes", f"mesh_{name}{end}", FAR) for name in MESH_RANGES for end in ("adr", "num")),
        *(("meshes", f"mesh_face{name}", FAR) for name in ("", "normal", "texcoord")),
        *(("convex_hull", f"mesh_graph{end}", FAR) for end in ("", "adr")),
        *(("height_field", f"hfield_{name}", FAR) for name in ("nrow", "ncol", "adr")),
        *(("skin", f"skin_{name}", FAR) for name in ("texcoordadr", "faceadr", "face")),
    ],
)
def test_an_asset_that_points_nowhere_is_named(name, field, value):
    sim = FEATURES[name].sim()
    context = mjsim.MjRenderContextOffscreen(sim, "egl")
    getattr(sim.model, field)[:] = value
    kind = {"tex": "texture"}.get(field[:3], field.partition("_")[0])
    if kind != "skin":
        with pytest.raises(mjsim.MujocoException, match=field):
            for index in range(getattr(sim.model, f"n{field.partition('_')[0]}")):
                getattr(context, f"upload_{kind}")(index)
    with pytest.raises(mjsim.MujocoException, match=field):
        mjsim.MjRenderContextOffscreen(sim, "egl")


@pytest.mark.parametrize(("field", "index"), [("mat_texid", 0), ("geom_dataid", 2)])
def test_an_id_that_points_nowhere_is_named(field, index):
    sim = scene("egl")
    expected, array = pictures(sim), getattr(sim.model, field)
    kept, array[index] = array[index].copy(), FAR
    with pytest.raises(mjsim.MujocoException, match=field):
        pictures(sim)
    array[index] = kept
    assert_same(pictures(sim), expected)


def test_a_texture_beyond_the_devices_limit_is_refused():
    texture = '<asset><texture name="t" type="2d" builtin="flat" width="70000" height="1"/></asset>'
    with pytest.raises(mjsim.MujocoException, match="side of 70000"):
        world("", "egl", texture).render(8, 8)


@pytest.mark.parametrize("field", ["numslices", "numstacks"])
def test_detail_is_capped(field):
    frames = []
    for count in (512, 100_000):
        sim = world('<geom size="1"/>', "egl")
        setattr(sim.model.vis.quality, field, count)
        frames.append(sim.render(32, 32))
    assert frames[0].any() and np.array_equal(*frames)


@pytest.mark.slow
def test_all_detail_at_once_is_capped():
    sim = scene("egl")
    quality = sim.model.vis.quality
    quality.numslices = quality.numstacks = quality.numquads = 100_000
    sim.render_context.upload_hfield(0)
    assert pictures(sim)[0].std() > 10


def test_a_lens_is_refused_by_name(sim):
    plain = pictures(sim)
    sim.model.cam_distortion[0, 0] = 0.1
    with pytest.raises(
        ValueError, match=f"{sim.backend} back end .* distortion, which camera 'front'"
    ):
        pictures(sim)
    sim.lenses = {"front": mjsim.Lens(), "side": mjsim.Lens("fisheye")}
    assert_same(pictures(sim), plain)
    with pytest.raises(ValueError, match=r"fisheye .* 'side'"):
        sim.render_cameras(8, 8, ["front", "side"])


def test_one_simulations_lens_is_refused_too():
    with mjsim.MjSimBatch(scene().model, 3, backend="egl") as batch:
        batch.expand("cam_distortion")[2, 0, 0] = 0.1
        assert batch.render(8, 8, camera_id=0, ids=[0, 1]).any()
        with pytest.raises(ValueError, match='backend="cpu"'):
            batch.render(8, 8, camera_id=0)
