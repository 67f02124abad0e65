"""Lights and materials at the ends of their ranges, and beyond them."""

import numpy as np
import pytest
from scenes.features import Feature, shapes
from scenes.fidelity import least_psnr


def under_a_vertical_light(shape, shadows, lean=0):
    return Feature(
        f'<geom type="{shape}" size=".4 .4 .4" pos="0 0 .4" euler="{np.degrees(-lean)} 0 25" '
        'material="dull"/>',
        '<asset><material name="dull" shininess="0" rgba=".2 .3 .4 1"/></asset>',
        lights=f'<light directional="true" pos="0 0 3" ambient=".3 .3 .3" castshadow="{shadows}"/>',
    )


@pytest.mark.parametrize("shadows", ["true", "false"])
@pytest.mark.parametrize("shape", ["box", "cylinder"])
def test_upright_sides_are_steady_under_a_vertical_light(simd, shape, shadows):
    """The light grazes them, and neither its highlight nor its ambient may come and go."""
    sim = under_a_vertical_light(shape, shadows).sim()
    sides = []
    for step in np.random.default_rng(0).normal(0, 1e-3, (20, 7)):
        sim.model.cam_pos[0] += step[:3]
        sim.model.cam_quat[0] += step[3:] / 10
        sides.append(sim.render(64, 64, camera_id=0)[30:36, 24:40])
    assert np.ptp(np.median(sides, axis=(1, 2)), axis=0).max() <= 2


@pytest.mark.parametrize("lean", [-5e-6, 5e-6, 5e-5])
def test_a_side_that_barely_leans_into_a_light_has_its_highlight(reference, lean):
    """OpenGL's highlight starts at full strength, so a whole side is right or wrong."""
    assert least_psnr(under_a_vertical_light("box", "false", lean), reference, 64) > 45


def test_a_faint_mirror_shows_highlights_at_full_strength(reference):
    """As robosuite's floor does. A reflectance dims only the colours of what is mirrored."""
    feature = Feature(
        "".join(
            f'<geom type="box" size=".03 .03 .3" pos="{x} 0 .3" euler="0 {9 * x} 20" '
            'material="bright"/>'
            for x in np.linspace(-0.8, 0.8, 7)
        ),
        '<asset><material name="faint" reflectance=".01" rgba=".2 .2 .2 1"/>'
        '<material name="bright" rgba=".3 .2 .1 1" specular="1" shininess=".01"/></asset>',
        floor='<geom type="plane" size="3 3 .2" material="faint"/>',
    )
    assert least_psnr(feature, reference, 84) > 45


@pytest.mark.parametrize(
    ("field", "edited", "clamped"),
    [
        ("mat_shininess", -0.01, 0),
        ("mat_shininess", 1.5, 1),
        ("light_exponent", -1, 0),
        ("light_attenuation", [1, -0.1, -0.01], [1, 0, 0]),
        ("light_attenuation", [-0.1, 0.3, 0], [0, 0.3, 0]),
        ("light_attenuation", [-0.1, 0, -0.1], [1, 0, 0]),
    ],
)
def test_values_out_of_range_are_clamped(field, edited, clamped):
    pictures = []
    for value in (edited, clamped):
        sim = Feature(shapes('material="photo"')).sim()
        getattr(sim.model, field)[:] = value
        pictures.append(sim.render(48, 48, camera_id=0))
    assert np.array_equal(*pictures)
