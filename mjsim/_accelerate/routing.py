"""Replaces `MjrContext` and the `mjr_*` functions of the official bindings.

The class and the functions stay the same objects, so it does not matter who imported them when.
Each call goes to OpenGL or to `mjr.py`, according to the `MjrContext` that it is given.
"""

from __future__ import annotations

import functools
import sys
import time
import warnings
import weakref
from collections.abc import Callable
from typing import Any

import mujoco
from mujoco import MjrContext

from mjsim._accelerate import frontends, mjr, report, settings, state, surfaces
from mjsim._accelerate.arguments import integer
from mjsim._accelerate.context import CONTEXTS, check_model
from mjsim._accelerate.redirect import duplicate, redirect
from mjsim._core.errors import MujocoWarning
from mjsim._core.looks import check_look

# These neither take a context nor need OpenGL.
_UNTOUCHED = ("mjr_findRect", "mjr_defaultRendererInfo", "mjr_getRendererInfo")
# These act on whichever context is current.
_IMPLICIT = ("mjr_rectangle", "mjr_finish", "mjr_getError")

_on_opengl: weakref.WeakSet[MjrContext] = weakref.WeakSet()


def _accelerate(con: MjrContext, model: Any, frontend: str, fontscale: int | None = None) -> None:
    """A new context has a `fontscale`. One that is taken over from OpenGL keeps its fields."""
    look = check_look(settings.current.look)
    context = CONTEXTS[con] = state.Accelerated(con, model, frontend, look)
    if fontscale is not None:
        context.describe(con, model, fontscale)
    if context.sampler:
        context.sampler.follow(con)


def _adopt(con: MjrContext) -> None:
    """Takes over an offscreen context made before `accelerate()`, if its model is known."""
    if con.currentBuffer == state.WINDOW and surfaces.window_is_current():
        _on_opengl.add(con)
        return
    frontend, model = frontends.caller(sys._getframe())
    if model is None:
        _on_opengl.add(con)
        warnings.warn(
            "This MjrContext was made before mjsim.accelerate(), so it stays on OpenGL. Call "
            "accelerate() earlier, or use `python -m mjsim run`.",
            MujocoWarning,
            stacklevel=3,
        )
    else:
        _accelerate(con, model, frontend)


def _router(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    provided = getattr(mjr, name, None)
    implicit = name in _IMPLICIT

    def route(*arguments: Any, **keywords: Any) -> Any:
        con = surfaces.target().con() if implicit else keywords.get("con")
        for argument in arguments:
            if isinstance(argument, MjrContext):
                con = argument
        if not isinstance(con, MjrContext):
            if implicit and not surfaces.window_is_current():
                return provided(None, *arguments, **keywords)  # type: ignore[misc]
            return original(*arguments, **keywords)

        context = CONTEXTS.get(con)
        if context is None and con in _on_opengl:  # the program has made its window current again
            surfaces.current.stand_in = None
        surfaces.target().con = weakref.ref(con)
        if context is None:
            if implicit and con in CONTEXTS:
                return provided(None, *arguments, **keywords)  # type: ignore[misc]
            if con in CONTEXTS or not con.glInitialized:
                raise RuntimeError(
                    f"{name} was given an MjrContext that is freed or empty. Make one with "
                    "mujoco.MjrContext(model, fontscale)."
                )
            if name == "mjr_render" and con not in _on_opengl:
                _adopt(con)
                return route(*arguments, **keywords)
            start = time.perf_counter()
            result = original(*arguments, **keywords)
            if report.FOLDER and name == "mjr_render":
                report.count(report.OPENGL, 1, time.perf_counter() - start)
            return result
        if provided is None:  # of a release that is newer than mjsim
            raise NotImplementedError(
                f"mjsim.accelerate() does not provide {name} for offscreen frames. Do without it, "
                "or run this program without acceleration."
            )
        return provided(context, *arguments, **keywords)

    return route


def install() -> None:
    for name, function in vars(mujoco._render).items():
        if name.startswith("mjr_") and name not in _UNTOUCHED:
            redirect(function, _router(name, duplicate(function)))
    make, free = MjrContext.__init__, MjrContext.free

    @functools.wraps(make)
    def __init__(con: MjrContext, *arguments: Any, **keywords: Any) -> None:
        if keywords or len(arguments) != 2:
            return make(con, *arguments, **keywords)
        frontend, _ = frontends.caller(sys._getframe())
        is_offscreen = surfaces.current.stand_in and frontend != frontends.DIRECT
        if not is_offscreen and surfaces.window_is_current():
            make(con, *arguments)
            _on_opengl.add(con)
            surfaces.current.stand_in = None
        else:
            model, fontscale = check_model(arguments[0]), integer(arguments[1])
            make(con)
            _accelerate(con, model, frontend, fontscale)
        surfaces.target().con = weakref.ref(con)

    @functools.wraps(free)
    def free_either(con: MjrContext, contexts: Any = CONTEXTS) -> None:
        if con in contexts:
            contexts[con] = None
        free(con)

    MjrContext.__init__, MjrContext.free = __init__, free_either
