"""`mujoco.Renderer`, and the official `GLContext` classes."""

from collections.abc import Callable
from typing import Any

from mjsim._accelerate.surfaces import GLContext, stand_in
from mjsim._imports import PLATFORMS

NAME = "mujoco.Renderer"
CALLERS = ("mujoco.renderer", "mujoco.rendering.")

# These hold the class that MUJOCO_GL chose, or none.
_CHOICES = (
    "mujoco",
    "mujoco.gl_context",
    "mujoco.rendering.classic.gl_context",
    "mujoco.rendering.classic.renderer",
)


def model_of(renderer: Any) -> Any:
    return renderer._model


def _choose_stand_in(module: Any, execute: Callable[[], None]) -> None:
    execute()
    module.GLContext = GLContext


HOOKS = {
    **dict.fromkeys(PLATFORMS, stand_in("GLContext")),
    **dict.fromkeys(_CHOICES, _choose_stand_in),
}
