"""The one wheel beside the releases that others pin. scripts/sweep tries every release."""

import mujoco_releases
import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "release", ["2.3.7", "3.1.6", "3.3.0", "3.3.7", "3.8.1", "3.11.0", "4.0.1", "4.2.0"]
)
def test_the_wheel_works_beside(release, wheel):
    mujoco_releases.check(release, wheel)
