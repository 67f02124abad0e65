"""An edited size, address or id gives an error that names its field."""

import numpy as np
import pytest
from scenes.features import FEATURES

import mjsim

FAR = 10**8
MESH_RANGES = ("face", "vert", "normal", "texcoord")


@pytest.mark.parametrize(
    ("scene", "field", "value"),
    [
        *(("texture_2d", f"tex_{name}", FAR) for name in ("width", "height", "adr", "nchannel")),
        *(("texture_2d", f"tex_{name}", -3) for name in ("width", "height", "adr")),
        ("texture_2d", "mat_texid", FAR),
        *(("meshes", f"mesh_{name}adr", FAR) for name in MESH_RANGES),
        *(("meshes", f"mesh_{name}num", size) for name in MESH_RANGES for size in (FAR, -1)),
        *(("meshes", f"mesh_face{name}", FAR) for name in ("", "normal", "texcoord")),
        ("convex_hull", "mesh_graphadr", FAR),
        ("convex_hull", "mesh_graph", FAR),
        ("convex_hull", "mesh_graph", -1),
        *(("height_field", f"hfield_{name}", FAR) for name in ("nrow", "ncol", "adr")),
        ("height_field", "geom_dataid", FAR),
        ("skin", "skin_texcoordadr", FAR),
    ],
)
def test_an_array_that_points_nowhere_is_named(scene, field, value):
    sim = FEATURES[scene].sim()
    array = getattr(sim.model, field)
    kept = array.copy()
    array[:] = value
    with pytest.raises(mjsim.MujocoException, match=field):
        sim.render(16, 16)
    array[:] = kept
    assert np.array_equal(sim.render(16, 16), FEATURES[scene].sim().render(16, 16))


def test_an_uploaded_texture_that_outgrew_its_bytes_is_refused(tabletop):
    tabletop.render(16, 16)
    tabletop.model.tex_width[1] = tabletop.model.tex_height[1] = 512
    with pytest.raises(mjsim.MujocoException, match="tex_width"):
        tabletop.render_context.upload_texture(1)
        tabletop.render(16, 16)
