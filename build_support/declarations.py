"""Writes the C++, Cython and Python forms of `mjsim/_core/capi.txt`."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

_ITEM = re.compile(r"([\w.|]+)(?:\[(\d*)\])?(?:([?~])|=(-?\d+)|@(\w+))?")
_FUNCTION = re.compile(r"(standin )?(.+) (\S+)\((.*)\)")
_PREFACE = "Written by setup.py from capi.txt. Do not edit."


class Item(NamedTuple):
    """One row of the table that is filled at import."""

    kind: str  # struct, record, field, constant, callback, function or standin
    owner: str  # a field's struct
    names: tuple[str, ...]  # the present one first
    need: str  # "core", the part of mjsim that needs it, or "?" or "~" if it may be missing
    ctype: str = ""
    number: int | None = None  # a struct's room, an array's length (0: any), a constant's default
    parameters: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.names[0]


def _item(kind: str, text: str, owner: str = "", ctype: str = "", need: str = "core") -> Item:
    match = _ITEM.fullmatch(text)
    if not match:
        raise ValueError(f"capi.txt: {text!r} is not a declaration. See the top of that file.")
    names, length, optional, default, part = match.groups()
    number = None if length is None else int(length or 0)
    if kind == "constant":
        number = int(default or -1)
    need = "?" if default or kind == "standin" else optional or part or need
    return Item(kind, owner, tuple(names.split("|")), need, ctype, number)


def parse(text: str) -> list[Item]:
    """Returns the items of `capi.txt`, each struct before its fields."""
    items: list[Item] = []
    for line in text.splitlines():
        words = line.partition("#")[0].split()
        if not words:
            continue
        if not line.startswith(" "):
            section = words[0]
            if section in ("struct", "record"):
                room = int(words.pop(2)) if section == "struct" else None
                struct = _item(section, "".join(words[1:]))._replace(number=room)
                items.append(struct)
        elif section in ("struct", "record"):
            items += [_item("field", w, struct.name, words[0], struct.need) for w in words[1:]]
        elif section in ("constants", "callbacks"):
            items += [_item(section[:-1], word) for word in words]
        elif match := _FUNCTION.fullmatch(" ".join(words)):
            standin, result, name, parameters = match.groups()
            function = _item("standin" if standin else "function", name, ctype=result)
            items.append(function._replace(parameters=tuple(filter(None, parameters.split(", ")))))
        else:
            raise ValueError(f"capi.txt: {line.strip()!r} is not a prototype.")
    return items


def _digest(items: list[Item]) -> str:
    rows = [(item.owner, item.name) for item in items]
    return hashlib.sha256(repr(rows).encode()).hexdigest()[:16]


def _flag(item: Item) -> str:
    return "_".join(filter(None, ["has", item.owner, item.name.replace(".", "_")]))


def _parameters(item: Item) -> str:
    return ", ".join(item.parameters).replace("?", "")


def _groups(items: list[Item], struct: str) -> Iterator[tuple[str, list[tuple[str, int | str]]]]:
    """Yields a struct's nested groups and then itself. A member is a row, or a group's type."""
    groups: dict[str, dict[str, int | str]] = {}
    for row, item in enumerate(items):
        if item.owner == struct:
            group = struct
            *path, name = item.name.split(".")
            for step in path:
                groups.setdefault(group, {})[step] = f"{group}_{step}"
                group = f"{group}_{step}"
            groups.setdefault(group, {})[name] = row
    for group in sorted(groups, key=len, reverse=True):
        yield group, list(groups[group].items())


def _proxy(item: Item, row: int, structs: set[str]) -> str:
    base = re.sub(r"\*$", "", item.ctype)
    place = f"Place<{row}, {str(item.need != 'core').lower()}>"
    if base == "integer":
        return f"{'Integer' if base == item.ctype else 'Integers'}<{place}>"
    if base in structs:
        return f"{'Structs' if base == item.ctype else 'StructPointer'}<{base}, {place}>"
    if item.number is not None:
        return f"Array<{base}, {item.number}, {place}>"
    return f"{'Value' if base == item.ctype else 'Pointer'}<{base}, {place}>"


def _cpp_struct(items: list[Item], row: int) -> Iterator[str]:
    struct, structs = items[row], {item.name for item in items if item.kind == "struct"}
    # The elements of MuJoCo's arrays, such as geoms, hold nothing wider than a float.
    fields = [re.sub(r"\*$", "", item.ctype) for item in items if item.kind == "field"]
    alignment = 4 if struct.name in fields else 8
    for group, members in _groups(items, struct.name):
        yield f"union {group} {{"
        if group != struct.name:
            yield f"  MJSIM_GROUP({group})"
        elif struct.number:
            yield f"  MJSIM_COPYABLE({group}, {row}, {struct.number}, {alignment})"
        else:
            yield f"  MJSIM_OPAQUE({group})"
        for name, member in members:
            ctype = member if isinstance(member, str) else _proxy(items[member], member, structs)
            yield f"  {ctype} {name};"
        yield "};"


def _cpp(items: list[Item]) -> Iterator[str]:
    for row, item in enumerate(items):
        value = f"mjsim::capi::table[{row}].value"
        if item.kind == "struct":
            yield from _cpp_struct(items, row)
        elif item.kind == "record":
            fields = [f"{field.ctype} {field.name};" for field in items if field.owner == item.name]
            yield f"struct {item.name} {{ {' '.join(fields)} }};"
        elif item.kind == "constant":
            yield f"#define {item.name} (int({value}))"
        elif item.kind == "callback":
            yield f"#define {item.name} (*reinterpret_cast<void**>({value}))"
        elif item.kind != "field":
            name = f"installed_{item.name}" if item.kind == "standin" else item.name
            pointer = f"{item.ctype} (*)({_parameters(item)})"
            yield f"#define {name} (reinterpret_cast<{pointer}>({value}))"
        if item.need in "?~":
            yield f"#define {_flag(item)} (mjsim::capi::table[{row}].size != 0)"


def capi_h(items: list[Item]) -> str:
    """Returns the text of `mjsim/_core/capi.h`."""
    structs = [item.name for item in items if item.kind in ("struct", "record")]
    lines = [
        f"// {_PREFACE}",
        "#pragma once",
        f"#define MJSIM_CAPI_ROWS {len(items)}",
        f'#define MJSIM_CAPI_TABLE "table_{_digest(items)}"',
        '#include "mjsim/_core/proxies.h"',
        "namespace mjsim::capi {",
        *_cpp(items),
        "}",
        *(f"using mjsim::capi::{name};" for name in structs),
        '#include "mjsim/_core/standins.h"',
    ]
    return "\n".join(lines) + "\n"


def _cython(items: list[Item]) -> Iterator[str]:
    for item in items:
        if item.kind in ("struct", "record"):
            for group, members in _groups(items, item.name):
                yield f"ctypedef struct {group}:"
                for name, member in members:
                    name = 'global_ "global"' if name == "global" else name
                    if isinstance(member, str):
                        yield f"    {member} {name}"
                        continue
                    field = items[member]
                    ctype = field.ctype.replace("integer", "int64_t") + "*" * (field.number == 0)
                    yield f"    {ctype} {name}" + (f"[{field.number}]" if field.number else "")
        elif item.kind == "constant":
            yield f"const int {item.name}"
        elif item.kind == "callback":
            yield f"void* {item.name}"
        elif item.kind != "field":
            yield f"{item.ctype} {item.name}({_parameters(item)})"
        if item.need in "?~":
            yield f"const bint {_flag(item)}"


def capi_pxd(items: list[Item]) -> str:
    """Returns the text of `mjsim/_core/capi.pxd`."""
    lines = ["ctypedef double mjtNum", "ctypedef unsigned char mjtByte", *_cython(items)]
    return (
        f"# {_PREFACE}\nfrom libc.stdint cimport int64_t, uint64_t\n\n"
        'cdef extern from "mjsim/_core/capi.h" nogil:\n' + "".join(f"    {x}\n" for x in lines)
    )


def built_py(items: list[Item]) -> str:
    """Returns the text of `mjsim/_core/built.py`."""
    rows = "".join(f"    {tuple(item)!r},\n" for item in items)
    return f'# {_PREFACE}\nTABLE_NAME = "table_{_digest(items)}"\nITEMS = (\n{rows})\n'
