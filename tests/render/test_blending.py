"""Transparent geoms that cover a pixel more than once are blended in the order of their faces."""

import numpy as np
import pytest
from scenes.features import FEATURES, Feature, shapes
from scenes.fidelity import least_psnr
from support import quick_if

AMBER = 'rgba=".9 .5 .2 .8"'


def torus(shuffled=False):
    around, over = 2 * np.pi * np.mgrid[:32, :16] / np.array([32, 16])[:, None, None]
    radius = 0.6 + 0.25 * np.cos(over)
    points = np.stack([radius * np.cos(around), radius * np.sin(around), 0.25 * np.sin(over)], -1)
    a = np.arange(over.size).reshape(over.shape)
    b, c, d = np.roll(a, -1, 0), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 1)
    faces = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    if shuffled:
        faces = np.random.default_rng(0).permutation(faces)
    vertex, face = (" ".join(map(str, array.ravel())) for array in (points, faces))
    return Feature(
        f'<geom type="mesh" mesh="torus" pos="0 0 .5" euler="-10 10 0" {AMBER}/>',
        f'<asset><mesh name="torus" vertex="{vertex}" face="{face}"/></asset>',
    )


SCENES = {
    "torus": torus(),
    "shuffled_torus": torus(shuffled=True),
    "both_sides_of_a_torus": torus()._replace(toggle=["CULL_FACE"]),
    "both_sides_of_primitives": Feature(shapes(AMBER), toggle=["CULL_FACE"]),
    "hills": Feature(
        f'<geom type="hfield" hfield="hills" pos="0 0 .1" {AMBER}/>',
        FEATURES["height_field"].settings.replace(".7 .3 .08", ".7 .6 .08"),
    ),
}


@pytest.mark.parametrize("name", quick_if("torus".__eq__, SCENES))
def test_the_order_of_blending_is_the_references(reference, name):
    assert least_psnr(SCENES[name], reference, 128) > 40
