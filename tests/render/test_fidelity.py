import functools

import numpy as np
import pytest
import scenes
from scenes import fidelity
from scenes.fidelity import EFFECTS, SIZES, SUITE, VIEWS
from support import quick_if

import mjsim
from mjsim.gl._cpu.backend import simd_targets

QUICK = ("feature/", "dmc/cheetah", "gym/ant", "robot/fetch")
RECORDS = fidelity.records()


@pytest.fixture(scope="module")
def measure(reference):
    return functools.cache(lambda name: fidelity.measure(name, reference))


@pytest.mark.xdist_group("likeness")
@pytest.mark.parametrize("name", quick_if(lambda name: name.startswith(QUICK), [*SUITE, *VIEWS]))
def test_each_scene_keeps_its_likeness_to_the_reference(measure, record_property, name):
    """`benchmarks/fidelity.py --record` adds a new scene to the records, and raises the others."""
    for (target, size), likeness in measure(name).items():
        assert likeness.psnr > min(RECORDS[name][size] - 1, 50), (target, size)
        assert likeness.psnr >= 33, (target, size)
        assert likeness.geometry >= 0.995, (target, size)
        record_property("simd", target)


@pytest.mark.slow
@pytest.mark.xdist_group("likeness")
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("target", simd_targets())
def test_median_likeness(measure, target, size):
    assert np.median([measure(name)[target, size].psnr for name in SUITE]) >= 44


@pytest.mark.slow
@pytest.mark.parametrize("effect", EFFECTS)
def test_effects_are_right_on_the_pixels_that_they_change(reference, effect):
    names = [*scenes.PRIMITIVES, "feature/mirror", "feature/mirror_box", "feature/directional"]
    errors = {
        name: fidelity.effect(fidelity.subject(name), reference, EFFECTS[effect], 128, 1)
        for name in names
    }
    shown = {name: error for name, error in errors.items() if not np.isnan(error)}
    assert len(shown) >= 5
    assert max(shown.values()) < 0.15, shown


@pytest.mark.parametrize("effect", EFFECTS)
def test_an_effect_switches_off_as_in_the_reference(reference, effect):
    shown = fidelity.subject("feature/mirror")
    full = shown.sim.render(96, 96, camera_id=0)
    context = mjsim.MjRenderContextOffscreen(shown.sim, **{effect: False})
    setattr(shown.sim.render_context, effect, False)
    theirs = shown.theirs(reference, 96).rgb
    assert fidelity.psnr(context.render(96, 96, camera_id=0), theirs) > 42
    assert fidelity.psnr(full, theirs) < 36


@pytest.mark.parametrize("camera", [-1, 0, 1])
def test_our_own_scene_from_each_camera(reference, tabletop, camera):
    theirs = reference.render(tabletop, 133, 75, camera).rgb
    assert fidelity.psnr(tabletop.render(133, 75, camera_id=camera), theirs) > 38


def test_contact_sheet_shows_reference_ours_and_difference():
    theirs, ours = np.full((2, 8, 8, 3), [[[[100]]], [[[110]]]], np.uint8)
    sheet = np.asarray(fidelity.contact_sheet({"scene": (theirs, ours)}, columns=1, side=8))
    assert sheet[20, 8:32:8, 0].tolist() == [100, 110, 40]
