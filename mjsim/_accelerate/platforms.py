"""Takes the place of the modules and classes that open an offscreen OpenGL context."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import os
from collections.abc import Callable, Iterator
from typing import Any

from mjsim._accelerate.surfaces import StandIn, current
from mjsim._imports import Hook

_DISABLED = ("disable", "disabled", "off", "false", "0")


class GLContext:
    """Takes the place of an OSMesa context, or of a hidden GLFW window's."""

    _has_buffer = True

    def __init__(self, max_width: int = 640, max_height: int = 480, device_id: int = -1) -> None:
        self._stand_in = StandIn((max_width, max_height) if self._has_buffer else None)

    def make_current(self) -> None:
        self._stand_in.make_current()

    @contextlib.contextmanager
    def as_current(self) -> Iterator[None]:
        before = current.stand_in
        self.make_current()
        try:
            yield
        finally:
            current.stand_in = before

    def free(self) -> None:
        if current is not None and current.stand_in is self._stand_in:  # None as Python exits
            current.stand_in = None


class EGLContext(GLContext):
    """Takes the place of an EGL context, which has no buffer of its own."""

    _has_buffer = False


def chosen() -> str | None:
    """Returns the platform that MUJOCO_GL names: "egl", "osmesa", "glfw", or None if it is off."""
    name = os.environ.get("MUJOCO_GL", "").lower().strip()
    return name if name in ("egl", "osmesa") else None if name in _DISABLED else "glfw"


def context_class(platform: str | None) -> type[GLContext]:
    return EGLContext if platform == "egl" else GLContext


def import_chosen() -> None:
    """Does what the import of MuJoCo would have done for the platform, but loads no driver."""
    if platform := chosen():
        importlib.import_module(f"mujoco.{platform}")


def _run_on_demand(module: Any, execute: Callable[[], None], name: str) -> None:
    """Runs the module's code, which may load a driver, once another of its names is wanted."""
    stand_in = getattr(module, name)

    def __getattr__(wanted: str) -> Any:
        # Tools ask every module for names of their own, which must not load anything.
        defined = module.__loader__.get_code(module.__name__).co_names
        if wanted == "__all__" or (wanted in defined and not wanted.startswith("__")):
            del module.__getattr__
            try:
                execute()
            except Exception as error:  # PyOpenGL reports a missing library in several ways
                module.__getattr__ = __getattr__
                if wanted not in vars(module):
                    raise AttributeError(
                        f"{module.__name__}.{wanted} needs real OpenGL, which does not load "
                        f"({error!r}). Install its library."
                    ) from error
            finally:
                setattr(module, name, stand_in)
        if wanted not in vars(module):
            raise AttributeError(f"module {module.__name__!r} has no attribute {wanted!r}")
        return vars(module)[wanted]

    module.__getattr__ = __getattr__


def stand_in(platform: str, name: str = "GLContext") -> Hook:
    """Returns a hook for a module whose class `name` opens OpenGL on this platform."""
    kind = context_class(platform)

    def hook(module: Any, execute: Callable[[], None]) -> None:
        real = vars(module).get(name)
        setattr(module, name, kind)
        if real is None:
            _run_on_demand(module, execute, name)
            if platform != "glfw" and not os.environ.get("PYOPENGL_PLATFORM"):
                os.environ["PYOPENGL_PLATFORM"] = platform  # which others, such as pyrender, read
        elif real is not kind:  # the program may have imported it by name
            real.__new__ = staticmethod(
                lambda cls, *a, **k: kind(*a, **k) if cls is real else object.__new__(cls)
            )

    return hook


def import_on_demand(package: Any) -> None:
    """Lets a package show the submodules that it would have imported for its platform."""

    def __getattr__(name: str) -> Any:
        if not name.isidentifier() or not importlib.util.find_spec(f"{package.__name__}.{name}"):
            raise AttributeError(f"module {package.__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{package.__name__}.{name}")

    package.__getattr__ = __getattr__
