"""Steps into the import of other packages' modules. It needs only the standard library."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable

# Takes a module and a function that runs its code, which it may call or leave out.
Hook = Callable[[ModuleType, Callable[[], None]], None]

# The modules that hold MuJoCo's GLContext classes. Importing one may load a driver.
PLATFORMS = ("mujoco.egl", "mujoco.glfw", "mujoco.osmesa")


class _Loader:
    def __init__(self, loader: Any, hook: Hook) -> None:
        self._loader, self._hook = loader, hook

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._hook(module, lambda: self._loader.exec_module(module))


class Interceptor:
    """While installed, has hooks load the modules that they are listed under."""

    def __init__(self, hooks: dict[str, Hook]) -> None:
        self._hooks = hooks

    def install(self) -> None:
        sys.meta_path.insert(0, self)

    def remove(self) -> None:
        # Another thread may be going through the old list.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._hooks or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if spec.loader is not None:
                    spec.loader = _Loader(spec.loader, self._hooks[name])  # type: ignore[assignment]
                return spec
        return None


@contextlib.contextmanager
def opengl_disabled() -> Iterator[None]:
    """Keeps what is imported meanwhile from loading the platform that MUJOCO_GL names."""
    before = os.environ.get("MUJOCO_GL")
    os.environ["MUJOCO_GL"] = "disable"
    try:
        yield
    finally:
        if before is None:
            del os.environ["MUJOCO_GL"]
        else:
            os.environ["MUJOCO_GL"] = before


def import_mujoco() -> None:
    """Imports mujoco, even if the platform that MUJOCO_GL names is missing.

    Its `GLContext` then raises when it is made.
    """
    broken = []

    def tolerate(module: Any, execute: Callable[[], None]) -> None:
        try:
            execute()
        except Exception as error:  # PyOpenGL reports a missing library in several ways
            message = (
                f"{module.__name__} does not load ({error!r}). Install its OpenGL library, change "
                "MUJOCO_GL, or call mjsim.accelerate()."
            )

            class GLContext:
                def __init__(self, *arguments: object, **keywords: object) -> None:
                    raise ImportError(message)

            module.GLContext = GLContext
            broken.append(module.__name__)

    interceptor = Interceptor(dict.fromkeys(PLATFORMS, tolerate))
    interceptor.install()
    try:
        import mujoco
    finally:
        interceptor.remove()
    for name in broken:  # so that importing it by name still fails
        del sys.modules[name]
        delattr(mujoco, name[len("mujoco.") :])
