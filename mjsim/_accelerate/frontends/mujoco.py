"""`mujoco.Renderer`, and the official `GLContext` classes."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Any

from mjsim._accelerate import platforms, report, surfaces
from mjsim._accelerate.context import CONTEXTS
from mjsim._accelerate.recording import COLOR, IDENTITY
from mjsim._accelerate.state import GL_RGB
from mjsim._core.release import NEWEST_TESTED, VERSION
from mjsim._imports import PLATFORMS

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
    module.GLContext = platforms.context_class(platforms.chosen())


def _draw_directly(render: Any) -> Any:
    """Spares `Renderer.render` from turning pictures over and decoding ids from colours."""

    @functools.wraps(render)
    def patched(self: Any, *, out: Any = None) -> Any:
        con, rect = self._mjr_context, self._rect
        context: Any = con and CONTEXTS.get(con)
        # Releases differ in how they convert depth, and in what `out` may be.
        is_plain = context and not self._depth_rendering and out is None and self._gl_context
        order = getattr(con, "readPixelFormat", GL_RGB)  # from MuJoCo 2.3.4 on
        if not is_plain or rect.left or rect.bottom or order != GL_RGB:
            return render(self) if out is None else render(self, out=out)  # 2.3.2 has no `out`
        self._gl_context.make_current()
        surfaces.target().con = weakref.ref(con)
        context.follow(con)
        plane = IDENTITY if self._segmentation_rendering else COLOR
        return context.picture(self._scene, rect.width, rect.height, plane, None)

    return patched


def _patch_package(module: Any, execute: Callable[[], None]) -> None:
    _choose_stand_in(module, execute)
    platforms.import_chosen()
    if hasattr(module, "Renderer"):
        if is_known := VERSION <= NEWEST_TESTED:
            module.Renderer.render = _draw_directly(module.Renderer.render)
        report.note_patch(NAME, "render draws straight into its result", is_known)
        report.time_methods(NAME, module.Renderer, "update_scene", "render")


HOOKS = {
    "mujoco": _patch_package,
    **{name: platforms.stand_in(name.rpartition(".")[2]) for name in PLATFORMS},
    **dict.fromkeys(_CHOICES, _choose_stand_in),
}
