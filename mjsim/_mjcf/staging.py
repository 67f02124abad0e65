"""Hands a model's files to MuJoCo.

Every release takes files in memory as a dict, but tells them apart by their last part alone. So an
XML file goes in under a name of its own, and whatever names it is rewritten. Lines do not move.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import NamedTuple

import mujoco

from mjsim._mjcf.files import Resolver, XmlFile, base_name
from mjsim._mjcf.text import COMMENT_PATTERN, without_declarations
from mjsim._mjcf.tree import Place, quote, unescape

ALIAS = re.compile(r"mjsim-part-\d+-")

_VALUE = r"""(?:"[^"<]*"|'[^'<]*')"""
_TAG = re.compile(
    rf"{COMMENT_PATTERN}|<!\[CDATA\[.*?(?:\]\]>|\Z)"
    r"|<((?i:include)|model|compiler|mesh|hfield|skin|texture|flexcomp)"
    rf"((?:\s*[\w:.-]+\s*=\s*{_VALUE})+)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rf"([\w:.-]+)\s*=\s*({_VALUE})")
_XML_TYPE = re.compile(r"""content_type\s*=\s*["']text/xml""")
# A <model> with one of these endings is MuJoCo's to decode.
_ARCHIVES = (".mjz", ".zip")
_NOT_XML = (*_ARCHIVES, ".obj", ".stl", ".msh", ".usd", ".usda", ".usdc", ".usdz")


class _Reference(NamedTuple):
    """An attribute that names a file or a folder."""

    tag: str
    attribute: str
    value: str
    span: tuple[int, int]  # of the value, with its quotes
    place: Place
    typed_as_xml: bool  # by its content_type

    def names_xml(self) -> bool:
        if self.tag == "model":
            return self.typed_as_xml or not self.value.lower().endswith(_NOT_XML)
        return self.tag == "include"

    def names_archive(self) -> bool:
        return self.tag == "model" and not self.names_xml() and self.value.endswith(_ARCHIVES)


def _references(file: XmlFile) -> Iterator[_Reference]:
    line, position = 1, 0
    for tag in _TAG.finditer(file.text):
        for found in _ATTRIBUTE.finditer(file.text, *tag.span(2)) if tag[1] else ():
            if found[1].startswith("file") or found[1].endswith("dir"):
                line += file.text.count("\n", position, tag.start())
                position, place = tag.start(), Place(file.name, line)
                value = unescape(found[2][1:-1])
                is_xml = bool(_XML_TYPE.search(tag[2]))
                yield _Reference(tag[1].lower(), found[1], value, found.span(2), place, is_xml)


def _alias(file: XmlFile, number: int) -> str:
    """Keeps the folder, since MuJoCo looks for meshes beside the file that names them."""
    folder, name = os.path.split(file.name)
    return os.path.join(folder, f"mjsim-part-{number}-{name}")


class Staging:
    """A model with all the XML that it names. Making one refuses cycles and ambiguous names."""

    def __init__(self, main: XmlFile, assets: Mapping[str, bytes]) -> None:
        self.files = [main]
        self.models: list[XmlFile] = []  # those that a <model> names, outer ones first
        self._resolver = Resolver(assets)
        self._aliases = {main: _alias(main, 0)}
        self._edits: dict[XmlFile, dict[tuple[int, int], str]] = {}
        self._settings: dict[XmlFile, dict[str, str]] = {main: {}}  # a model's files share one
        self._namesakes: list[tuple[XmlFile, _Reference]] = []
        for file in self.files:  # which grows
            self._follow(file)

    def _follow(self, file: XmlFile) -> None:
        self._edits[file] = edits = {}
        named: dict[str, str] = {}  # so that MuJoCo still sees a file that is included twice
        for reference in _references(file):
            tag, attribute, value, span, place, _ = reference
            if reference.names_archive():
                self._check_archive(file, reference)
            if tag == "compiler":
                self._settings[file][attribute] = value
            elif tag == "include" and value in named:
                edits[span] = named[value]
            elif reference.names_xml():
                if part := self._resolver.open(value, file, place, is_model=tag == "model"):
                    edits[span] = self._aliases[part] = _alias(part, len(self.files))
                    self.files.append(part)
                    if tag == "model":
                        self.models.append(part)
                        self._settings[part] = {}
                    else:
                        named[value], self._settings[part] = edits[span], self._settings[file]
            elif len(self._resolver.namesakes.get(base_name(value), ())) > 1:
                self._namesakes.append((file, reference))

    def _check_archive(self, file: XmlFile, reference: _Reference) -> None:
        """MuJoCo reads an attached archive by itself, and a cycle there overflows its stack."""
        pending = [(file, reference)]
        while pending:
            file, reference = pending.pop()
            where = reference.value, file, reference.place
            if reference.names_archive():
                part = self._resolver.open_archive(*where)
            elif reference.names_xml():
                part = self._resolver.open(*where, is_model=reference.tag == "model")
            else:
                continue
            pending += [(part, inner) for inner in _references(part)] if part else []

    def _asset_of(self, file: XmlFile, reference: _Reference) -> str:
        settings = self._settings[file]
        setting = "texturedir" if reference.tag == "texture" else "meshdir"
        inner = "" if reference.tag == "model" else settings.get(setting, settings.get("assetdir"))
        folders = [
            os.path.join(outer, inner or "") for outer in (file.folder, os.path.dirname(file.name))
        ]
        key = self._resolver.find_asset(reference.value, folders, reference.place)
        assert key is not None
        return key

    def _other_assets(self, cleanup: ExitStack) -> dict[str, bytes]:
        """Returns the meshes, textures and the like, of which no two may share a name."""
        assets, namesakes = self._resolver.assets, self._resolver.namesakes
        chosen = {name: keys[0] for name, keys in namesakes.items() if len(keys) == 1}
        uses: dict[str, dict[str, list[tuple[XmlFile, _Reference]]]] = {}
        for use in self._namesakes:
            key = self._asset_of(*use)
            uses.setdefault(base_name(key), {}).setdefault(key, []).append(use)
        for name, by_key in uses.items():
            if len(by_key) == 1:
                (chosen[name],) = by_key
                continue
            # These go to disk: an alias would rename a mesh that is named after its file.
            for key, key_uses in by_key.items():
                folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mjsim-"))
                for file, reference in key_uses:
                    path = os.path.join(folder, reference.value.replace("\\", "/").split("/")[-1])
                    self._edits[file][reference.span] = path
                    with open(path, "wb") as stream:
                        stream.write(assets[key])
        return {os.path.basename(key.replace("\\", "/")): assets[key] for key in chosen.values()}

    def _edited(self, file: XmlFile) -> bytes:
        pieces: list[str] = []
        position = 0
        for (start, end), value in sorted(self._edits[file].items()):
            pieces += file.text[position:start], quote(value)
            position = end
        text = "".join([*pieces, file.text[position:]])
        # Old releases take no empty file.
        return without_declarations(text).encode() or b" "

    def compile(self) -> mujoco.MjModel:
        main = self.files[0]
        if all(file.readable_in_place for file in self.files) and not self._resolver.assets:
            return mujoco.MjModel.from_xml_path(main.name)
        with ExitStack() as cleanup:
            contents = self._other_assets(cleanup)
            for file in self.files:
                contents[os.path.basename(self._aliases[file])] = self._edited(file)
            name = os.path.basename(self._aliases[main])
            return mujoco.MjModel.from_xml_path(os.path.join(main.folder, name), contents)
