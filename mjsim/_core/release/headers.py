"""Reads types, layouts, constants and prototypes from the C headers that come with MuJoCo."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

POINTER_SIZE = 8
# Numbers are spelled as NumPy's codes, so that equal types are equal strings.
_NUMBERS = {
    **dict.fromkeys(["unsigned char", "bool", "_Bool", "uint8_t"], "u1"),
    **dict.fromkeys(["int", "int32_t"], "i4"),
    **dict.fromkeys(["unsigned", "unsigned int", "uint32_t"], "u4"),
    **dict.fromkeys(["size_t", "uintptr_t", "uint64_t"], "u8"),
    **{"char": "i1", "int16_t": "i2", "uint16_t": "u2", "int64_t": "i8"},
    **{"float": "f4", "double": "f8"},
}
_CODES = frozenset(_NUMBERS.values())
_BRACKETS = str.maketrans("[]", "()")
_STATEMENT = re.compile(r"\s*(?:(struct\s*\{)|\}\s*(\w*)\s*;|([^;]*);)")
_VARIABLE = re.compile(r"((?:\s*\w+\b)+?[\s*]+)(\w+)\s*((?:\[[^]]+\])*)\s*")


class Unverified(Exception):
    """Something that mjsim needs is missing from MuJoCo, or is not as mjsim knows it."""


class Member(NamedTuple):
    offset: int
    ctype: str  # as `Headers.canonical` spells it
    size: int  # of one element
    length: int | None  # None unless it is an array inside the struct

    @property
    def element(self) -> str:
        """The type of an array's elements, or of what a pointer points to."""
        return re.sub(r"\*$", "", self.ctype)

    @property
    def points_to_numbers(self) -> bool:
        return self.ctype[-1] == "*" and is_number(self.ctype[:-1])


class Struct(NamedTuple):
    size: int
    alignment: int
    members: dict[str, Member]  # with those of nested structs, as in "opt.timestep"


def is_number(ctype: str) -> bool:
    return ctype in _CODES


