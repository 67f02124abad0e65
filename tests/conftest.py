import collections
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


def pytest_terminal_summary(terminalreporter):
    """Says which of the renderer's instruction sets ran, since that depends on the machine."""
    counts = collections.Counter(
        value
        for report in terminalreporter.stats.get("passed", [])
        for name, value in dict.fromkeys(map(tuple, report.user_properties))
        if name == "simd"
    )
    if counts:
        ran = ", ".join(f"{target} ({count} passed)" for target, count in counts.items())
        terminalreporter.write_line(f"Instruction sets tested: {ran}")


@pytest.fixture(scope="session")
def wheel():
    return installs.wheel()


@pytest.fixture(scope="session")
def reference():
    with contextlib.closing(Reference()) as renderer:
        yield renderer


@pytest.fixture(params=simd_targets())
def simd(request, monkeypatch, record_property):
    """Runs a test on each set of kernels that this processor has."""
    monkeypatch.setenv("MJSIM_SIMD", request.param)
    record_property("simd", request.param)
    return request.param


@pytest.fixture
def tabletop():
    return mjsim.MjSim(mjsim.load_model_from_path(TABLETOP), nsubsteps=4)
