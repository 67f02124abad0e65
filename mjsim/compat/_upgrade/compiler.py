"""Hands a tree to MuJoCo, and traces its complaints back to the old files."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import mujoco

from mjsim._core.errors import MujocoException
from mjsim._mjcf.tree import Element, Listing, cause_in
from mjsim.compat._upgrade.document import Document


class DocumentXml(Listing):
    """The text of a document, for MuJoCo to parse and compile."""

    def __init__(self, document: Document, skip: tuple[str, ...] = ()) -> None:
        super().__init__(document.root, skip)
        self._document = document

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
        text = cause_in(str(error))
        if element := self.element(str(error)):
            # What MuJoCo saw may not be what the file says.
            edits = [each.text for each in self._document.changes if each[:2] == element.place]
            return element.place.error(f"{text} ({'; '.join(edits[:3])})" if edits else text)
        return MujocoException(f"{self._document.root.place.file}: {text}")


class Compiled:
    """A document compiled, with the element behind each part of the model."""

    def __init__(self, document: Document) -> None:
        self._source = DocumentXml(document)
        self.spec = self._source.parse()
        self.model = self._source.compile(self.spec)

    def elements(self, parts: Iterable[Any]) -> dict[int, Element]:
        """Returns the elements of one of the spec's lists, such as `geoms`, by their ids."""
        found = ((part.id, self._source.element(part.info)) for part in parts)
        return {index: element for index, element in found if element and index >= 0}
