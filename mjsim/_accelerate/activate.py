"""Switches acceleration on, in this process and in those that it starts."""

import os
import sys
import threading
from pathlib import Path

from mjsim._accelerate import frontends, routing, surfaces
from mjsim._imports import Hook, Interceptor

_STARTUP = str(Path(__file__).parent / "startup")
_lock = threading.RLock()
_active = False


def inherited_variables() -> dict[str, str]:
    """Returns the variables under which a new interpreter accelerates itself."""
    path = os.environ.get("PYTHONPATH")
    others = [entry for entry in path.split(os.pathsep) if entry != _STARTUP] if path else []
    return {"PYTHONPATH": os.pathsep.join([_STARTUP, *others]), "MJSIM_ACCELERATE": sys.prefix}


def accelerate() -> None:
    """From now on, mjsim's CPU renderer draws this program's offscreen frames.

    That covers `mujoco.Renderer`, dm_control, Gymnasium, robosuite and direct calls of `mjr_*`,
    whether they are imported before or after, and the Python processes that this one starts.
    Windows keep OpenGL. Calling it again does no harm.
    """
    global _active
    with _lock:
        os.environ.update(inherited_variables())
        if _active:
            return
        _active = True
        routing.install()
        hooks: dict[str, Hook] = {"glfw": surfaces.watch_glfw}
        for frontend in frontends.ALL:
            hooks |= frontend.HOOKS
        Interceptor(hooks).install()
        for name, hook in hooks.items():
            if sys.modules.get(name) is not None:
                hook(sys.modules[name], lambda: None)
