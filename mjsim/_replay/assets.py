"""Finds on this machine the files that a model names by the paths of another."""

from __future__ import annotations

import functools
import importlib.util
import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

# Folders in published files, and where they are now: a package's name, and a path inside it.
_FORMER_NAMES = {
    "chiliocosm": "libero/libero",
    "libero": "libero/libero",
    "mimicgen_envs": "mimicgen",
}
_MOVED = "/models/assets/mounts/", "/models/assets/bases/"  # by robosuite 1.5
_LIBERO_DOWNLOADS = "~/.cache/libero"  # where Hugging Face's package of LIBERO puts `assets`


@functools.lru_cache(maxsize=None)
def _folders_of(package: str) -> list[str]:
    """Imports nothing: LIBERO would ask a question, and robosuite would open OpenGL."""
    try:
        spec = importlib.util.find_spec(package) if package.isidentifier() else None
    except ValueError:
        spec = None
    return list(spec.submodule_search_locations or ()) if spec else []


def _in_packages(path: str) -> Iterator[str]:
    """Takes each folder of the path for an installed package, the longest match first."""
    parts = path.split("/")
    for index in range(len(parts) - 1):
        rest = parts[index + 1 :]
        former = _FORMER_NAMES.get(parts[index], "")
        for package, *inside in (parts[index : index + 1], former.split("/")):
            for folder in _folders_of(package):
                yield os.path.join(folder, *inside, *rest)
        if former.startswith("libero"):
            yield os.path.join(os.path.expanduser(_LIBERO_DOWNLOADS), *rest)


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


class Assets:
    """`rules` are the values of --assets. Relative paths start at `folder`."""

    def __init__(self, rules: Iterable[str], folder: Path) -> None:
        self.rules: list[tuple[str, str]] = []
        for rule in rules:
            old, _, new = rule.partition("=")
            if not old or not new:
                raise ValueError(
                    f"--assets takes OLD=NEW, not {rule!r}. OLD is a folder in the paths that the "
                    "file's models name, and NEW is that folder on this machine."
                )
            new = os.path.abspath(os.path.expanduser(new))
            if not os.path.isdir(new):
                raise FileNotFoundError(f"--assets names {new}, which is not a folder.")
            self.rules.append((_normal(old).strip("/"), new))
        self._folder = folder
        self._found: dict[str, str] = {}

    def _by_rules(self, path: str) -> list[str]:
        splits = [(f"/{path}".rpartition(f"/{old}/"), new) for old, new in self.rules]
        return [os.path.join(new, rest) for (_, matched, rest), new in splits if matched]

    def find(self, named: str) -> str:
        if named not in self._found:
            self._found[named] = self._search(_normal(named))
        return self._found[named]

    def _search(self, path: str) -> str:
        # What the user has asked for is not silently taken from somewhere else.
        places = self._by_rules(path) or [os.path.join(self._folder, path), *_in_packages(path)]
        if _MOVED[0] in path:
            places += [place.replace(*_MOVED) for place in places if place != path]
        for place in places:
            if os.path.isfile(place):
                return os.path.abspath(place)
        tried = ", nor at ".join(place for place in dict.fromkeys(places) if place != path)
        head, assets, _ = path.rpartition("/assets/")
        old = f"{head}/assets" if assets else posixpath.dirname(path) or "OLD"
        raise FileNotFoundError(
            f"The model needs the file {path}, which is not {f'at {tried}' if tried else 'here'}. "
            "Install the package that the demonstrations were recorded with, in the same version, "
            f"or say where its files are: --assets {old}=FOLDER"
        )
