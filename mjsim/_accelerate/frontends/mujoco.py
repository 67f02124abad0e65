"""`mujoco.Renderer`, and the official `GLContext` classes."""

import functools
from collections.abc import Callable
from typing import Any

from mjsim._accelerate.context import CONTEXTS
from mjsim._accelerate.surfaces import GLContext, stand_in
from mjsim._core.release import NEWEST_TESTED, VERSION
from mjsim._imports import PLATFORMS
from mjsim.gl._cpu.backend import COLOR, IDENTITY

NAME = "mujoco.Renderer"
CALLERS = ("mujoco.renderer", "mujoco.rendering.")

# These hold the class that MUJOCO_GL chose, or none.
_CHOICES = (
    "mujoco.gl_context",
    "mujoco.rendering.classic.gl_context",
    "mujoco.rendering.classic.renderer",
)


def model_of(renderer: Any) -> Any:
    return renderer._model


def _choose_stand_in(module: Any, execute: Callable[[], None]) -> None:
    execute()
    module.GLContext = GLContext


def _draw_directly(render: Any) -> Any:
    """Spares `Renderer.render` from turning pictures over and decoding ids from colours."""

    @functools.wraps(render)
    def patched(self: Any, *, out: Any = None) -> Any:
        con = self._mjr_context
        context = con and CONTEXTS.get(con)
        # Releases differ in how they convert depth, and in what `out` may be.
        if not context or self._depth_rendering or out is not None:
            return render(self, out=out)
        if self._gl_context:
            self._gl_context.make_current()
        context.follow(con)
        plane = IDENTITY if self._segmentation_rendering else COLOR
        return context.picture(self._scene, self._rect.width, self._rect.height, plane, None)

    return patched


def _patch_package(module: Any, execute: Callable[[], None]) -> None:
    _choose_stand_in(module, execute)
    if hasattr(module, "Renderer") and VERSION <= NEWEST_TESTED:
        module.Renderer.render = _draw_directly(module.Renderer.render)


HOOKS = {
    "mujoco": _patch_package,
    **dict.fromkeys(PLATFORMS, stand_in("GLContext")),
    **dict.fromkeys(_CHOICES, _choose_stand_in),
}
