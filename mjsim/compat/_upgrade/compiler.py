"""Hands a tree to MuJoCo, and traces its complaints back to the old files."""

import re
from collections.abc import Iterable
from typing import Any

import mujoco

from mjsim._core.errors import MujocoException
from mjsim.compat._upgrade.tree import Document, Element, lines

_LINE = re.compile(r",? ?\bline(?: number)?[ =]+(\d+)", re.IGNORECASE)


class Source:
    """The text of a document, with the element behind each of its lines."""

    def __init__(self, document: Document, skip: tuple[str, ...] = ()) -> None:
        written = lines(document.root, skip)
        self.text = "".join(f"{line}\n" for line, _ in written)
        self._elements = [element for _, element in written]
        self._document = document

    def element(self, message: str) -> Element | None:
        """Returns the element that an error, or the `info` of a part of a spec, points at."""
        numbers = [int(number) for number in _LINE.findall(message)]
        if numbers and 1 <= numbers[-1] <= len(self._elements):
            return self._elements[numbers[-1] - 1]
        return None

    def parse(self) -> mujoco.MjSpec:
        try:
            spec = mujoco.MjSpec.from_string(self.text)
        except (ValueError, mujoco.FatalError) as error:
            raise self._traced(error) from None
        spec.modelfiledir = self._document.directory
        return spec

    def compile(self, spec: mujoco.MjSpec) -> mujoco.MjModel:
        try:
            return spec.compile()
        except (ValueError, mujoco.FatalError) as error:
            raise self._traced(error) from None

    def _traced(self, error: Exception) -> MujocoException:
        text = re.sub(r"^(XML )?Error: ", "", _LINE.sub("", str(error)))
        text = "; ".join(line.strip() for line in text.splitlines() if line.strip())
        if element := self.element(str(error)):
            # What MuJoCo saw may not be what the file says.
            edits = [each.text for each in self._document.changes if each[:2] == element.place]
            return element.place.error(f"{text} ({'; '.join(edits[:3])})" if edits else text)
        return MujocoException(f"{self._elements[0].place.file}: {text}")


class Compiled:
    """A document compiled, with the element behind each part of the model."""

    def __init__(self, document: Document) -> None:
        self._source = Source(document)
        self.spec = self._source.parse()
        self.model = self._source.compile(self.spec)

    def elements(self, parts: Iterable[Any]) -> dict[int, Element]:
        """Returns the elements of one of the spec's lists, such as `geoms`, by their ids."""
        found = ((part.id, self._source.element(part.info)) for part in parts)
        return {index: element for index, element in found if element and index >= 0}
