"""What changes between frames shows in the next one."""

import copy

import mujoco
import numpy as np
import pytest
from scenes.features import FEATURES
from support import everything, same, wander, world

import mjsim


def fresh_frame(sim):
    return everything(mjsim.MjSim(copy.copy(sim.model)))


@pytest.mark.parametrize(
    ("scene", "field", "factor"),
    [
        *(("primitives", name, 0.7) for name in ("geom_rgba", "geom_size", "geom_pos")),
        *(("primitives", f"light_{name}", 0.5) for name in ("diffuse", "specular", "cutoff")),
        *(("primitives", f"light_{name}", 0) for name in ("active", "castshadow", "exponent")),
        *(("primitives", name, 0.8) for name in ("light_pos", "cam_pos", "cam_fovy")),
        *(("material", f"mat_{name}", 0.5) for name in ("rgba", "emission", "shininess")),
        ("texture_repeat", "mat_texrepeat", 2),
        ("texture_repeat", "mat_texuniform", 0),
        ("texture_2d", "geom_matid", 0),
        ("mirror", "mat_reflectance", 0.3),
        ("sites", "site_size", 0.5),
        ("skin", "body_pos", 0.9),
        ("skin", "skin_inflate", 8),
        ("tendon", "tendon_width", 3),
        ("height_field", "hfield_size", 0.7),
        ("intrinsics", "cam_intrinsic", 0.8),
    ],
)
def test_an_edited_array_shows_at_once(scene, field, factor):
    sim = FEATURES[scene].sim()
    before = everything(sim)
    array = getattr(sim.model, field)
    array[:] = array * factor
    if field.endswith("_pos"):
        sim.model.geom_sameframe[:] = 0
    after = everything(sim)
    assert not same(before, after)
    assert same(after, fresh_frame(sim))


def test_edited_visual_settings_show_at_once():
    sim = FEATURES["haze"].sim()
    visual = sim.model.vis
    for part, name, value in [
        (visual.quality, "offsamples", 0),
        (visual.quality, "numslices", 5),
        (visual.quality, "shadowsize", 64),
        (visual.headlight, "ambient", (0.5, 0.1, 0.1)),
        (visual.map, "haze", 0.9),
        (sim.model.stat, "extent", 0.3),
    ]:
        before = everything(sim)
        setattr(part, name, value)
        assert not same(everything(sim), before), name
        assert same(everything(sim), fresh_frame(sim)), name


@pytest.mark.parametrize(
    ("scene", "field", "kind", "name"),
    [
        ("texture_2d", "tex_data", "texture", "photo"),
        ("primitives", "tex_data", "texture", "sky"),
        ("meshes", "mesh_vert", "mesh", "lump"),
        ("height_field", "hfield_data", "hfield", "hills"),
    ],
)
def test_an_upload_refreshes_an_asset_of_that_sim_alone(scene, field, kind, name):
    sim, twin = FEATURES[scene].sim(), FEATURES[scene].sim()
    before = everything(sim)
    assert same(everything(twin), before)
    index = getattr(sim.model, kind)(name).id
    starts = getattr(
        sim.model, {"tex_data": "tex_adr", "mesh_vert": "mesh_vertadr"}.get(field, "hfield_adr")
    )
    end = starts[index + 1] if index + 1 < len(starts) else None
    array = getattr(sim.model, field)[starts[index] : end]
    array[:] = array * 0.5
    getattr(sim.render_context, f"upload_{kind}")(name)
    assert not same(everything(sim), before)
    assert same(everything(sim), fresh_frame(sim))
    assert same(everything(twin), before)


def test_an_unknown_asset_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"lump.*plain"):
        FEATURES["meshes"].sim().render_context.upload_mesh("lamp")


def test_a_mesh_whose_faces_point_nowhere_is_refused():
    sim = FEATURES["meshes"].sim()
    sim.model.mesh_face[3, 1] = 10**8
    with pytest.raises(mjsim.MujocoException, match=r"(?i)mesh"):
        sim.render(32, 32)


def test_a_picture_shows_the_current_state_without_forward(tabletop):
    for change in (lambda: wander(tabletop, 20), lambda: np.copyto(tabletop.data.qpos[:2], 0.5)):
        before = everything(tabletop)
        change()
        lazy = everything(tabletop)
        tabletop.forward()
        assert same(lazy, everything(tabletop))
        assert not same(lazy, before)


def test_a_mocap_body_shows_where_it_was_put():
    sim = world('<body mocap="true"><geom size=".2"/></body>')
    sim.data.mocap_pos[0] = 0, 0, 0.5
    assert everything(sim, 33, 33)[1][16, 16] == pytest.approx(1.3, abs=0.003)


def test_a_rangefinder_ray_ends_at_the_surface_without_forward():
    model = mjsim.load_model_from_xml("""
    <mujoco><worldbody>
      <camera pos="0 -2 .5" xyaxes="1 0 0 0 0 1"/><geom type="box" size=".5 .5 .01"/>
      <body mocap="true" pos="0 0 .2"><site name="eye" zaxis="0 0 -1"/></body>
    </worldbody><sensor><rangefinder site="eye"/></sensor></mujoco>""")
    sim, batch = mjsim.MjSim(model), mjsim.MjSimBatch(model, 1)
    sim.data.mocap_pos[0, 2] = batch.mocap_pos[0, 0, 2] = 1
    lazy = sim.render(64, 64, camera_id=0)
    assert (lazy[40, 32, :2] > 200).all()  # the yellow ray, well past its old length
    assert sim.data.sensordata[0] == pytest.approx(0.19)
    assert np.array_equal(batch.render(64, 64, camera_id=0)[0], lazy)
    sim.forward()
    assert np.array_equal(sim.render(64, 64, camera_id=0), lazy)


@pytest.mark.parametrize("name", ["decorations", "flex", "tendon"])
def test_rendering_leaves_the_data_alone(name):
    sim = FEATURES[name].sim()
    wander(sim, 30)
    before = sim.data.__getstate__()
    everything(sim)
    assert sim.data.__getstate__() == before


def test_the_free_camera_can_be_moved(tabletop):
    context = tabletop.render_context
    before = tabletop.render(48, 48)
    context.cam.azimuth += 40
    assert not np.array_equal(tabletop.render(48, 48), before)
    context.cam.type, context.cam.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 1
    assert np.array_equal(tabletop.render(48, 48), tabletop.render(48, 48, camera_id=1))
