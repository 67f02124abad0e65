"""The other tests of this folder on a second driver, where every OpenGL error fails its test.

Zink translates OpenGL to Vulkan, here Mesa's lavapipe. OSMesa cannot use it.
"""

import json
import sysconfig
from pathlib import Path

import pytest
from opengl_support import run
from support import python

pytestmark = pytest.mark.slow

# Zink's memory may take a single step of tens of megabytes.
CHOSEN = "not osmesa and not flat_over_resets"


@pytest.fixture(scope="module")
def lavapipe(tmp_path_factory):
    """Returns the manifest of a copy of lavapipe that offers one extension less.

    With that extension, Zink 22 draws display lists through a cache that frees what it returns
    (`zink_vertex_state_mask`). About one context in a hundred then loses a shape from a frame.
    """
    extension = b"VK_EXT_vertex_input_dynamic_state"
    installed = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"), "libvulkan_lvp.so")
    assert installed.exists(), "lavapipe is missing. Install scripts/system-packages.txt."
    copy = tmp_path_factory.mktemp("lavapipe") / installed.name
    copy.write_bytes(installed.read_bytes().replace(extension, extension.upper()))
    manifest = copy.with_suffix(".json")
    driver = {"api_version": "1.1.0", "library_path": str(copy)}
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    return manifest


@pytest.fixture
def zink(lavapipe, tmp_path):
    return {
        "MESA_LOADER_DRIVER_OVERRIDE": "zink",
        "LIBGL_ALWAYS_SOFTWARE": "1",
        "MESA_DEBUG": "1",
        "PYTHONWARNINGS": "ignore:Zink in Mesa 22",
        "VK_ICD_FILENAMES": str(lavapipe),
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
    """Freed memory is overwritten here, so that a driver which reads it fails in every run."""
    code = "s = scene('egl'); print(len({s.render(64, 64).tobytes() for _ in range(20)}))"
    assert run(code, **zink, MALLOC_PERTURB_=165) == "1"


def test_the_faulty_releases_get_a_warning(zink):
    code = "from opengl_support import *; print(scene('egl').render_context.info['version'])"
    done = python("-c", code, **zink | {"PYTHONWARNINGS": None})
    assert ("RuntimeWarning: Zink in Mesa 22" in done.stderr) == ("Mesa 22." in done.stdout)
