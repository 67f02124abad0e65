"""Which compiled models a process keeps: those that are likely to recur, within a limit."""

from __future__ import annotations

import collections
from typing import Any, NamedTuple

from mjsim._accelerate.models.source import Source, Stamps
from mjsim._accelerate.models.stored import StoredModel

MAX_MODELS = 32  # each takes a file descriptor
# To store a model costs a tenth of a compile or more. A new one is stored on trust, until this many
# have been so without being asked for again. From then on a model must first have recurred.
_TRUST = 2


class _Sighting(NamedTuple):
    size: int
    fingerprint: int


def _trim(entries: collections.OrderedDict[str, Any], sizes: list[int], limit: int) -> None:
    total = sum(sizes)
    for size in sizes:
        if total <= limit and len(entries) <= MAX_MODELS:
            break
        entries.popitem(last=False)
        total -= size


class ModelCache:
    """Both tables have the model that was used longest ago first."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._stored: collections.OrderedDict[str, StoredModel] = collections.OrderedDict()
        # What `_stored` would hold if every model were stored.
        self._sightings: collections.OrderedDict[str, _Sighting] = collections.OrderedDict()
        self._on_trust: set[str] = set()

    def find(self, name: str, source: Source) -> StoredModel | None:
        """Returns this process's, or another's, if it is what a compile would give now."""
        stored = self._stored.pop(name, None)
        if stored is None or not stored.is_current(source):
            stored = StoredModel.find(name, source)
        if stored:
            self._on_trust.discard(name)
            self.add(name, stored)
        return stored

    def add(self, name: str, stored: StoredModel) -> None:
        stored.file.offer()
        self._stored[name] = stored
        _trim(self._stored, [each.file.size for each in self._stored.values()], self._limit)

    def fits(self, size: int) -> bool:
        return size <= self._limit

    def is_worth_storing(self, name: str, source: Source, files: Stamps, size: int) -> bool:
        """Is told of each compile that could be stored."""
        samples = (content[:: len(content) // 256 | 1] for content in source.assets.values())
        sighting = _Sighting(size, hash((*files.values(), *samples)))
        earlier = self._sightings.pop(name, None)
        self._sightings[name] = sighting
        _trim(self._sightings, [each.size for each in self._sightings.values()], self._limit)
        if earlier is None and len(self._on_trust) < _TRUST and name not in self._on_trust:
            self._on_trust.add(name)
            return True
        return earlier == sighting
