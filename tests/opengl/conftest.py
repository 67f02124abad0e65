import functools

import pytest
import virtual_display
from opengl_support import PLATFORMS, scene
from support import quick_if

import mjsim


@pytest.fixture(autouse=True)
def _display(monkeypatch):
    virtual_display.use(monkeypatch)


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
