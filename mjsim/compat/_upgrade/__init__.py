"""Rewrites a model for MuJoCo 2.1 so that today's MuJoCo loads it and means the same by it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

import mujoco

from mjsim._mjcf import parser
from mjsim._mjcf.files import Resolver, XmlFile, from_disk, from_text
from mjsim._mjcf.staging import Staging
from mjsim._mjcf.tree import Element, quote
from mjsim.compat._upgrade import (
    constants,
    coordinates,
    defaults,
    files,
    inertia,
    margins,
    numbers,
    syntax,
)
from mjsim.compat._upgrade.compiler import Compiled, DocumentXml
from mjsim.compat._upgrade.document import Change, Document

# A custom text by which an upgraded model is known, so that no rule is applied twice.
_MARK, _FORMAT_VERSION = "mjsim.upgrade", "1"


class Upgraded(NamedTuple):
    model: mujoco.MjModel
    document: Document
    files: list[str]  # the XML files that were read
    old_margins: dict[int, inertia.Array]  # margin and gap, by geom id

    @property
    def xml(self) -> str:
        return DocumentXml(self.document).text


def _read(main: XmlFile) -> tuple[Document, list[str]]:
    """Returns a model with its includes in place, and the names of the files read."""
    repairs: parser.Repairs = []
    root, read_files = parser.read(main, Resolver({}, links_first=True), repairs)
    for model in root.find("asset", "model"):
        # MuJoCo reads these by itself, from the working folder, and would crash on a cycle.
        named = f"<model file={quote(model.attrs.get('file', ''))}/>"
        Staging(from_text(model.place.file, "\n" * (model.place.line - 1) + named), {})
    changes = [Change(*place, text) for place, text in repairs]
    return Document(root, main.folder, changes), [file.name for file in read_files]


def _is_upgraded(document: Document) -> bool:
    marks = [
        text for text in document.root.find("custom", "text") if text.attrs.get("name") == _MARK
    ]
    for mark in marks:
        if mark.attrs.get("data") != _FORMAT_VERSION:
            raise mark.place.error("A later mjsim upgraded this model. Upgrade mjsim.")
    return bool(marks)


def _from_urdf(document: Document) -> Document:
    """Has MuJoCo translate URDF, whose mesh paths used to lose their folders."""
    if not document.setting("mujoco/compiler", "strippath"):
        document.put_setting("mujoco/compiler", "strippath", "true")
    source = DocumentXml(document)
    spec = source.parse()
    source.compile(spec)
    name = f"{document.root.place.file} (as MJCF)"
    return _read(from_text(name, spec.to_xml(), document.directory))[0]


def _rewrite(document: Document) -> dict[Element, inertia.Array]:
    """Applies the rules that need no compiled model, and returns each geom's old margins."""
    syntax.refuse_removed_features(document)
    syntax.rename_top_defaults(document)
    numbers.repair_numbers(document)
    syntax.rename_settings(document)
    syntax.drop_overruled_quats(document)
    syntax.trim_user_data(document)
    defaults.keep_limits(document)
    syntax.choose_collisions(document)
    coordinates.make_local(document)
    inertia.keep_inertias(document)
    defaults.keep_settings(document)
    old_margins = margins.keep_margins(document)
    place = document.root.place
    mark = Element("text", {"name": _MARK, "data": _FORMAT_VERSION}, place)
    document.root.add(Element("custom", {}, place)).add(mark)
    return old_margins


def upgrade(main: XmlFile) -> Upgraded:
    """Upgrades and compiles a model."""
    document, read_files = _read(main)
    if document.root.tag == "robot":
        document = _from_urdf(document)
    if document.root.tag != "mujoco":
        raise document.root.place.error(
            f"A model starts with <mujoco> or <robot>, not <{document.root.tag}>. If this file is "
            "meant to be included, load the file that includes it."
        )
    files.make_paths_absolute(document)
    is_old = not _is_upgraded(document)
    old_margins = _rewrite(document) if is_old else {}
    compiled = Compiled(document)
    for rule in constants.RULES if is_old else ():
        count = len(document.changes)
        rule(document, compiled)
        if len(document.changes) > count:
            compiled = Compiled(document)
    geoms = compiled.elements(compiled.spec.geoms)
    by_id = {index: old_margins[geom] for index, geom in geoms.items() if geom in old_margins}
    return Upgraded(compiled.model, document, read_files, by_id)


def upgrade_file(path: str) -> Upgraded:
    if not os.path.exists(path):
        raise FileNotFoundError(f"There is no model file at {path}. Check the path.")
    if not os.path.isfile(path):
        raise ValueError(f"{path} is not a file. Give the path of the model's XML file.")
    return upgrade(from_disk(path))


def target_of(path: str | os.PathLike[str], directory: str | os.PathLike[str]) -> Path:
    """Returns the file that `upgrade_model` writes."""
    return Path(directory, f"{Path(path).stem}.xml")


def upgrade_model(
    path: str | os.PathLike[str], directory: str | os.PathLike[str], *, overwrite: bool = False
) -> list[Change]:
    """Writes an old model into `directory` for today's MuJoCo, and returns the changes made.

    The result is MJCF, with the model's file name and the ending .xml. It holds its includes, and
    its meshes and textures are copied beside it. A file that is there already and differs is
    replaced only with `overwrite`, and the old model never is.
    """
    upgraded = upgrade_file(os.fspath(path))
    target = target_of(path, directory)
    if target.parent.is_file():
        raise NotADirectoryError(f"{target.parent} is a file. Name a folder to write into.")
    if target.exists() and any(target.samefile(file) for file in upgraded.files):
        raise FileExistsError(f"{target} is part of the old model. Choose another folder.")
    copies = files.gather_assets(upgraded.document, Path(directory), f"{target.stem}_assets")
    files.write_model(target, upgraded.xml, copies, overwrite)
    order = {file: index for index, file in enumerate(upgraded.files)}
    return sorted(upgraded.document.changes, key=lambda c: (order.get(c.file, 0), c.line))
