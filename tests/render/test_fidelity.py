import numpy as np
import pytest
import scenes
from scenes import fidelity
from scenes.fidelity import EFFECTS, SUITE
from support import quick_if

import mjsim
from mjsim.gl._cpu.backend import simd_targets

SIZES = (84, 224)
QUICK = ("feature/", "dmc/cheetah", "gym/ant")


@pytest.fixture(scope="module")
def measure(reference):
    """Gives a scene's likeness for each set of kernels and size."""
    results = {}

    def measured(name):
        if name in results:
            return results[name]
        shown = fidelity.subject(name)
        contexts = {}
        for target in simd_targets():
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("MJSIM_SIMD", target)
                contexts[target] = mjsim.MjRenderContextOffscreen(shown.sim)
            assert contexts[target].info["simd"] == target
        pairs = {(target, size): [] for target in contexts for size in SIZES}
        for _ in fidelity.poses(shown, 2):
            for size in SIZES:
                theirs = shown.theirs(reference, size)
                for target, context in contexts.items():
                    pairs[target, size].append((shown.ours(context, size), theirs))
        results[name] = {key: fidelity.likeness(shown.sim.model, pairs[key]) for key in pairs}
        return results[name]

    return measured


@pytest.mark.xdist_group("likeness")
@pytest.mark.parametrize("name", quick_if(lambda name: name.startswith(QUICK), SUITE))
def test_each_scene_looks_like_the_reference(measure, name):
    for case, likeness in measure(name).items():
        assert likeness.psnr >= 33, case
        assert likeness.geometry >= 0.995, case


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
