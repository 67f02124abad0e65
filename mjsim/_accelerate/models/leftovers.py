"""What a compile leaves behind in MuJoCo: the last parse, and the cache of decoded assets.

Each is as large as the model, and a process that reuses its model needs neither, so both are
freed. But `mj_saveLastXML` writes the last parse, in words that depend on which assets came from
that cache. So before it runs, the last compile is done again as it would have gone.
"""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from typing import NamedTuple

import mujoco

from mjsim._accelerate.models import asset_cache, native
from mjsim._accelerate.models.asset_cache import LIBRARY, disguised
from mjsim._accelerate.models.source import CALLBACKS, MODIFIED, SECOND, Source, Stamps
from mjsim._accelerate.models.stored import StoredModel

# An empty cache slows the next compile. After the first time, so many reuses in a row pay for that.
_REUSES_BEFORE_CLEARING = 8
_MAX_FILES = 50_000  # that are remembered


class _Owed(NamedTuple):
    """The last compile, if MuJoCo's last parse is not what it would have left."""

    source: Source
    files: Stamps
    warm: Stamps  # the inputs that it would have found in the cache
    stored: StoredModel | None


def _inputs(source: Source, files: Stamps) -> Stamps:
    """An asset that is passed in memory has its length in the place of a time."""
    lengths = {f"\0{name!a}".encode(): len(content) for name, content in source.assets.items()}
    return {**{name: (0, 0, 0, 0, n * SECOND, 0) for name, n in lengths.items()}, **files}


def _common(first: Stamps, second: Stamps) -> Stamps:
    """Returns the files that MuJoCo's cache takes to be the same in both."""
    return {
        path: stamp
        for path, stamp in first.items()
        if path in second and second[path][MODIFIED] // SECOND == stamp[MODIFIED] // SECOND
    }


@contextlib.contextmanager
def _without_callbacks() -> Iterator[None]:
    active = {name: f for name in CALLBACKS if (f := getattr(mujoco, f"get_{name}")()) is not None}
    for name in active:
        getattr(mujoco, f"set_{name}")(None)
    try:
        yield
    finally:
        for name, function in active.items():
            getattr(mujoco, f"set_{name}")(function)


class Leftovers:
    def __init__(self) -> None:
        self.reuses = 0
        self._owed: _Owed | None = None
        self._seen: Stamps = {}  # what the cache would hold without mjsim
        self._cached: Stamps = {}  # what it holds
        self._outdated: dict[bytes, int] = {}  # files that changed within this second of theirs
        self._has_parse = self._has_filled = self._is_saving = False
        self._streak, self._patience = 0, 1

    def _see(self, inputs: Stamps) -> Stamps:
        """Returns those that had been seen."""
        if len(self._seen) > _MAX_FILES:
            self._seen, self._cached, self._outdated = {}, {}, {}
        warm = _common(inputs, self._seen)
        self._seen.update(inputs)
        return warm

    def may_be_outdated(self, files: Stamps) -> bool:
        """MuJoCo's cache knows a file by its second of modification, and misses quicker edits."""
        for path, stamp in files.items():
            earlier, second = self._cached.get(path, stamp), stamp[MODIFIED] // SECOND
            is_asset = not path.endswith((b".xml", b".urdf"))
            if is_asset and earlier != stamp and earlier[MODIFIED] // SECOND == second:
                self._outdated[path] = second
        return any(self._outdated.get(p) == s[MODIFIED] // SECOND for p, s in files.items())

    def note_compile(self, source: Source | None, files: Stamps, reuses_before: int) -> None:
        """MuJoCo has compiled a model. `source` is None if the call cannot be repeated."""
        owed = None
        inputs = _inputs(source, files) if source else files
        warm = self._see(inputs)
        if source and asset_cache.EXISTS and warm != _common(inputs, self._cached):
            owed = _Owed(source, files, warm, None)
        self._cached.update(inputs)
        self._has_parse, self._has_filled, self._streak = True, True, 0
        if self.reuses == reuses_before:  # or else another thread's reuse counts as the later one
            self._owed = owed

    def note_reuse(self, source: Source, stored: StoredModel) -> None:
        self._owed = _Owed(source, stored.files, self._see(_inputs(source, stored.files)), stored)
        self.reuses += 1
        self._streak += 1
        if self._is_saving:
            return
        shrinks = asset_cache.EXISTS and self._has_filled and self._streak >= self._patience
        if shrinks:
            self._cached = asset_cache.shrink(self._cached)
            self._outdated = {p: t for p, t in self._outdated.items() if p in self._cached}
            self._has_filled, self._patience = False, _REUSES_BEFORE_CLEARING
        if shrinks or self._has_parse:
            LIBRARY.mj_freeLastXML()
            self._has_parse = False
            LIBRARY.malloc_trim(ctypes.c_size_t(0))

    def restore(self) -> None:
        """Makes MuJoCo's last parse what it would have been. No other thread may be compiling."""
        self._is_saving = True
        if self._owed is not None:
            with _without_callbacks():
                try:
                    self._compile_again(*self._owed)
                finally:
                    native.substitute({})
            self._owed = None

    def _compile_again(
        self, source: Source, files: Stamps, warm: Stamps, stored: StoredModel | None
    ) -> None:
        changed = [path for path, stamp in files.items() if native.stamp(path) != stamp]
        if changed and not stored:
            return  # MuJoCo has the parse, though not from the same cache
        shown = {path: (disguised(files[path]), stored.content(path)) for path in changed if stored}
        inputs = _inputs(source, files)
        if asset_cache.EXISTS and (_common(warm, self._cached) != warm or warm.keys() & shown):
            native.substitute(shown)
            source.compile()
            self._cached.update(inputs)
        for path in _common(files, self._cached).keys() - warm.keys():
            shown[path] = disguised(files[path]), shown[path][1] if path in shown else None
        native.substitute(shown)
        source.compile()
        self._cached.update(inputs)
        for path in shown:
            del self._cached[path]
