"""Prepares a demonstration's model on another thread, while the one before it is drawn."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import mujoco

from mjsim._replay.models import Compiled, Edit, compile_text
from mjsim._replay.source import Source


class _Prepared(NamedTuple):
    compiled: Compiled
    change: tuple[list[Edit], mujoco.MjModel] | None = None  # for `compiled.adopt`


class Prefetcher:
    """Calls of `request` and `take` alternate."""

    def __init__(self, source: Source) -> None:
        self._source, self._thread = source, ThreadPoolExecutor(1, "mjsim-models")
        self._text = b""
        self._compiled: Compiled | None = None
        self._upcoming: Future[_Prepared] | None = None
        self.compiles = 0

    def _prepare(self, name: str) -> _Prepared:
        with self._source.blaming(name):
            text, compiled = self._source.text(name), self._compiled
            if compiled and text == self._text:
                return _Prepared(compiled)
            self._text, source = text, self._source.model(text)
            skeleton = compile_text(source.skeleton())
            if compiled and (edits := compiled.edits_for(source.family(), skeleton)) is not None:
                return _Prepared(compiled, (edits, skeleton))
            self.compiles += 1
            return _Prepared(Compiled(source, skeleton))

    def request(self, name: str) -> None:
        self._upcoming = self._thread.submit(self._prepare, name)

    def take(self) -> mujoco.MjModel:
        """Returns the model that was requested. It may be the last one, edited in place."""
        assert self._upcoming
        self._compiled, change = self._upcoming.result()
        if change:
            self._compiled.adopt(*change)
        return self._compiled.model

    def close(self) -> None:
        self._thread.shutdown()
