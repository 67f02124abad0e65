"""Finds and reads the files that a model names, in memory or on disk."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath

from mjsim._mjcf.text import decode, mujoco_reads_alike, with_plain_lines
from mjsim._mjcf.tree import Place

MAX_CHAIN = 1000  # MuJoCo follows files by recursion, and 3,000 overflow its stack
# Files that include others twice can multiply without bound.
MAX_REPEATS = 10_000
MAX_REPEATED_CHARACTERS = 64 << 20


@dataclass(eq=False)
class XmlFile:
    """One use of an XML file in a model."""

    name: str  # a path, an asset's name, or what errors call a text
    text: str
    folder: str  # that of the model which it is part of: relative paths start there
    parent: XmlFile | None = None  # the file that names it
    identity: str = ""  # the same for every path to it
    readable_in_place: bool = False  # MuJoCo would find and read the same text by itself

    def chain(self) -> Iterator[XmlFile]:
        """Yields this file, the one that names it, and so on."""
        file: XmlFile | None = self
        while file:
            yield file
            file = file.parent


def absolute(path: str) -> str:
    """Removes `..` as `open` does: after a link, it leads to the folder above the link's target."""
    result = ""
    for part in PurePath(path if os.path.isabs(path) else os.path.join(os.getcwd(), path)).parts:
        if part == "..":
            result = os.path.dirname(os.path.realpath(result) if os.path.islink(result) else result)
        else:
            result = os.path.join(result, part)
    return result


def from_text(name: str, text: str, folder: str = "") -> XmlFile:
    return XmlFile(name, with_plain_lines(text), folder)


def from_disk(path: str) -> XmlFile:
    with open(path, "rb") as stream:
        content = stream.read()
    file = from_text(path, decode(content, path), os.path.dirname(absolute(path)))
    file.identity = os.path.realpath(path)
    file.readable_in_place = mujoco_reads_alike(content, file.text)
    return file


def _normal(name: str) -> str:
    return os.path.normpath(name.replace("\\", "/"))


def base_name(name: str) -> str:
    """Returns all that MuJoCo compares of the name of a file in memory."""
    return name.replace("\\", "/").rpartition("/")[2].lower()


class Resolver:
    """Looks among `assets` first, and then on disk."""

    def __init__(self, assets: Mapping[str, bytes], *, links_first: bool = False) -> None:
        """Today's MuJoCo cancels `link/..` in a name. With `links_first` it is read as 2.1 did."""
        self.assets = assets
        self.namesakes: dict[str, list[str]] = {}
        for key in assets:
            self.namesakes.setdefault(base_name(key), []).append(key)
        self._spellings = (absolute,) if links_first else (os.path.abspath, absolute)
        self._members: dict[str, bytes] = {}  # of attached archives, by "archive/member"
        self._seen: set[str] = set()
        self._repeats = self._repeated_characters = 0

    def find_asset(self, given: str, folders: Iterable[str], place: Place) -> str | None:
        """Returns the key of the asset that is meant. Folders only tell namesakes apart."""
        keys = self.namesakes.get(base_name(given), [])
        if len(keys) < 2:
            return keys[0] if keys else None
        paths = [_normal(os.path.join(folder, given.replace("\\", "/"))) for folder in folders]
        for path in (*paths, _normal(given)):
            if exact := [key for key in keys if _normal(key) == path]:
                keys = exact
                break
        else:
            ending = f"/{_normal(given)}".lower()
            keys = [key for key in keys if f"/{_normal(key)}".lower().endswith(ending)] or keys
        if any(self.assets[key] != self.assets[keys[0]] for key in keys):
            raise place.error(
                f'"{given}" is ambiguous: it could be {" or ".join(sorted(keys))}. Name the file '
                "with its folder."
            )
        return keys[0]

    def open(self, given: str, parent: XmlFile, place: Place, *, is_model: bool) -> XmlFile | None:
        """Reads the file that an <include> or a <model> at `place` names, if there is one."""
        paths, key = self._locate(given, parent, place)
        if member := next((path for path in paths if path in self._members), None):
            file = self._from_member(member)
        elif key is not None:
            file = from_text(key, decode(self.assets[key], key), os.path.dirname(key))
            file.identity = f"asset {key}"
        elif found := next(filter(os.path.isfile, paths), None):
            file = from_disk(found)
            file.readable_in_place &= found in paths[:2]  # as MuJoCo spells them
        else:
            return None
        file.parent = parent
        if not is_model:
            file.folder = parent.folder
        self._check(file, place)
        return file

    def open_archive(self, given: str, parent: XmlFile, place: Place) -> XmlFile | None:
        """Reads the main file of an attached archive, which from then on counts as a folder."""
        from mjsim._mjcf import zips  # zipfile is slow to import

        paths, key = self._locate(given, parent, place)
        source: str | io.BytesIO
        if path := next((path for path in paths if path in self._members), None):
            source = io.BytesIO(self._members[path])
        elif key is not None:
            path, source = paths[0], io.BytesIO(self.assets[key])
        elif path := next(filter(os.path.isfile, paths), None):
            source = path
        else:
            return None
        try:
            members = zips.read_members(source)
        except ValueError as error:
            raise place.error(f"{given}: {error}") from None
        self._members.update({_normal(f"{path}/{name}"): members[name] for name in members})
        if not (main := zips.main_member(path, members)):
            return None
        file = self._from_member(_normal(f"{path}/{main}"))
        file.parent = parent
        self._check(file, place)
        return file

    def _locate(self, given: str, parent: XmlFile, place: Place) -> tuple[list[str], str | None]:
        """Returns the paths that a name may stand for, and the key of its asset."""
        given = given.replace("\\", "/")
        folders = parent.folder, os.path.dirname(parent.name)
        paths = [spell(os.path.join(each, given)) for spell in self._spellings for each in folders]
        return paths, self.find_asset(given, folders, place)

    def _from_member(self, path: str) -> XmlFile:
        text = self._members[path].decode(errors="replace")  # MuJoCo reads it, as UTF-8
        file = from_text(path, text, os.path.dirname(path))
        file.identity = os.path.realpath(path)
        return file

    def _check(self, file: XmlFile, place: Place) -> None:
        chain = list(file.chain())
        identities = [each.identity for each in chain]
        if file.identity in identities[1:]:
            cycle = reversed(chain[: identities.index(file.identity, 1) + 1])
            names = " -> ".join(os.path.basename(each.name) for each in cycle)
            raise place.error(f"{file.name} includes itself, in the cycle {names}. Remove this.")
        if len(chain) > MAX_CHAIN + 1:
            raise place.error(f"Files may include one another at most {MAX_CHAIN:,} deep.")
        if file.identity in self._seen:
            self._repeats += 1
            self._repeated_characters += len(file.text)
        self._seen.add(file.identity)
        if self._repeats > MAX_REPEATS or self._repeated_characters > MAX_REPEATED_CHARACTERS:
            raise place.error(
                f"A model may repeat {MAX_REPEATS:,} files and {MAX_REPEATED_CHARACTERS >> 20} MiB "
                "of XML by including them again. Use <replicate>."
            )
