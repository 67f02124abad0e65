"""A model as a tree of elements that remember their file and line, and the way back to text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mjsim._core.errors import MujocoException

COMMENT = "!--"
FORBIDDEN = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff]")

_ENTITY = re.compile(r"&(?:(lt|gt|amp|quot|apos)|#([0-9]{1,7})|#x([0-9a-fA-F]{1,6}));")
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
_ESCAPES = str.maketrans(
    {
        "&": "&amp;",
        "<": "&lt;",
        ">": "&gt;",
        '"': "&quot;",
        "\n": "&#10;",
        "\r": "&#13;",
        "\t": "&#9;",
    }
)
_LINE = re.compile(r",? ?\bline(?: number)?[ =]+(\d+)(?:, column = -?\d+)?", re.IGNORECASE)


def _character(entity: re.Match[str]) -> str:
    if entity[1]:
        return _ENTITIES[entity[1]]
    code = int(entity[2]) if entity[2] else int(entity[3], 16)
    return chr(code) if code <= 0x10FFFF and not FORBIDDEN.match(chr(code)) else entity[0]


def unescape(value: str) -> str:
    return _ENTITY.sub(_character, value)


def quote(value: str) -> str:
    return f'"{value.translate(_ESCAPES)}"'


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"

    def error(self, message: str) -> MujocoException:
        return MujocoException(f"{self}: {message}")


class Element:
    __slots__ = ("attrs", "children", "parent", "place", "tag")

    def __init__(self, tag: str, attrs: dict[str, str], place: Place) -> None:
        self.tag, self.attrs, self.place = tag, attrs, place
        self.children: list[Element] = []
        self.parent: Element | None = None

    def __str__(self) -> str:
        return f'{self.tag} "{self.attrs["name"]}"' if "name" in self.attrs else self.tag

    def add(self, child: Element, index: int | None = None) -> Element:
        child.parent = self
        self.children.insert(len(self.children) if index is None else index, child)
        return child

    def remove(self) -> None:
        assert self.parent
        self.parent.children.remove(self)

    def find(self, *path: str) -> list[Element]:
        """Returns the elements at this path of tags."""
        found = [self]
        for tag in path:
            found = [child for each in found for child in each.children if child.tag == tag]
        return found

    def walk(self) -> Iterator[Element]:
        """Yields this element and its descendants, in the order of the file."""
        pending = [self]
        while pending:
            element = pending.pop()
            yield element
            pending += reversed(element.children)

    def ancestors(self) -> Iterator[Element]:
        element = self.parent
        while element:
            yield element
            element = element.parent


def _lines(root: Element, skip: Iterable[str]) -> list[tuple[str, Element]]:
    """Writes a tree as lines of XML, each with its element, leaving out the tags in `skip`."""
    written: list[tuple[str, Element]] = []
    pending = [(root, "", False)]
    while pending:
        element, indent, closing = pending.pop()
        if closing:
            written.append((f"{indent}</{element.tag}>", element))
        elif element.tag == COMMENT:
            text = element.attrs["text"].replace("--", "- -").replace("--", "- -")
            written += [(line, element) for line in f"{indent}<!-- {text} -->".split("\n")]
        else:
            # Misplaced ones stay, for MuJoCo to report.
            skipped = skip if element.tag in ("mujoco", "asset", "default") else ()
            children = [child for child in element.children if child.tag not in skipped]
            attrs = "".join(f" {name}={quote(text)}" for name, text in element.attrs.items())
            written.append((f"{indent}<{element.tag}{attrs}{'>' if children else '/>'}", element))
            if children:
                pending.append((element, indent, True))
                pending += [(child, indent + "  ", False) for child in reversed(children)]
    return written


def line_in(message: str) -> int:
    """Returns the line that one of MuJoCo's messages names, or 0."""
    numbers = _LINE.findall(message)
    return int(numbers[-1]) if numbers else 0


def cause_in(message: str) -> str:
    """Returns one of MuJoCo's messages as a single line, without its line number."""
    text = re.sub(r"^(XML )?Error: ", "", _LINE.sub("", message))
    return "; ".join(part for line in text.splitlines() if (part := line.strip(" .")))


class Listing:
    """A tree as text, with the element behind each of its lines."""

    def __init__(self, root: Element, skip: Iterable[str] = ()) -> None:
        written = _lines(root, skip)
        self.text = "".join(f"{line}\n" for line, _ in written)
        self._elements = [element for _, element in written]

    def element(self, message: str) -> Element | None:
        """Returns the element that an error, or the `info` of a part of a spec, points at."""
        line = line_in(message)
        return self._elements[line - 1] if 1 <= line <= len(self._elements) else None
