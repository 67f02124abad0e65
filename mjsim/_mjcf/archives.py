"""Reads a model that is zipped with its assets: an .mjz, or a .zip."""

from __future__ import annotations

import os
import re

from mjsim._mjcf.files import XmlFile, from_text
from mjsim._mjcf.staging import Staging
from mjsim._mjcf.text import decode
from mjsim._mjcf.zips import main_member, read_members


def _member(name: str, members: dict[str, bytes]) -> XmlFile:
    file = from_text(name, decode(members[name], name), os.path.dirname(name))
    file.identity = f"asset {name}"
    return file


def read(path: str) -> tuple[XmlFile, dict[str, bytes]]:
    """Returns an archive's main file, and all of its members."""
    members = read_members(path)
    if name := main_member(path, members):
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
