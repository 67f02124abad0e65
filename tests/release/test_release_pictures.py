"""mjsim's pictures beside those of other releases' `mujoco.Renderer`: installed, and by `look`."""

import itertools

import numpy as np
import pytest
from scenes import releases
from scenes.reference import psnr

from mjsim._core import looks

pytestmark = pytest.mark.slow

BOUNDARIES = [
    pair
    for pair in itertools.pairwise(looks.RELEASES)
    if looks.switches(pair[0]) != looks.switches(pair[1])
]


@pytest.fixture(scope="module")
def exported():
    return {name: releases.export(name) for name in releases.SUITE}


@pytest.mark.parametrize("release", releases.PINNED)
def test_every_scene_looks_like_the_release(exported, release):
    theirs = releases.draw(release, "mujoco", exported)
    assert len(theirs) >= 65
    measured = releases.measure(release, exported, theirs)
    for scores, median in ((measured.installed, 44), (measured.asked, 40)):
        assert {name: score for name, score in scores.items() if score.psnr < 33} == {}
        assert np.median([score.psnr for score in scores.values()]) >= median
    assert {name: s for name, s in measured.installed.items() if s.geometry < 0.995} == {}


@pytest.mark.parametrize(("last", "first"), BOUNDARIES)
def test_each_switch_turns_at_its_release(last, first):
    exported = {name: releases.export(name, size=128, frames=1) for name in releases.TELLING}
    gains = []
    for release, other in ((last, first), (first, last)):
        theirs = releases.draw(release, "mujoco", exported)
        measured = releases.measure(release, exported, theirs)
        assert min(score.psnr for part in measured for score in part.values()) >= 33
        for name, result in theirs.items():
            (wrong,) = releases.with_look(exported[name], result, other)
            gains.append(
                measured.asked[name].psnr - psnr(wrong.rgb, releases.pictures(result)[0].rgb)
            )
    assert min(gains) > -1
    assert max(gains) > 2
