"""The other tests of this folder on a second driver, where every OpenGL error fails its test.

Zink translates OpenGL to Vulkan, here Mesa's lavapipe. OSMesa cannot use it.
"""

from pathlib import Path

import pytest
from opengl_support import run
from support import python

pytestmark = pytest.mark.slow

# Zink's memory may take a single step of tens of megabytes.
CHOSEN = "not osmesa and not flat_over_resets"


@pytest.fixture
def zink(tmp_path):
    lavapipe = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    assert lavapipe, "lavapipe is missing. Install scripts/system-packages.txt."
    return {
        "MESA_LOADER_DRIVER_OVERRIDE": "zink",
        "LIBGL_ALWAYS_SOFTWARE": "1",
        "MESA_DEBUG": "1",
        "ZINK_DEBUG": None,
        "VK_ICD_FILENAMES": str(lavapipe[0]),
        "XDG_RUNTIME_DIR": str(tmp_path),
    }


def test_the_driver_is_zink_and_prints_its_errors(zink):
    for name in ("egl", "glfw"):
        assert run(f"print(scene({name!r}).render_context.info['device'])", **zink)[:4] == "zink"
    code = "from opengl_support import *; s = scene('egl'); s.model.mat_shininess[:] = 5; digest(s)"
    assert "Mesa: User error" in python("-c", code, **zink).stderr


@pytest.mark.parametrize(
    "topic", ["pictures", "batches", "errors", "likeness", "lifetime", "viewer"]
)
def test_on_zink(zink, tmp_path, topic):
    file = Path(__file__).with_name(f"test_opengl_{topic}.py")
    command = "-m", "pytest", "-q", file, "-m", "not slow", "-k", CHOSEN, "--tb=short"
    command += f"--basetemp={tmp_path / 'inner'}", "-o", f"cache_dir={tmp_path / 'cache'}"
    python(*command, **zink)


def test_early_frames_are_alike(zink):
    """With its commands reordered, the second loses a shadow in half of all processes."""
    code = "s = scene('egl'); print(len({s.render(64, 64).tobytes() for _ in range(4)}))"
    assert [run(code, **zink) for _ in range(10)] == ["1"] * 10
