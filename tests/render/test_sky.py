"""The sky is a prism with as many sides as a cylinder has slices."""

import pytest
from scenes.features import FEATURES
from scenes.fidelity import least_psnr


@pytest.mark.parametrize(("slices", "toggled", "least"), [(8, [], 44), (5, ["FOG"], 40)])
def test_the_horizon_and_the_fog_follow_its_sides(reference, slices, toggled, least):
    scene = FEATURES["haze"]._replace(
        settings=f'<visual><quality numslices="{slices}"/><map zfar="3" fogstart="1" fogend="2.5"/>'
        "</visual>",
        camera='pos="0 -2.5 1" xyaxes="1 0 0 0 .15 1" fovy="90"',
        toggle=["HAZE", "SHADOW", *toggled],
    )
    assert least_psnr(scene, reference, 96) > least
