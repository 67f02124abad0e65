"""Replaces those of robosuite's methods that are recognised, once it is imported.

A subclass or a patch that calls one of them is fast from there on.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from mjsim._accelerate import report, settings, source
from mjsim._accelerate.robosuite import laws, readings, recognition, resets, robots
from mjsim._accelerate.robosuite.substeps import run_substeps


def _native(function: Any) -> Any:
    """Returns what does the same as this method, or None."""
    kind = recognition.kind_of(function)
    if kind in ("step 1.4", "step 1.5"):
        loop = functools.partial(run_substeps, kind == "step 1.5")
        return source.with_loop_replaced(function, loop)
    for kinds, run in (
        (robots.CONTROLS, robots.run_control),
        (laws.LAWS, laws.run_law),
        (("update 1.4", "update 1.5"), readings.run_update),
    ):
        if kind in kinds:
            return functools.partial(run, function)
    return resets.free if kind == "free" else None


def _replace(cls: type, name: str, native: Callable[..., Any]) -> None:
    original = vars(cls)[name]

    @functools.wraps(original)
    def method(*arguments: Any, **keywords: Any) -> Any:
        return (original if settings.current.frames_only else native)(*arguments, **keywords)

    recognition.register(method, original)
    setattr(cls, name, method)


def _classes(prefix: str) -> Iterator[type]:
    for name, module in list(sys.modules.items()):
        if name.startswith(prefix) and module is not None:
            for value in list(vars(module).values()):
                if isinstance(value, type) and value.__module__ == name:
                    yield value


def _patch(prefix: str, *names: str) -> bool:
    """Returns whether any method was recognised."""
    applied = False
    for cls in _classes(prefix):
        for name in names:
            native = _native(vars(cls).get(name))
            if native:
                _replace(cls, name, native)
                applied = True
    return applied


def install() -> None:
    frees = _patch("robosuite.utils.binding_utils", "free")
    for effect, applied in (
        ("the substeps of step run natively", _patch("robosuite.environments.base", "step")),
        ("robots and grippers run natively", _patch("robosuite.robots.", "control")),
        ("controllers run natively", _patch("robosuite.controllers.", "run_controller", "update")),
        ("a reset needs no full collection", frees),
    ):
        report.note_patch("robosuite", effect, applied)
    for cls in _classes("robosuite.environments.base"):
        if frees and "reset" in vars(cls):  # which is only wrapped, so it may be any code
            _replace(cls, "reset", functools.partial(resets.reset, vars(cls)["reset"]))
