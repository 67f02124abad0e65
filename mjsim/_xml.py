"""Reads model files as people save them, and finds the file and line behind MuJoCo's errors."""

import codecs
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from xml.sax.saxutils import quoteattr, unescape

from mjsim._core.errors import MujocoWarning

_SIGNATURES = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
    (b"<\0\0\0", "utf-32-le"),
    (b"\0\0\0<", "utf-32-be"),
    (b"<\0", "utf-16-le"),
    (b"\0<", "utf-16-be"),
)
_DECLARED = re.compile(rb"""<\?xml\s[^>]{0,200}?encoding\s*=\s*["']([\w.:-]+)""")
_DECLARATION = re.compile(r"<\?xml\s[^<>]*\?>")
# An unfinished comment runs to the end, which keeps every search linear.
_COMMENT = r"<!--.*?(?:-->|\Z)"
_REFERENCE = re.compile(
    _COMMENT + r"""|<(include|model)\b[^<>]*?\sfile\s*=\s*("[^"<]*"|'[^'<]*')[^<>]*>""", re.DOTALL
)
_TAG = re.compile(_COMMENT + r"|(</?\w[^<>]*>)", re.DOTALL)

Place = tuple[str, int]


def _encoding(content: bytes, name: str) -> str:
    for signature, encoding in _SIGNATURES:
        if content.startswith(signature):
            return encoding
    declared = _DECLARED.search(content, 0, 4096)
    encoding = declared[1].decode() if declared else "utf-8"
    try:
        # Some tools declare UTF-16 and then save single bytes.
        return encoding if "<".encode(encoding) == b"<" else "utf-8"
    except (LookupError, UnicodeError):
        raise ValueError(
            f"{name}, line 1: the encoding {encoding!r} is unknown. Save the file as UTF-8."
        ) from None


def decode(content: bytes, name: str) -> str:
    """Follows the byte-order mark or the declaration, and otherwise reads UTF-8."""
    encoding = _encoding(content, name)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = f"{name}, line {line}: the text is not {encoding}."
    if encoding.lower() not in ("utf-8", "utf8", "ascii", "us-ascii") or b"\0" in content:
        raise ValueError(f"{problem} Save the file as UTF-8.")
    text = content.decode("cp1252", errors="replace")
    if not re.sub(_COMMENT, "", text, flags=re.DOTALL).isascii():
        message = f"{problem} It was read as Windows-1252; save it as UTF-8 if names look wrong."
        warnings.warn(message, MujocoWarning, stacklevel=1)
    return text


def tidy(text: str) -> str:
    """Removes what MuJoCo's parser trips on, and keeps the line numbers."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)


class Sources:
    """A model's text and, by absolute path or asset name, that of all the XML which it includes."""

    def __init__(self, name: str, text: str, folder: str, assets: Mapping[str, bytes]) -> None:
        self.name = name
        self.texts: dict[str, str] = {}
        self.rewritten: set[str] = set()  # files on disk that MuJoCo could not read itself
        self._assets = {os.path.basename(key).lower(): key for key in assets}
        self._contents = assets
        self._add(name, text, folder, folder)

    def _add(self, name: str, text: str, top: str, folder: str) -> None:
        def follow(found: re.Match[str]) -> str:
            given = unescape(found[2][1:-1]).replace("\\", "/") if found[1] else ""
            path = self._find(given, top, folder) if given else None
            if path is None or (found[1] == "model" and not path.lower().endswith(".xml")):
                return found[0]
            if path not in self.texts:
                own = os.path.dirname(path)
                self._add(path, self._read(path), own if found[1] == "model" else top, own)
            # Whole paths, because MuJoCo matches files in memory by their last part if it must.
            return found[0].replace(found[2], quoteattr(path))

        self.texts[name] = ""  # stops a cycle
        self.texts[name] = _REFERENCE.sub(follow, tidy(text))

    def _find(self, given: str, top: str, folder: str) -> str | None:
        if given in self._contents:
            return given
        if asset := self._assets.get(os.path.basename(given).lower()):
            return asset
        paths = (os.path.abspath(os.path.join(start, given)) for start in (top, folder))
        return next((path for path in paths if os.path.isfile(path)), None)

    def _read(self, path: str) -> str:
        if path in self._contents:
            return decode(self._contents[path], path)
        with open(path, "rb") as file:
            content = file.read()
        text = decode(content, path)
        if needs_rewriting(content, text):
            self.rewritten.add(path)
        return text

    def flattened(self) -> tuple[str, list[Place]]:
        """Returns the model as one text, and where each of its lines came from."""
        lines = list(self._lines(self.name, self.texts[self.name], {self.name}))
        return "\n".join(line for line, _ in lines), [place for _, place in lines]

    def _lines(self, name: str, text: str, seen: set[str]) -> Iterator[tuple[str, Place]]:
        def between(start: int, end: int) -> Iterator[tuple[str, Place]]:
            lines = enumerate(text[start:end].split("\n"), text.count("\n", 0, start) + 1)
            return ((line, (name, number)) for number, line in lines)

        position = 0
        for found in _REFERENCE.finditer(text):
            path = unescape(found[2][1:-1]) if found[1] == "include" else ""
            if path in self.texts and path not in seen and found[0].endswith("/>"):
                seen.add(path)
                yield from between(position, found.start())
                yield from self._lines(path, _without_root(self.texts[path]), seen)
                position = found.end()
        yield from between(position, len(text))


def needs_rewriting(content: bytes, text: str) -> bool:
    late_declaration = _DECLARATION.search(text.lstrip("\ufeff").lstrip(), 1)
    return bool(late_declaration) or text.encode() != content or "\r" in text.replace("\r\n", "")


def _without_root(text: str) -> str:
    tags = [found for found in _TAG.finditer(text) if found[1]]
    if len(tags) < 2:
        return text
    return "\n" * text.count("\n", 0, tags[0].end()) + text[tags[0].end() : tags[-1].start()]
