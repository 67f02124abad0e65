"""Adds the file and line to MuJoCo's complaints, which have neither for an included file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Callable

from mjsim._core.errors import MujocoException
from mjsim._mjcf import parser
from mjsim._mjcf.files import Resolver, XmlFile, from_text
from mjsim._mjcf.staging import Staging
from mjsim._mjcf.tree import Listing, Place, cause_in, line_in

# Returns MuJoCo's complaint about a model, or "".
Complaint = Callable[[XmlFile], str]

_UPGRADE = (
    " If the model was written for mujoco-py or MuJoCo 2, "
    "`python -m mjsim upgrade FILE -o FOLDER` converts it."
)
# Complaints about what MuJoCo 2.1 accepted and the upgrade rewrites.
_OLD_SYNTAX = re.compile(
    "unrecognized attribute: '(apirate|collision|convexhull|inteval|mpr_iterations|mpr_tolerance"
    "|passive|sensornoise|solmix)'|global coordinates|cannot be renamed|already included"
    "|user has more values|multiple orientation specifiers"
)


def _malformed(files: list[XmlFile], complaint: Complaint) -> str | None:
    for file in files:
        repairs: list[tuple[Place, str]] = []
        try:
            parser.parse(file, repairs)
        except MujocoException as error:
            where, _, what = str(error)[len(file.name) :].partition(": ")
            found = f"{file.name}{where}: the XML is malformed. {what}"
        else:
            places = [place for place, repair in repairs if "quoted" in repair]
            if not places:
                continue
            found = f"{places[0]}: the XML is malformed. A value needs quotes.{_UPGRADE}"
        # Ours is not the parser that failed, so MuJoCo has the last word.
        if complaint(from_text("", file.text)).startswith("XML parse error"):
            return found
    return None


def _has_old_number(message: str, file: XmlFile, line: int) -> bool:
    """2.1 read "0.13/2" and "1s" as far as it could. It would misread a decimal comma."""
    name = re.search(r"bad format in attribute '(\w+)'", message)
    rest = file.text.split("\n", line - 1)[-1] if line else ""
    value = re.search(rf"""\b{name[1]}\s*=\s*["']([^"']*)""", rest) if name else None
    return bool(value and re.search(r"\d[^\d\s.,]", value[1]) and "," not in value[1])


def _place_in_includes(
    message: str, main: XmlFile, assets: Mapping[str, bytes], complaint: Complaint
) -> Place | None:
    """Compiles the model again as one text, whose lines MuJoCo does count."""
    try:
        listing = Listing(parser.read(main, Resolver(assets), [])[0])
    except MujocoException:
        return None
    again = complaint(from_text(main.name, listing.text, main.folder))
    element = listing.element(again)
    return element.place if element and cause_in(again) in cause_in(message) else None


def explain(message: str, main: XmlFile, assets: Mapping[str, bytes], complaint: Complaint) -> str:
    staging = Staging(main, assets)
    if "XML parse error" in message and (found := _malformed(staging.files, complaint)):
        return found
    # The lines of an attached model are its own.
    for model in reversed(staging.models):
        alone = from_text(model.name, model.text, model.folder)
        if (own := complaint(alone)) and cause_in(own) in cause_in(message):
            main, message = alone, own
            break

    place = Place(main.name, line_in(message))
    if not place.line and len(staging.files) > 1:
        place = _place_in_includes(message, main, assets, complaint) or place
    file = next(file for file in staging.files if file.name == place.file)
    is_old = _OLD_SYNTAX.search(message) or _has_old_number(message, file, place.line)
    return (
        f"{place if place.line else place.file}: {cause_in(message)}.{_UPGRADE if is_old else ''}"
    )
