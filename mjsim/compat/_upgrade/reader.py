"""Reads XML as leniently as MuJoCo 2.1 did, which no XML library does, and follows includes."""

import codecs
import os
import re

from mjsim.compat._upgrade.tree import COMMENT, Change, Document, Element, Place

MAX_DEPTH = 490  # MuJoCo's own parser stops at 500
MAX_FILES = 10_000
MAX_CHARACTERS = 64 << 20

_NAME = r"[^\W\d][\w.:-]*+"
_OPENING = re.compile(rf"<({_NAME})")
_CLOSING = re.compile(rf"</({_NAME})\s*+>")
_ATTRIBUTE = re.compile(rf"""\s*+({_NAME})\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s/>"']++))""")
_TAG_END = re.compile(r"\s*+(/?)>")
_ENTITY = re.compile(r"&(?:(lt|gt|amp|quot|apos)|#([0-9]{1,7})|#x([0-9a-fA-F]{1,6}));")
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
_SKIPPED = (("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>"), ("<!", ">"))
_FORBIDDEN = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff]")


def _character(entity: re.Match[str]) -> str:
    if entity[1]:
        return _ENTITIES[entity[1]]
    code = int(entity[2]) if entity[2] else int(entity[3], 16)
    return chr(code) if code <= 0x10FFFF and not _FORBIDDEN.match(chr(code)) else entity[0]


class _Parser:
    def __init__(self, text: str, file: str, changes: list[Change]) -> None:
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.file, self.changes = file, changes
        self.position, self.line = 0, 1

    def move(self, position: int) -> Place:
        self.line += self.text.count("\n", self.position, position)
        self.position = position
        return Place(self.file, self.line)

    def parse(self) -> Element:
        if bad := _FORBIDDEN.search(self.text):
            raise self.move(bad.start()).error(f"{bad[0]!r} is not text. Save the file as UTF-8.")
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
                    self.changes.append(Change(*place, "dropped a misplaced XML declaration"))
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
            element.attrs[name] = _ENTITY.sub(_character, match[2] or match[3] or match[4] or "")
            if match[4]:
                self.changes.append(Change(*here, f"{element.tag}: quoted the value of {name}"))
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


def read_text(path: str) -> str:
    if not os.path.exists(path):
        raise FileNotFoundError(f"There is no model file at {path}. Check the path.")
    if not os.path.isfile(path):
        raise ValueError(f"{path} is not a file. Give the path of the model's XML file.")
    with open(path, "rb") as file:
        content = file.read(4 * MAX_CHARACTERS + 1)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    try:
        return content.decode()
    except UnicodeDecodeError:  # 2.1 took any bytes, and these are mostly accents in comments
        return content.decode("cp1252", errors="replace")


class _Includer:
    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.changes: list[Change] = []
        self.files: list[str] = []
        self.characters = 0

    def parse(self, text: str, file: str) -> Element:
        self.files.append(file)
        self.characters += len(text)
        if len(self.files) > MAX_FILES or self.characters > MAX_CHARACTERS:
            raise Place(file, 1).error(
                f"A model may have {MAX_FILES:,} files and {MAX_CHARACTERS >> 20} MiB of XML."
            )
        return _Parser(text, file, self.changes).parse()

    def locate(self, include: Element) -> str:
        name = include.attrs.get("file", "").replace("\\", "/")
        # 2.1 looked beside the main file alone; today's MuJoCo also looks beside the includer.
        for folder in (self.directory, os.path.dirname(include.place.file)):
            if os.path.isfile(path := os.path.join(folder, name)):
                return path
        raise include.place.error(f'The included file "{name}" is not in {self.directory}.')

    def expand(self, root: Element) -> None:
        """Replaces each include with the children of its file's root."""
        # Each element comes with the files that it lies within, and its depth.
        pending = [(root, [os.path.realpath(root.place.file)], 1)]
        while pending:
            parent, outer_chain, depth = pending.pop()
            if depth > MAX_DEPTH + 1:
                raise parent.place.error(f"Elements may be nested at most {MAX_DEPTH} deep.")
            waiting = [(child, outer_chain) for child in reversed(parent.children)]
            parent.children = []
            while waiting:
                child, chain = waiting.pop()
                if child.tag != "include":
                    pending.append((parent.add(child), chain, depth + 1))
                    continue
                path = self.locate(child)
                if (real := os.path.realpath(path)) in chain:
                    raise child.place.error(f"{path} includes itself. Remove this include.")
                included = self.parse(read_text(path), path)
                waiting += [(each, [*chain, real]) for each in reversed(included.children)]


def read(text: str, file: str, directory: str) -> tuple[Document, list[str]]:
    """Parses a model whose relative paths start at `directory`. Also returns the files read."""
    includer = _Includer(directory)
    root = includer.parse(text, file)
    includer.expand(root)
    return Document(root, directory, includer.changes), includer.files
