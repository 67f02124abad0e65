"""A compiled model in shared memory, from which each caller maps a model of its own.

The file holds the mjModel, its buffer, copies of the files that it was compiled from (which
`mj_saveLastXML` may need once they are gone), a pickled `_Index`, and that index's offset.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import pickle
import re
import stat
import time
import weakref
from typing import NamedTuple

import mujoco

from mjsim._accelerate.models import native
from mjsim._accelerate.models.source import CHANGED, LOADERS, SECOND, SIZE, TYPE, Source, Stamps
from mjsim._core.release import HEADERS
from mjsim.gl._cpu.backend import FixedAssets

_BUFFER = 16384  # its offset, which is the room that capi.txt gives an mjModel
_WORD = 8
# A file system's clock may be this coarse, so a younger file can change and keep its stamp.
_SETTLED = 3 * SECOND
# Providers and USD's own loader read what they like, unseen.
_FOREIGN = re.compile(rb"""(?:file\w*|dir)\s*=\s*["'][^"']*(?::|\.(?i:usd))""")
_NOT_XML = (b".png", b".ktx", b".stl", b".obj", b".msh", b".skn")


class Unfit(Exception):
    """Why a model is not stored, in the report's words."""


class _Index(NamedTuple):
    end: int  # of the buffer
    drawn: list[tuple[int, int]]  # the ranges of the arrays of meshes and textures
    files: Stamps
    copies: dict[bytes, int]  # the offset of each regular file
    young: set[bytes]
    assets: bytes  # a digest


@functools.lru_cache(maxsize=None)
def _pointers() -> dict[str, int]:
    members = HEADERS.members("mjModel").items()
    return {name: member.offset for name, member in members if member.ctype.endswith("*")}


def _memory(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_ubyte * size).from_address(address)).cast("B")


def _content(path: bytes) -> bytes | None:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read()
    return None


def _check_local(name: bytes, content: bytes) -> None:
    if not name.lower().endswith(_NOT_XML) and _FOREIGN.search(content):
        raise Unfit("it names a URI or a USD file")


def _require(done: bool) -> None:
    if not done:
        raise Unfit("the system gave no memory to keep it in")


def _write_model(file: native.SharedFile, model: mujoco.MjModel) -> list[tuple[int, int]]:
    """Returns the ranges of what contexts read of its meshes and textures."""
    struct = HEADERS.struct("mjModel")
    assert struct
    words = memoryview(bytearray(_memory(model._address, struct.size))).cast("Q")
    buffer, size = words[_pointers()["buffer"] // _WORD], model.nbuffer
    starts = []
    for name, offset in _pointers().items():
        if pointer := words[offset // _WORD]:
            if buffer % 64 or not 0 <= pointer - buffer <= size:
                raise Unfit("it has memory outside its buffer")
            start = words[offset // _WORD] = pointer - buffer + _BUFFER
            starts.append((start, offset, name.startswith(("mesh_", "tex_"))))
    _require(file.write(0, words.tobytes()) and file.write(_BUFFER, _memory(buffer, size)))
    starts.sort()
    drawn: list[tuple[int, int]] = []
    for (start, _, is_drawn), (stop, *_) in zip(starts, [*starts[1:], (_BUFFER + size,)]):
        if is_drawn:
            drawn.append((drawn.pop()[0] if drawn and drawn[-1][1] == start else start, stop))
    return drawn


def size_of(model: mujoco.MjModel, files: Stamps) -> int:
    """Returns the bytes that it takes to store, short of the index."""
    return _BUFFER + int(model.nbuffer) + sum(stamp[SIZE] for stamp in files.values())


class StoredModel:
    def __init__(self, file: native.SharedFile) -> None:
        self.file = file
        end = file.size - _WORD
        start = int.from_bytes(file.read(end, file.size), "little")
        self._index: _Index = pickle.loads(file.read(start, end))
        self.files = self._index.files
        self._fixed: weakref.WeakValueDictionary[str, FixedAssets] = weakref.WeakValueDictionary()

    @classmethod
    def find(cls, name: str, source: Source) -> StoredModel | None:
        """Returns the one that another process offers, if it is what a compile would give now."""
        file = native.SharedFile(name)
        stored = cls(file) if file.find() else None
        return stored if stored and stored.is_current(source) else None

    @classmethod
    def make(
        cls, name: str, source: Source, model: mujoco.MjModel, files: Stamps, began: int
    ) -> StoredModel:
        """`model` has just been compiled, from the time `began` on. Raises `Unfit`."""
        main = source.main if source.kind == "xml" else b'file="%s"' % source.main
        for asset, text in [("", main), *source.assets.items()]:
            _check_local(os.fsencode(asset), text)
        file = native.SharedFile(name)
        _require(file.create())
        drawn, copies = _write_model(file, model), {}
        end = offset = _BUFFER + model.nbuffer
        for path, stamp in files.items():
            if stamp[TYPE] in (0, stat.S_IFDIR):
                continue
            content = _content(path) if stamp[TYPE] == stat.S_IFREG else None
            if content is None or len(content) != stamp[SIZE] or native.stamp(path) != stamp:
                raise Unfit("one of its files was changing, or is not a regular file")
            _check_local(path, content)
            _require(file.write(offset, content))
            copies[path] = offset
            offset += len(content)
        young = {path for path in copies if files[path][CHANGED] > began - _SETTLED}
        index = pickle.dumps(_Index(end, drawn, files, copies, young, source.digest_of_assets()))
        _require(file.write(offset, index + offset.to_bytes(_WORD, "little")) and file.seal())
        return cls(file)

    def content(self, path: bytes) -> bytes | None:
        """Returns what this file held at the compile."""
        start = self._index.copies.get(path)
        return None if start is None else self.file.read(start, start + self.files[path][SIZE])

    def is_current(self, source: Source) -> bool:
        """A file's content decides, but is read only if its stamp leaves a doubt."""
        settled, young = time.time_ns() - _SETTLED, self._index.young
        for path, known in self.files.items():
            stamp = native.stamp(path)
            if stamp == known and path not in young:
                continue
            is_alike = stamp[TYPE] == known[TYPE] == stat.S_IFREG and stamp[SIZE] == known[SIZE]
            if not is_alike or _content(path) != self.content(path):
                return False
            self.files[path] = stamp
            (young.add if stamp[CHANGED] > settled else young.discard)(path)
        return source.digest_of_assets() == self._index.assets

    def model(self) -> mujoco.MjModel | None:
        """Returns a new model, or None if there is no room to map one."""
        load = functools.partial(LOADERS["xml"], "<mujoco/>")
        return self.file.model(self._index.end, list(_pointers().values()), load)

    def fixed_assets(self, model: mujoco.MjModel, look: str) -> FixedAssets | None:
        """`model` is one of this one's. Returns None if a mesh or texture of it has been edited."""
        if not all(self.file.is_unedited(model._address, *span) for span in self._index.drawn):
            return None
        fixed = self._fixed.get(look)
        if fixed is None and (untouched := self.model()) is not None:
            fixed = self._fixed[look] = FixedAssets(untouched, look)
        return fixed
