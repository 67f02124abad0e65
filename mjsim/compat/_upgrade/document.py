"""A model that is being upgraded: its settings, its default classes and the log of changes."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mjsim._mjcf.tree import Element

ORIENTATIONS = ("axisangle", "xyaxes", "zaxis", "euler")  # the alternatives to quat
ACTUATORS = ("general", "motor", "position", "velocity", "cylinder", "muscle")
HUGE = 1e100  # products of smaller numbers do not overflow

# Elements that share one entry of a default class.
_DEFAULT_KIND = {
    **dict.fromkeys(ACTUATORS, "general"),
    **dict.fromkeys(("fixed", "spatial"), "tendon"),
}


class Change(NamedTuple):
    """One edit that an upgrade made, and the place in the old model that called for it."""

    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.text}"


def format_numbers(values: ArrayLike) -> str:
    """Writes numbers so that they read back exactly."""
    return " ".join(re.sub(r"\.0$", "", repr(float(value) + 0.0)) for value in np.ravel(values))


class Document:
    """A model with its includes in place, and the log of what was changed in it."""

    def __init__(self, root: Element, directory: str, changes: list[Change]) -> None:
        self.root, self.directory, self.changes = root, directory, changes
        self._classes: dict[str, dict[str, dict[str, str]]] = {}

    def note(self, element: Element, text: str) -> None:
        self.changes.append(Change(*element.place, f"{element}: {text}"))

    def in_world(self, *tags: str) -> list[Element]:
        """Returns the elements with these tags, from all of the tree of bodies."""
        worlds = self.root.find("worldbody")
        return [each for world in worlds for each in world.walk() if each.tag in tags]

    def setting(self, path: str, name: str, fallback: str = "") -> str:
        """Returns a global setting such as ("option/flag", "gravity"). The last one given holds."""
        given = [
            each.attrs[name] for each in self.root.find(*path.split("/")) if name in each.attrs
        ]
        return given[-1] if given else fallback

    def take_setting(self, path: str, name: str) -> Element | None:
        """Removes a global setting, and returns the last element that had it."""
        holders = [each for each in self.root.find(*path.split("/")) if name in each.attrs]
        for holder in holders:
            del holder.attrs[name]
        return holders[-1] if holders else None

    def put_setting(self, path: str, name: str, value: str) -> Element:
        self.take_setting(path, name)
        element = self.root
        for tag in path.split("/"):
            found = element.find(tag)
            element = found[-1] if found else element.add(Element(tag, {}, element.place))
        element.attrs[name] = value
        return element

    def read_defaults(self) -> None:
        """Works out the default classes, for `inherited` and `value`."""
        self._classes = {"main": {}}
        for top in self.root.find("default"):
            for node in top.walk():
                if node.tag != "default":
                    continue
                assert node.parent
                base = self._classes.get(node.parent.attrs.get("class", "main"), {})
                entries = {kind: dict(attrs) for kind, attrs in base.items()}
                for entry in node.children:
                    kind = _DEFAULT_KIND.get(entry.tag, entry.tag)
                    entries.setdefault(kind, {}).update(entry.attrs)
                self._classes[node.attrs.get("class", "main")] = entries

    def inherited(self, element: Element) -> dict[str, str]:
        """Returns the attributes that an element's default class gives it."""
        name = element.attrs.get("class")
        if element.parent and element.parent.tag == "default":
            outer = element.parent.parent
            if not outer or outer.tag != "default":
                return {}
            name = outer.attrs.get("class")
        for ancestor in element.ancestors():
            name = name or ancestor.attrs.get("childclass")
        entries = self._classes.get(name or "main", {})
        return entries.get(_DEFAULT_KIND.get(element.tag, element.tag), {})

    def value(self, element: Element, name: str, fallback: str = "") -> str:
        if name in element.attrs:
            return element.attrs[name]
        return self.inherited(element).get(name, fallback)

    def numbers(self, element: Element, name: str, fallback: str) -> NDArray[np.float64]:
        """Returns an attribute that must hold as many numbers as `fallback`."""
        return numbers(element, name, self.value(element, name, fallback), len(fallback.split()))

    def masks(self, geom: Element) -> tuple[int, int]:
        """Returns a geom's contype and conaffinity."""
        contype, conaffinity = (
            self.numbers(geom, name, "1") for name in ("contype", "conaffinity")
        )
        return int(contype[0]), int(conaffinity[0])


def numbers(element: Element, name: str, text: str, count: int) -> NDArray[np.float64]:
    try:
        values = np.array([float(word) for word in text.split()])
    except ValueError:
        values = np.empty(0)
    if len(values) != count or not (abs(values) < HUGE).all():
        raise element.place.error(
            f'{name} of {element} must be {count} number(s) under {HUGE:g}, not "{text}".'
        )
    return values
