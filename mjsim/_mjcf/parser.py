"""Reads XML as leniently as MuJoCo 2.1 did, which no XML library does, and follows includes."""

from __future__ import annotations

import re
from typing import List, Tuple

from mjsim._mjcf.files import Resolver, XmlFile
from mjsim._mjcf.tree import COMMENT, FORBIDDEN, Element, Place, unescape

MAX_DEPTH = 490  # MuJoCo's own parser stops at 500

# What was forgiven, and where.
Repairs = List[Tuple[Place, str]]

_NAME = r"[^\W\d][\w.:-]*"
_OPENING = re.compile(rf"<({_NAME})")
_CLOSING = re.compile(rf"</({_NAME})\s*>")
_ATTRIBUTE = re.compile(rf"""\s*({_NAME})\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/>"']+))""")
_TAG_END = re.compile(r"\s*(/?)>")
_SKIPPED = (("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>"), ("<!", ">"))


class _Parser:
    def __init__(self, file: XmlFile, repairs: Repairs) -> None:
        self.text, self.file, self.repairs = file.text, file.name, repairs
        self.position, self.line = 0, 1

    def move(self, position: int) -> Place:
        self.line += self.text.count("\n", self.position, position)
        self.position = position
        return Place(self.file, self.line)

    def parse(self) -> Element:
        if bad := FORBIDDEN.search(self.text):
            raise self.move(bad.start()).error(f"{bad[0]!r} is not text. Is this a model file?")
        top = current = Element("", {}, self.move(0))
        depth = 0
        while (start := self.text.find("<", self.position)) >= 0:
            place = self.move(start)
            if self.skip(current, place):
                continue
            if closing := _CLOSING.match(self.text, start):
                if not current.parent:
                    raise place.error(f"</{closing[1]}> closes nothing.")
                if closing[1] != current.tag:
                    raise place.error(
                        f"</{closing[1]}> does not close <{current.tag}> of line "
                        f"{current.place.line}."
                    )
                self.move(closing.end())
                element, current, depth = current, current.parent, depth - 1
            else:
                element, is_open = self.opening(place)
                current.add(element)
                if is_open:
                    current, depth = element, depth + 1
                if depth > MAX_DEPTH:
                    raise place.error(f"Elements may be nested at most {MAX_DEPTH} deep.")
            if not depth:
                # A licence usually stands in a comment before the root.
                for comment in reversed(top.children[:-1]):
                    element.add(comment, 0)
                element.parent = None
                return element
        if depth:
            raise current.place.error(f"<{current.tag}> is never closed.")
        raise top.place.error("There is no XML element. A model starts with <mujoco>.")

    def skip(self, parent: Element, place: Place) -> bool:
        """Passes a comment or declaration, if there is one."""
        for opening, ending in _SKIPPED:
            if self.text.startswith(opening, self.position):
                start = self.position + len(opening)
                end = self.text.find(ending, start)
                if end < 0:
                    raise place.error(f"{opening} has no {ending} to end it.")
                if opening == "<!--":
                    parent.add(Element(COMMENT, {"text": self.text[start:end].strip()}, place))
                elif opening == "<?" and (parent.children or parent.tag):
                    self.repairs.append((place, "dropped a misplaced XML declaration"))
                self.move(end + len(ending))
                return True
        return False

    def opening(self, place: Place) -> tuple[Element, bool]:
        """Reads a start tag, and says whether an end tag must follow."""
        match = _OPENING.match(self.text, self.position)
        if not match:
            raise place.error(f"A tag should start at {self.excerpt()}.")
        element = Element(match[1], {}, place)
        self.move(match.end())
        while match := _ATTRIBUTE.match(self.text, self.position):
            name, here = match[1], self.move(match.start(1))
            if name in element.attrs:
                raise here.error(f"<{element.tag}> has {name} twice. Remove one.")
            element.attrs[name] = unescape(match[2] or match[3] or match[4] or "")
            if match[4]:
                self.repairs.append((here, f"{element.tag}: quoted the value of {name}"))
            self.move(match.end())
        end = _TAG_END.match(self.text, self.position)
        if not end:
            here = self.move(len(self.text) - len(self.text[self.position :].lstrip()))
            raise here.error(
                f'<{element.tag}> of line {place.line} needs name="value" or its closing bracket '
                f"at {self.excerpt()}."
            )
        self.move(end.end())
        return element, not end[1]

    def excerpt(self) -> str:
        rest = self.text[self.position : self.position + 30].partition("\n")[0]
        return repr(rest) if rest else "the end of the file"


def parse(file: XmlFile, repairs: Repairs) -> Element:
    return _Parser(file, repairs).parse()


def read(main: XmlFile, resolver: Resolver, repairs: Repairs) -> tuple[Element, list[XmlFile]]:
    """Parses a model, with each include replaced by what it names. Also returns the files read."""
    root, files = parse(main, repairs), [main]
    pending = [(root, main, 1)]
    while pending:
        parent, outer_file, depth = pending.pop()
        if depth > MAX_DEPTH + 1:
            raise parent.place.error(f"Elements may be nested at most {MAX_DEPTH} deep.")
        waiting = [(child, outer_file) for child in reversed(parent.children)]
        parent.children = []
        while waiting:
            child, file = waiting.pop()
            if child.tag != "include":
                pending.append((parent.add(child), file, depth + 1))
                continue
            name = child.attrs.get("file", "")
            included = resolver.open(name, file, child.place, is_model=False)
            if not included:
                raise child.place.error(f'The included file "{name}" is not in {file.folder}.')
            files.append(included)
            waiting += [(each, included) for each in reversed(parse(included, repairs).children)]
    return root, files
