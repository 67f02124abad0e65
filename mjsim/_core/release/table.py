"""Finds each item of `capi.txt` in the installed MuJoCo, and checks its type."""

from __future__ import annotations

import array
import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

from mjsim._core.release.headers import Headers, Member, Unverified, is_number

# A larger struct is returned through a pointer to the caller's variable, as the proxies expect.
_LARGEST_IN_REGISTERS = 32


class Item(NamedTuple):
    """A row of `built.ITEMS`. `build_support/declarations.py` explains the fields."""

    kind: str
    owner: str
    names: tuple[str, ...]
    need: str
    ctype: str
    number: int | None
    parameters: tuple[str, ...]


def _is_integer(ctype: str) -> bool:
    return is_number(ctype) and ctype[0] != "f"


def _holds(target: str, source: str) -> bool:
    """Whether a register or stack slot written as `source` can be read as `target`."""
    if _is_integer(target) and _is_integer(source):
        # Narrow arguments are extended to an int.
        return int(target[1]) <= max(int(source[1]), 4)
    return target == source or ("void*" in (target, source) and target[-1] == source[-1])


class Table:
    """A value and a size for each item, as `proxies.h` reads them.

    What mjsim cannot run without raises `Unverified`. For what only a part needs, `lacks` has the
    reason by that part's name. With `recent`, what older releases lack is needed too, under its
    present name: a release that drops it has put something unknown in its place.
    """

    def __init__(
        self, rows: Sequence[Any], headers: Headers, library: ctypes.CDLL, recent: bool
    ) -> None:
        self._headers, self._library = headers, library
        self._optional = ("~",) if recent else ("~", "?")
        self._names = slice(1 if recent else None)
        self._items = [Item(*row) for row in rows]
        self.lacks: dict[str, str] = {}
        self.constants: dict[str, int] = {}
        self.words = array.array("q")
        for item in self._items:
            try:
                row = self._find(item)
            except Unverified as problem:
                if item.need in ("core", "?", "~"):
                    raise
                row = None
                self.lacks.setdefault(item.need, str(problem))
            self.words.extend(row or (item.number if item.kind == "constant" else 0, 0))  # type: ignore[arg-type]

    def _find(self, item: Item) -> tuple[int, int] | None:
        find = getattr(self, f"_{item.kind}")
        for name in item.names[self._names]:
            if row := find(item, name):
                return row  # type: ignore[no-any-return]
        if item.need not in self._optional:
            raise Unverified(f"{'.'.join(filter(None, [item.owner, item.names[0]]))} was not found")
        return None

    def _struct(self, item: Item, name: str) -> tuple[int, int] | None:
        struct = self._headers.struct(name)
        if struct and item.number and struct.size > item.number:
            raise Unverified(
                f"{name} has {struct.size} bytes, and mjsim has room for {item.number}"
            )
        return (0, struct.size) if struct else None

    def _record(self, item: Item, name: str) -> tuple[int, int] | None:
        struct = self._headers.struct(name)
        fields = [field.names[0] for field in self._items if field.owner == name]
        if struct and list(struct.members) != fields:
            raise Unverified(f"the members of {name} are not {', '.join(fields)}")
        return self._struct(item, name)

    def _field(self, item: Item, name: str) -> tuple[int, int] | None:
        struct = self._headers.struct(item.owner)
        if not struct or name not in struct.members:
            return None
        member = struct.members[name]
        if not self._is_as_declared(item, member):
            raise Unverified(f"the type of {item.owner}.{name} has changed from {item.ctype}")
        target = member.element
        if is_number(target):
            return member.offset, int(target[1])
        element = self._headers.struct(target)
        return member.offset, element.size if element else member.size

    def _is_as_declared(self, item: Item, member: Member) -> bool:
        if item.number != member.length and not (item.number == 0 and member.length):
            return False
        if item.ctype.startswith("integer"):
            stars = "*" * item.ctype.count("*")
            return member.ctype in [code + stars for code in ("u1", "i4", "i8", "u8")]
        return member.ctype == self._headers.canonical(item.ctype)

    def _constant(self, item: Item, name: str) -> tuple[int, int] | None:
        value = self._headers.constant(name)
        if value is None:
            return None
        self.constants[name] = value
        return value, 1

    def _callback(self, item: Item, name: str) -> tuple[int, int] | None:
        symbol = getattr(self._library, name, None)
        return (ctypes.cast(symbol, ctypes.c_void_p).value or 0, 1) if symbol else None

    def _function(self, item: Item, name: str) -> tuple[int, int] | None:
        row = self._callback(item, name)
        if row and not name.startswith("_mjPRIVATE"):
            prototype = self._headers.prototype(name)
            if prototype is None:
                return None
            if not self._can_call(item, *prototype):
                raise Unverified(f"the prototype of {name} has changed")
        return row

    _standin = _function

    def _can_call(self, item: Item, result: str, *parameters: str) -> bool:
        passed = [self._headers.canonical(ctype.rstrip("?")) for ctype in item.parameters]
        fewest = sum(not ctype.endswith("?") for ctype in item.parameters)
        if not fewest <= len(parameters) <= len(passed) or not all(map(_holds, parameters, passed)):
            return False
        expected = self._headers.canonical(item.ctype)
        if struct := self._headers.struct(result):
            return result == expected and struct.size > _LARGEST_IN_REGISTERS
        if _is_integer(result) and _is_integer(expected):
            return expected[1] <= result[1]
        return expected in ("void", result)
