import functools
import os

import pytest
import virtual_display
from opengl_support import PLATFORMS, scene
from support import quick_if

import mjsim


@pytest.fixture(autouse=True)
def _display(monkeypatch):
    virtual_display.use(monkeypatch)


def pytest_configure(config):
    config.addinivalue_line("markers", "provokes_opengl: makes a call that the driver rejects")


@pytest.fixture(autouse=True)
def _no_opengl_error(request):
    """With MESA_DEBUG set, the driver prints each call that it rejects, MuJoCo's too."""
    if "MESA_DEBUG" not in os.environ or request.node.get_closest_marker("provokes_opengl"):
        yield
        return
    capture = request.getfixturevalue("capfd" if "capsys" not in request.fixturenames else "capsys")
    yield
    assert "Mesa: User error" not in capture.readouterr().err


@functools.cache
def _why_no_gpu():
    try:
        mjsim.MjRenderContextOffscreen(scene(), backend="gpu").close()
    except RuntimeError as error:
        return str(error)
    return None


@pytest.fixture
def gpu():
    if reason := _why_no_gpu():
        pytest.skip(reason)


@pytest.fixture(params=quick_if(lambda name: name in ("egl", "gpu"), [*PLATFORMS, "gpu"]))
def platform(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def sim(platform):
    with scene(platform) as sim:
        yield sim
