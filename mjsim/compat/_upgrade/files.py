"""The files that a model names, and writing an upgraded model with copies of them."""

from __future__ import annotations

import filecmp
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from mjsim._mjcf.tree import Element
from mjsim.compat._upgrade.document import Document

_FOLDER_SETTING = {
    "mesh": "meshdir",
    "hfield": "meshdir",
    "skin": "meshdir",
    "texture": "texturedir",
}


def _references(document: Document) -> Iterator[tuple[Element, str]]:
    for section in document.root.find("asset"):
        for asset in section.children:
            if asset.tag in _FOLDER_SETTING:
                yield from ((asset, name) for name in asset.attrs if name.startswith("file"))


def make_paths_absolute(document: Document) -> None:
    """Makes each asset's path absolute, so that the text loads from any folder."""
    strip = document.setting("compiler", "strippath") == "true"
    shared = document.setting("compiler", "assetdir")
    folders = {
        tag: document.setting("compiler", setting, shared).replace("\\", "/")
        for tag, setting in _FOLDER_SETTING.items()
    }
    for asset, name in _references(document):
        if given := asset.attrs[name].replace("\\", "/"):
            given = os.path.basename(given) if strip else given
            path = os.path.join(document.directory, folders[asset.tag], given)
            if not os.path.isfile(path):
                raise asset.place.error(f"The {name} of {asset} is not at {path}.")
            # Links are followed in the folder alone, since the file's name may name the asset.
            folder, base = os.path.split(path)
            asset.attrs[name] = os.path.join(os.path.realpath(folder), base)
    for setting in ("strippath", "assetdir", "meshdir", "texturedir"):
        document.take_setting("compiler", setting)


def gather_assets(document: Document, directory: Path, folder: str) -> dict[Path, str]:
    """Points the assets into `folder`, and returns the source of each file that belongs there."""
    copies: dict[Path, str] = {}
    for asset, name in _references(document):
        if source := asset.attrs[name]:
            base = os.path.basename(source)
            relative, number = f"{folder}/{base}", 1
            while copies.setdefault(directory / relative, source) != source:
                number += 1
                relative = f"{folder}/{number}/{base}"
            asset.attrs[name] = relative
    return copies


def write_model(target: Path, text: str, copies: dict[Path, str], overwrite: bool) -> None:
    """Writes everything, or nothing if a different file is in the way."""
    content = text.encode()
    copies = {
        path: source
        for path, source in copies.items()
        if not (path.is_file() and filecmp.cmp(path, source, shallow=False))
    }
    in_the_way = [path for path in copies if path.exists()]
    if target.exists() and target.read_bytes() != content:
        in_the_way.insert(0, target)
    if in_the_way and not overwrite:
        raise FileExistsError(
            f"{in_the_way[0]} exists and differs. Choose another folder, or pass --overwrite."
        )
    for path, source in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)
