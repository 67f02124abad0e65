"""Writes Cython declarations of MuJoCo's C API from the description in its wheel."""

from collections.abc import Iterator
from typing import Any

import mujoco
from mujoco.introspect import ast_nodes, enums, functions, structs

_PREFACE = """\
# Written by setup.py from mujoco.introspect. Do not edit.
from libc.stdint cimport int64_t, uint64_t, uintptr_t

cdef extern from "mujoco/mujoco.h" nogil:
    ctypedef double mjtNum
    ctypedef unsigned char mjtByte
    ctypedef unsigned char mjtBool
    ctypedef int64_t mjtSize
    void mju_error(const char* format, ...)
"""
_SCALARS = {
    *("void", "char", "unsigned char", "int", "unsigned int", "float", "double", "size_t"),
    *("int64_t", "uint64_t", "uintptr_t", "mjtNum", "mjtByte", "mjtBool", "mjtSize"),
}
_KEYWORDS = {"global", "from", "in", "is", "lambda", "pass"}
# Model editing and the UI toolkit are left to the official bindings.
_STRUCTS = {
    name: struct
    for name, struct in structs.STRUCTS.items()
    if not name.startswith(("mjs", "mjSpec", "mjui", "mjUI"))
}
_KNOWN = _SCALARS | set(_STRUCTS) | set(enums.ENUMS)


def _is_known(ctype: Any) -> bool:
    while not isinstance(ctype, ast_nodes.ValueType):
        if not hasattr(ctype, "inner_type"):
            return False
        ctype = ctype.inner_type
    return ctype.name in _KNOWN


def _struct(name: str, fields: Any) -> Iterator[str]:
    """Declares one struct, after the anonymous structs nested in it."""
    members = []
    for field in fields:
        if not isinstance(field, ast_nodes.StructFieldDecl):
            continue
        alias = f'{field.name}_ "{field.name}"' if field.name in _KEYWORDS else field.name
        if isinstance(field.type, ast_nodes.AnonymousStructDecl):
            yield from _struct(f"{name}_{field.name}", field.type.fields)
            members.append(f"{name}_{field.name} {alias}")
        elif _is_known(field.type):
            members.append(field.type.decl(alias))
    yield f"ctypedef struct {name}:"
    yield from (f"    {member}" for member in members or ["pass"])


def _body() -> Iterator[str]:
    yield "enum:"
    for name in dir(mujoco):
        if name.startswith("mj") and name[2:].isupper() and type(getattr(mujoco, name)) is int:
            yield f"    {name}"
    for name, enum in enums.ENUMS.items():
        yield f"ctypedef enum {name}:"
        yield from (f"    {value}" for value in enum.values)
    for name, struct in _STRUCTS.items():
        yield from _struct(name, struct.fields)
    for name, function in functions.FUNCTIONS.items():
        types = [parameter.type for parameter in function.parameters]
        if name != "mju_error" and all(map(_is_known, [function.return_type, *types])):
            parameters = ", ".join(ctype.decl(f"arg{i}") for i, ctype in enumerate(types))
            yield f"{function.return_type.decl()} {name}({parameters})"


def capi_pxd() -> str:
    """Returns the text of `mjsim/_core/capi.pxd`."""
    return _PREFACE + "".join(f"    {line}\n" for line in _body())