class Headers:
    """`mujoco.h` in `folder`, and what it includes. Under `#if`, the first definition counts."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        names, text = ["mujoco.h"], ""
        for name in names:
            code = self.read(name)
            included = re.findall(r"#include <mujoco/(\S+)>", code)
            names += [other for other in included if other not in names]
            text += code
        self._text = text
        typedefs = re.findall(r"typedef ([\w ]+) (\w+);", text)
        self._aliases = {name: ctype for ctype, name in reversed(typedefs) if ctype[:6] != "struct"}
        self._aliases.update(dict.fromkeys(re.findall(r"typedef [^;(]+\(\*(\w+)\)", text), "void*"))
        macros = re.findall(r"#define (mj\w+) +(.+)", text)
        # A constant is an expression plus a count, as an enumerator without a value is.
        self._expressions = {name: (expression, 0) for name, expression in reversed(macros)}
        for name, body in re.findall(r"enum (\w+?)_?\s*\{([^}]*)\}", text):
            self._aliases[name] = "int"
            start, step = "0", 0
            for enumerator in body.split(","):
                name, _, expression = enumerator.partition("=")
                start, step = (expression, 0) if expression else (start, step)
                self._expressions[name.strip()] = (start, step)
                step += 1
        self._bodies = {m[1]: m.end() for m in re.finditer(r"struct (\w+?)_?\s*\{", text)}
        prototypes = re.findall(r"MJAPI ([^;(]*[ *])(\w+)\(([^;()]*)\)", text)
        self._prototypes = {name: (result, parameters) for result, name, parameters in prototypes}
        self.struct = functools.lru_cache(maxsize=None)(self._struct)
        self.canonical = functools.lru_cache(maxsize=None)(self._canonical)

    def read(self, name: str) -> str:
        """Returns one header without its comments."""
        try:
            text = (self.folder / name).read_text("latin-1")
        except OSError as error:
            raise Unverified(f"its header {name} cannot be read ({error})") from None
        return re.sub(r"//.*|/\*(?s:.*?)\*/", "", text)

    def _canonical(self, ctype: str) -> str:
        """Spells a type without typedefs, qualifiers and spaces around stars."""
        words = [
            word for word in ctype.replace("*", " ").split() if word not in ("const", "struct")
        ]
        base = " ".join(words)
        if self._aliases.get(base, base) != base:
            base = self.canonical(self._aliases[base])
        return _NUMBERS.get(base, base) + "*" * ctype.count("*")

    def _evaluate(self, expression: str) -> int:
        if expression.strip("() \n").isdecimal():
            return int(expression.strip("() \n"))
        plain = re.sub(r"\b[A-Za-z_]\w*", lambda name: f"({self.constant(name[0])})", expression)
        try:
            # Integers and operators alone, which C and Python read alike.
            if re.fullmatch(r"[\d\s()+\-*|<]+", plain) and "**" not in plain:
                return int(eval(plain.replace("\n", " ")))
        except (SyntaxError, TypeError):
            pass
        raise Unverified(f"{expression.strip()!r} in its headers is not an integer")

    def constant(self, name: str) -> int | None:
        if name not in self._expressions:
            return None
        start, step = self._expressions[name]
        return self._evaluate(start) + step

    def prototype(self, name: str) -> list[str] | None:
        """Returns the types of a function's result and parameters."""
        if name not in self._prototypes:
            return None
        result, parameters = self._prototypes[name]
        types = [result]
        for parameter in parameters.split(","):
            if match := _VARIABLE.fullmatch(parameter):
                types.append(match[1] + "*" * bool(match[3]))
            elif parameter.strip() not in ("", "void"):
                types.append(parameter)
        return [self.canonical(ctype) for ctype in types]

    def members(self, name: str) -> dict[str, Member]:
        struct = self.struct(name)
        return struct.members if struct else {}

    def data_arrays(self) -> list[str]:
        """Names the arrays of mjData that have fixed sizes. From `contact` on, they vary."""
        members = self.members("mjData")
        names = itertools.takewhile(lambda name: name != "contact", members)
        return [name for name in names if members[name].points_to_numbers and name[:4] != "efc_"]

    def _struct(self, name: str) -> Struct | None:
        if name not in self._bodies:
            return None
        return self._lay_out(name, _STATEMENT.finditer(self._text, self._bodies[name]))[0]

    def _lay_out(self, name: str, statements: Iterator[re.Match[str]]) -> tuple[Struct, str]:
        """Places members as a C compiler does, up to a closing brace. Returns the name after it."""
        members: dict[str, Member] = {}
        end, strictest = 0, 1
        for statement in statements:
            opening, closing, declaration = statement.groups()
            if closing is not None:
                return Struct(end + -end % strictest, strictest, members), closing
            inner: Struct | None
            length = None
            if opening:
                inner, field = self._lay_out(name, statements)
                ctype = "struct"
            elif match := _VARIABLE.fullmatch(declaration):
                ctype, field = self.canonical(match[1]), match[2]
                inner = self.struct(ctype)
                if match[3]:
                    length = self._evaluate(match[3].replace("][", ")*(").translate(_BRACKETS))
            else:
                ctype, inner = "", None
            if inner:
                size, alignment = inner.size, inner.alignment
            elif ctype.endswith("*"):
                size = alignment = POINTER_SIZE
            elif is_number(ctype):
                size = alignment = int(ctype[1])
            else:
                raise Unverified(f"{name} has a member of unknown size, {declaration!r}")
            end += -end % alignment
            if inner and length is None:
                for path, member in inner.members.items():
                    members[f"{field}.{path}"] = member._replace(offset=end + member.offset)
            else:
                members[field] = Member(end, ctype, size, length)
            end += size * (length or 1)
            strictest = max(strictest, alignment)
        raise Unverified(f"the declaration of {name} has no end")
