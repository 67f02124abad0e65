"""Writes the output: all that the input has, and the new observations.

One thread does all of it. Ctrl-C goes to the main thread, and so never lands inside HDF5.
"""

from __future__ import annotations

import collections
import json
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import h5py
from numpy.typing import NDArray

from mjsim._replay.layout import Layout, read_json
from mjsim._replay.source import Demo, Source
from mjsim._replay.storage import JournaledFile

_WAITING_BLOCKS, _WAITING_BYTES = 16, 64 << 20  # so that drawing goes on during a commit
_COMMIT_SHARE = 0.05  # of the time, at most
_LARGE_ATTRIBUTE = 60_000  # bytes; it needs the newer kind of group


class Frames(NamedTuple):
    values: NDArray[Any]
    chunks: list[bytes]  # each row through gzip, or none


class Block(NamedTuple):
    """Some rows of a demonstration's observations."""

    demo: Demo
    start: int
    frames: dict[str, Frames]  # by their name in `obs`
    camera_info: dict[str, Any]
    is_last: bool


def _copy(source: h5py.Group, target: h5py.Group, leave_out: Collection[str]) -> None:
    for name in source.attrs:
        target.attrs.create(name, source.attrs[name], dtype=source.attrs.get_id(name).dtype)
    for name in source:
        if name in leave_out:
            continue
        if isinstance(link := source.get(name, getlink=True), h5py.SoftLink):
            target[name] = link
        else:
            source.copy(name, target, name, expand_external=True)


def _copy_group(source: h5py.Group, parent: h5py.Group, name: str, leave_out: Any) -> h5py.Group:
    old = source[name]
    is_large = any(old.attrs.get_id(key).dtype.itemsize > _LARGE_ATTRIBUTE for key in old.attrs)
    group = parent.create_group(name, track_order=is_large)
    _copy(old, group, leave_out)
    return group


class Output:
    def __init__(
        self, storage: JournaledFile, source: Source, layout: Layout, attributes: dict[str, Any]
    ) -> None:
        self._storage, self._source, self._layout = storage, source, layout
        self._thread = ThreadPoolExecutor(1, "mjsim-output")
        self._waiting: collections.deque[Future[None]] = collections.deque()
        self._file: Any = None
        self._attributes, self._failed = attributes, False
        self._is_whole = False  # whether the file ends with a whole demonstration
        self._next_commit = 0.0

    def _attempt(self, work: Callable[..., Any], *arguments: Any) -> Any:
        if self._failed:
            return None
        self._failed = True
        try:
            result = work(*arguments)
            self._storage.check()
        except OSError as error:
            raise OSError(
                f"{self._storage.path} cannot be written: {error.strerror or error}. Make room, "
                "and run the same command again to go on."
            ) from None
        self._failed = False
        return result

    def _call(self, work: Callable[..., Any], *arguments: Any) -> Any:
        self._wait(0)
        return self._thread.submit(self._attempt, work, *arguments).result()

    def _wait(self, left: int) -> None:
        while len(self._waiting) > left or (self._waiting and self._waiting[0].done()):
            self._waiting.popleft().result()

    def open(self) -> set[str]:
        """Returns the demonstrations that an earlier run has stored."""
        return self._call(self._open)

    def _open(self) -> set[str]:
        self._file = h5py.File(self._storage, "r+" if self._storage.size else "w")
        if "data" not in self._file:
            with self._source.blaming(""):
                _copy(self._source.file, self._file, ["data"])
                data = _copy_group(self._source.file, self._file, "data", set(self._source.names))
            data.attrs.update(self._attributes)
        return set(self._file["data"])

    def add(self, block: Block) -> None:
        self._waiting.append(self._thread.submit(self._attempt, self._write, block))
        size = sum(frames.values.nbytes for frames in block.frames.values())
        self._wait(min(max(_WAITING_BYTES // size, 1), _WAITING_BLOCKS))

    def _begin(self, block: Block) -> None:
        demo, layout, data = block.demo, self._layout, self._file["data"]
        with self._source.blaming(demo.name):
            old = self._source.data[demo.name]
            group = _copy_group(self._source.data, data, demo.name, layout.groups)
            for name in layout.groups:
                if name in old:
                    _copy_group(old, group, name, layout.keys)
        group.attrs["camera_info"] = json.dumps(
            {**read_json(old.attrs, "camera_info"), **block.camera_info}
        )
        if "num_samples" not in group.attrs:
            group.attrs["num_samples"] = demo.rows
        self._datasets = {}
        for shift, name in enumerate(layout.groups):
            parent = group.require_group(name)
            for key, (values, chunks) in block.frames.items():
                row = values.shape[1:]
                packing = {"chunks": (1, *row), "compression": "gzip"} if chunks else {}
                self._datasets[key, shift] = parent.create_dataset(
                    key, (demo.rows, *row), values.dtype, **packing
                )

    def _write(self, block: Block) -> None:
        self._is_whole = False
        if not block.start:
            self._begin(block)
        for (key, shift), dataset in self._datasets.items():
            values, chunks = block.frames[key]
            first = block.start - shift  # the dataset's row for the block's first
            rows = range(max(first, 0), min(first + len(values), block.demo.rows))
            for row in rows if chunks else ():
                dataset.id.write_direct_chunk((row, 0, 0, 0), chunks[row - first])
            if rows and not chunks:
                dataset[rows.start : rows.stop] = values[rows.start - first : rows.stop - first]
        if block.is_last:
            self._datasets, self._is_whole = {}, True
            if time.monotonic() >= self._next_commit:
                self._commit()

    def _commit(self) -> None:
        if not self._is_whole:
            return
        start = time.monotonic()
        self._file.flush()
        self._storage.commit()
        self._next_commit = start + (time.monotonic() - start) / _COMMIT_SHARE

    def read(self, path: str, rows: slice) -> NDArray[Any]:
        return self._call(lambda: self._file[path][rows])

    def finish(self) -> None:
        self._call(self._finish)

    def _finish(self) -> None:
        self._is_whole = False
        self._file.close()
        self._storage.finish()

    def close(self) -> None:
        """Keeps the demonstrations that are whole, if the work has been broken off."""
        self._thread.submit(self._attempt, self._commit)
        self._thread.submit(lambda: self._file is None or self._file.close())
        self._thread.submit(self._storage.close)
        self._thread.shutdown()
