"""Reads a model that is zipped with its assets: an .mjz, or a .zip."""

import os
import re
import zipfile
import zlib

from mjsim._mjcf.files import XmlFile, base_name, from_text
from mjsim._mjcf.staging import Staging
from mjsim._mjcf.text import decode

MAX_BYTES = 2 << 30


def _members(path: str) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            # macOS adds a hidden twin of each file.
            entries = [
                entry
                for entry in archive.infolist()
                if entry.file_size and not base_name(entry.filename).startswith("._")
            ]
            if sum(entry.file_size for entry in entries) > MAX_BYTES:
                raise ValueError(f"It holds more than {MAX_BYTES >> 30} GiB")
            return {entry.filename: archive.read(entry) for entry in entries}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise ValueError(
            f"The archive cannot be read: {error}. Unpack it, or save it again."
        ) from None


def _member(name: str, members: dict[str, bytes]) -> XmlFile:
    file = from_text(name, decode(members[name], name), os.path.dirname(name))
    file.identity = f"asset {name}"
    return file


def read(path: str) -> tuple[XmlFile, dict[str, bytes]]:
    """Returns an archive's main file, and all of its members."""
    members = _members(path)
    stem = os.path.splitext(os.path.basename(path))[0]
    # Where MuJoCo looks, in its order.
    for name in (f"{stem}.xml", f"{stem}/{stem}.xml", "model.xml", f"{stem}/model.xml"):
        if name in members:
            return _member(name, members), members

    files = [_member(name, members) for name in members if name.lower().endswith((".xml", ".urdf"))]
    models = [file for file in files if re.search(r"<(mujoco|robot)\b", file.text)]
    parts = {part.name for model in models for part in Staging(model, members).files[1:]}
    mains = [model for model in models if model.name not in parts]
    if len(mains) != 1:
        found = ", ".join(model.name for model in mains) or "none"
        raise ValueError(
            f"An archive must hold one model, or name its main file model.xml. Found: {found}."
        )
    return mains[0], members
