"""Gymnasium's `MujocoRenderer`, and the same in gym."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

from mjsim._accelerate import platforms, report
from mjsim._accelerate.context import CONTEXTS
from mjsim._accelerate.recording import COLOR, ZERO_FAR, ZERO_NEAR

NAME = "Gymnasium"
CALLERS = ("gymnasium.", "gym.")

# Its viewer reads both colour and depth, and in these modes returns only one.
_UNWANTED = {"rgb_array": (ZERO_NEAR, ZERO_FAR), "depth_array": (COLOR,)}


def model_of(viewer: Any) -> Any:
    return viewer.model


def _is_known(render: Any) -> bool:
    """Whether both arrays are locals of the method, so that nobody else can see them."""
    code = getattr(render, "__code__", None)
    return (
        code is not None
        and code.co_varnames[:2] == ("self", "render_mode")
        and {"rgb_arr", "depth_arr"} <= set(code.co_varnames)
        and "mjr_readPixels" in code.co_names
    )


def _skip_unwanted(render: Any) -> Any:
    @functools.wraps(render)
    def patched(self: Any, render_mode: str, *arguments: Any, **keywords: Any) -> Any:
        context = CONTEXTS.get(self.con)
        if context is None:
            return render(self, render_mode, *arguments, **keywords)
        context.unwanted = _UNWANTED.get(render_mode, ())
        try:
            return render(self, render_mode, *arguments, **keywords)
        finally:
            context.unwanted = ()

    return patched


def _open_stand_in(viewer: Any, width: int, height: int) -> None:
    viewer.backend = os.environ.get("MUJOCO_GL", "glfw")
    viewer.opengl_context = platforms.context_class(platforms.chosen())(width, height)


def _patch_rendering(module: Any, execute: Callable[[], None]) -> None:
    execute()
    viewer: Any = getattr(module, "OffScreenViewer", None)
    viewer = viewer or getattr(module, "RenderContextOffscreen", None)
    if opens := hasattr(viewer, "_get_opengl_backend"):  # which refuses most values of MUJOCO_GL
        viewer._get_opengl_backend = _open_stand_in
    report.note_patch(NAME, "the offscreen viewer takes any MUJOCO_GL", opens)
    if is_known := _is_known(getattr(viewer, "render", None)):
        viewer.render = _skip_unwanted(viewer.render)
    report.note_patch(NAME, "render draws only the colour or depth that it returns", is_known)
    report.time_methods(NAME, viewer, "render", "read_pixels")


HOOKS = {
    "gymnasium.envs.mujoco.mujoco_rendering": _patch_rendering,
    "gym.envs.mujoco.mujoco_rendering": _patch_rendering,
}
