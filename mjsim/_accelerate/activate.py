"""Switches acceleration on, in this process and in those that it starts."""

from __future__ import annotations

import gc
import os
import sys
import threading

import mujoco

from mjsim._accelerate import check, frontends, models, report, routing, settings, surfaces, updates
from mjsim._accelerate.context import CONTEXTS
from mjsim._accelerate.redirect import duplicate, redirect
from mjsim._core.looks import check_look
from mjsim._imports import Hook, Interceptor

_lock = threading.RLock()
_active = False


def _require_no_context(look: str) -> None:
    """A context keeps its look, while `mjv_updateScene` has one for the whole process."""
    if any(CONTEXTS.values()):
        gc.collect()
    if any(CONTEXTS.values()):
        raise RuntimeError(
            f"The look cannot change to {look} while a renderer or environment draws with "
            f"{check_look(settings.current.look)}. Call accelerate(look=...) before making any."
        )


def _time_physics() -> None:
    report.start_clock()
    for name in ("mj_step", "mj_step1", "mj_step2", "mj_forward"):
        function = getattr(mujoco._functions, name)
        redirect(function, report.spending(report.PHYSICS, duplicate(function)))


def accelerate(look: str | None = None, threads: int = 1, frames_only: bool = False) -> None:
    """From now on, mjsim's CPU renderer draws this program's offscreen frames.

    That covers `mujoco.Renderer`, dm_control, Gymnasium, robosuite and direct calls of `mjr_*`,
    whether they are imported before or after, and the Python processes that this one starts.
    Windows keep OpenGL. Calling it again does no harm.

    `look` names the release of MuJoCo whose picture is drawn, by default the installed one.
    `threads` is how many threads draw a frame, in contexts made from now on. With `frames_only`,
    steps and compiles stay as they are without mjsim. Those processes inherit all three. An
    argument at its default keeps what `mjsim run`, a parent or an earlier call has chosen.
    """
    global _active
    with _lock:
        given = settings.Settings(look, threads, frames_only)
        chosen = settings.choose(**settings.changes(settings.current, given))
        if check_look(chosen.look) != check_look(settings.current.look):
            _require_no_context(check_look(chosen.look))
        settings.current = chosen
        os.environ.update(settings.variables(chosen))
        if chosen.look or check.FOLDER:
            updates.install()
        models.share_prepared_assets(not chosen.frames_only)
        if _active:
            return
        _active = True
        routing.install()
        models.install()
        if report.FOLDER:
            _time_physics()
        hooks: dict[str, Hook] = {"glfw": surfaces.watch_glfw, **models.HOOKS}
        for frontend in frontends.ALL:
            hooks.update(frontend.HOOKS)
        Interceptor(hooks).install()
        # A hook may import another of these modules, whose own hook then runs.
        for name in [name for name in hooks if sys.modules.get(name) is not None]:
            hooks[name](sys.modules[name], lambda: None)
