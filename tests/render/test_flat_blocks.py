"""Faces and the sky are shaded a block of pixels at a time, which must smear no detail."""

import io

import numpy as np
from PIL import Image
from support import OVERHEAD, world


def textured(texels, kind, things, camera):
    file = io.BytesIO()
    Image.fromarray(texels.astype(np.uint8)).convert("RGB").save(file, "PNG")
    assets = f"""<asset>
      <texture name="t" type="{kind}" file="t.png" colorspace="linear"/>
      <material name="t" texture="t" texrepeat="10 10" emission=".6"/>
    </asset>"""
    return world(things, assets, camera, {"t.png": file.getvalue()})


def worst_error(reference, sim, width, height):
    ours = sim.render(width, height, camera_id=0)
    return np.abs(ours.astype(int) - reference.render(sim, width, height, 0).rgb).max()


def test_a_line_does_not_bleed_across_the_seam_of_a_cube(simd, reference):
    texels = np.full((100, 100), 200)
    texels[:, -2] = 0
    camera = '<camera xyaxes="1 1 0 .4 -.4 1" fovy="90"/>'
    assert worst_error(reference, textured(texels, "skybox", "", camera), 160, 120) <= 4


def test_a_receding_floor_keeps_its_finer_mipmaps(simd, reference):
    texels = np.kron([[20, 220], [220, 20]], np.ones((32, 50)))
    camera = '<camera pos="-3.6 .3 1.9" xyaxes="-.1 -1 0 .45 -.05 .89" fovy="52"/>'
    sim = textured(texels, "2d", '<geom type="plane" size="5 5 .5" material="t"/>', camera)
    assert worst_error(reference, sim, 32, 32) <= 4


def test_a_texture_that_repeats_past_the_range_of_integers_is_its_mean(simd):
    texels = np.kron([[20, 220], [220, 20]], np.ones((4, 4)))
    sim = textured(texels, "2d", '<geom type="plane" size="0 0 1" material="t"/>', OVERHEAD)
    pictures = []
    for repeat in (1e4, 1e11, 1e20):
        sim.model.mat_texrepeat[:] = repeat
        pictures.append(sim.render(64, 64, camera_id=0).astype(int))
    assert np.ptp(pictures, axis=0).max() <= 2


def test_a_dim_pool_of_light_keeps_its_edge(simd, reference):
    things = """<geom type="plane" size="8 8 .1"/>
      <light pos="0 0 3" cutoff="20" exponent="0" diffuse=".1 .1 .1" specular="0 0 0"/>"""
    sim = world(things, camera='<camera pos="0 0 5" fovy="70"/>')
    assert worst_error(reference, sim, 84, 84) <= 4
