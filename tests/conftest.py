import contextlib
import re
import signal

import installs
import pytest
from hypothesis import HealthCheck, settings
from scenes.reference import Reference
from support import TABLETOP

import mjsim
from mjsim.gl._cpu.backend import simd_targets

# A shell starts a background job with Ctrl-C ignored, and tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_ignore_collect(collection_path, config):
    """The quick tier does not import a file that is slow throughout: it may need PyTorch or Ray."""
    if config.option.markexpr == "not slow" and collection_path.match("test_*.py"):
        mark = re.search(r"^pytestmark = .*mark\.slow", collection_path.read_text(), re.MULTILINE)
        return True if mark else None


@pytest.fixture(scope="session")
def wheel():
    return installs.wheel()


@pytest.fixture(scope="session")
def reference():
    with contextlib.closing(Reference()) as renderer:
        yield renderer


@pytest.fixture(params=simd_targets())
def simd(request, monkeypatch):
    """Runs a test on each set of kernels that this processor has."""
    monkeypatch.setenv("MJSIM_SIMD", request.param)
    return request.param


@pytest.fixture
def tabletop():
    return mjsim.MjSim(mjsim.load_model_from_path(TABLETOP), nsubsteps=4)
