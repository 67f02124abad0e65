"""robosuite as a front end: its `MjRenderContext`, and the hook that speeds up its steps."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from mjsim._accelerate import forks, platforms, report, settings
from mjsim._accelerate.platforms import stand_in

NAME = "robosuite"
CALLERS = ("robosuite.",)


def model_of(context: Any) -> Any:
    return context.model._model


def _patch_bindings(module: Any, execute: Callable[[], None]) -> None:
    execute()
    # 1.4 chooses a class as it is imported. 1.5 does so for each context, and none if disabled.
    is_known = hasattr(module, "_MUJOCO_GL")
    module._MUJOCO_GL = platforms.chosen() or "glfw"
    module.GLContext = platforms.context_class(module._MUJOCO_GL)
    report.note_patch(NAME, "MjRenderContext opens no OpenGL context", is_known)
    report.time_methods(NAME, getattr(module, "MjSim", None), "render")
    report.time_methods(NAME, getattr(module, "MjRenderContext", None), "render", "read_pixels")
    forks.replace_if_held(module, "_MjSim_render_lock", threading.Lock)


def _patch_steps(module: Any, execute: Callable[[], None]) -> None:
    execute()
    if not settings.current.frames_only:
        from mjsim._accelerate.robosuite import patches  # which only robosuite's users load

        patches.install()


HOOKS = {
    "robosuite.environments.robot_env": _patch_steps,  # which imports all that is patched
    "robosuite.renderers.context.egl_context": stand_in("egl", "EGLGLContext"),
    "robosuite.renderers.context.glfw_context": stand_in("glfw", "GLFWGLContext"),
    "robosuite.renderers.context.osmesa_context": stand_in("osmesa", "OSMesaGLContext"),
    "robosuite.utils.binding_utils": _patch_bindings,
}
