"""Frees the simulation of a past episode at once, without a collection of the whole heap."""

from __future__ import annotations

import gc
import sys
import weakref
from typing import Any


def free(sim: Any) -> None:
    """`MjSim.free`, which collects only if that may still free the model or the data."""
    del sim._render_context_offscreen
    data = weakref.ref(sim.data)
    del sim.data
    model = weakref.ref(sim.model)
    del sim.model
    # A program that has switched the collector off may count on this collection.
    if model() is not None or data() is not None or not gc.isenabled():
        gc.collect()


class _Pair:
    """Stands for a sim or its context, which hold each other."""

    def __init__(self, sim: _Pair | None = None) -> None:
        self.sim = sim
        self._render_context_offscreen = None if sim else _Pair(self)


def _references(held: list[Any]) -> tuple[int, int]:
    return sys.getrefcount(held[0]), sys.getrefcount(held[0]._render_context_offscreen)


_ALONE = _references([_Pair()])  # each Python counts the references of a call in its own way


def reset(original: Any, env: Any, *arguments: Any, **keywords: Any) -> Any:
    """1.5's `reset` drops its sim without `free`, so it would wait for the collector.

    The sim and its context are parted here, unless anything else holds one of them.
    """
    if getattr(getattr(env, "sim", None), "_render_context_offscreen", None) is None:
        return original(env, *arguments, **keywords)
    past = weakref.ref(env.sim)
    observations = original(env, *arguments, **keywords)
    held: list[Any] = [past()]
    is_paired = getattr(getattr(held[0], "_render_context_offscreen", None), "sim", env) is held[0]
    if is_paired and _references(held) == _ALONE:
        held[0]._render_context_offscreen = None
    return observations
