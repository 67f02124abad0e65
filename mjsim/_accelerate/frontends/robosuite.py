"""robosuite's `MjRenderContext`."""

from collections.abc import Callable
from typing import Any

from mjsim._accelerate.surfaces import GLContext, stand_in

NAME = "robosuite"
CALLERS = ("robosuite.",)


def model_of(context: Any) -> Any:
    return context.model._model


def _patch_bindings(module: Any, execute: Callable[[], None]) -> None:
    execute()
    # 1.4 chooses a class as it is imported. 1.5 does so for each context, and none if disabled.
    module.GLContext, module._MUJOCO_GL = GLContext, "egl"


HOOKS = {
    "robosuite.renderers.context.egl_context": stand_in("EGLGLContext"),
    "robosuite.renderers.context.glfw_context": stand_in("GLFWGLContext"),
    "robosuite.renderers.context.osmesa_context": stand_in("OSMesaGLContext"),
    "robosuite.utils.binding_utils": _patch_bindings,
}
