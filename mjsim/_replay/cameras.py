"""The cameras of a run: the model's own, and new ones from small MJCF files."""

from __future__ import annotations

import contextlib
import difflib
import os
import xml.etree.ElementTree as ET
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mjsim._mjcf.loaders import load_model_from_xml
from mjsim.gl._lens import Lens

_ORIENTATIONS = ("quat", "axisangle", "xyaxes", "zaxis", "euler")
# These name a body of the demonstrations' model, so the file alone does not compile with them.
_TRACKING = ("mode", "target")


class NewCamera(NamedTuple):
    file: str
    body: str  # "" for the world
    attributes: dict[str, str]
    lens: Lens | None


def _take(attributes: dict[str, str], name: str, default: str, count: int = 2) -> NDArray[Any]:
    """Removes an attribute, and returns its numbers. A `count` of 0 stands for any."""
    text = attributes.pop(name, default)
    with contextlib.suppress(ValueError):
        if count in (0, len(numbers := np.array(text.split(), float))):
            return numbers
    raise ValueError(f"{name} must be {count or 'some'} numbers, not {text!r}.")


def _take_lens(attributes: dict[str, str]) -> Lens | None:
    """Removes the attributes that older MuJoCo versions lack, and returns what they describe."""
    if attributes.get("projection") == "orthographic" or attributes.get("orthographic") == "true":
        return None
    projection = attributes.pop("projection", "perspective")
    distortion = _take(attributes, "distortion", "", 0)
    if "resolution" not in attributes and attributes.keys() & {"focalpixel", "principalpixel"}:
        raise ValueError("focalpixel and principalpixel need the resolution that they are for.")
    size, sensor = _take(attributes, "resolution", "1 1"), _take(attributes, "sensorsize", "0 0")
    pixels = {}
    for name in ("focal", "principal"):
        length, given = _take(attributes, name, "0 0"), _take(attributes, f"{name}pixel", "0 0")
        if length.any() and not sensor.all():
            raise ValueError(f"{name} is a length, so it needs sensorsize. Or use {name}pixel.")
        pixels[name] = given if given.any() or not length.any() else length * size / sensor
    if not (sensor.any() or np.any([*pixels.values()])):
        return Lens(projection, distortion)
    if "fovy" in attributes or not pixels["focal"].all():
        raise ValueError(
            "A camera with sensorsize or a principal point needs focal in place of fovy."
        )
    (fx, fy), (cx, cy) = pixels["focal"], (size - 1) / 2 - pixels["principal"]
    intrinsic = [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]
    return Lens(projection, distortion, intrinsic, (int(size[0]), int(size[1])))


def _cameras_in(root: ET.Element) -> Iterable[tuple[str, ET.Element]]:
    """Yields each camera after the name of its body."""
    if root.tag != "mujoco":
        raise ValueError(f"It must start with <mujoco>, not <{root.tag}>.")
    for element in root.iter():
        if element.tag not in ("mujoco", "compiler", "worldbody", "body", "camera"):
            raise ValueError(f"It may hold only cameras and their bodies, not <{element.tag}>.")
        if element.tag == "body" and list(element.attrib) != ["name"]:
            raise ValueError(
                "A <body> takes only the name of one of the model's bodies. Put the position and "
                "the orientation on the camera."
            )
        for camera in element.findall("camera"):
            if not camera.get("name"):
                raise ValueError("Each camera needs a name, which its images take.")
            yield element.get("name", ""), camera


def _read(file: str) -> dict[str, NewCamera]:
    root = ET.parse(file).getroot()
    found = list(_cameras_in(root))
    if not found:
        raise ValueError("It has no <camera>.")
    cameras = {}
    for body, element in found:
        lens = _take_lens(element.attrib)
        cameras[element.attrib["name"]] = NewCamera(file, body, dict(element.attrib), lens)
        for name in _TRACKING:
            element.attrib.pop(name, None)
    # Angles are in the file's own units, which need not be the model's.
    model = load_model_from_xml(ET.tostring(root, "unicode"))
    for name, camera in cameras.items():
        for orientation in _ORIENTATIONS:
            camera.attributes.pop(orientation, None)
        for field in ("pos", "quat", "fovy"):  # which the model's defaults must not change
            values = getattr(model.camera(name), field)
            camera.attributes[field] = " ".join(map(repr, values.tolist()))
    return cameras


class Cameras:
    """`words` are the values of --cameras."""

    def __init__(self, words: Iterable[str]) -> None:
        self.new: dict[str, NewCamera] = {}
        names = []
        for word in words:
            if not word.lower().endswith(".xml"):
                names.append(word)
                continue
            if not os.path.isfile(word):
                raise FileNotFoundError(f"There is no file of cameras at {word}. Check the path.")
            try:
                added = _read(word)
            except (ET.ParseError, ValueError) as error:
                cause = str(error).replace("The XML text, line 1: ", "")
                raise ValueError(f"{word} is not a valid file of cameras: {cause}") from None
            for name in added.keys() & self.new.keys():
                raise ValueError(f"{self.new[name].file} and {word} both have a camera {name!r}.")
            self.new.update(added)
            names += added
        self.lenses = {name: each.lens for name, each in self.new.items() if each.lens}
        self.names = list(dict.fromkeys(names))
        for name in self.names:
            if "/" in name:
                raise ValueError(
                    f"A camera's name goes into HDF5, so it cannot have a slash: {name!r}. The "
                    "name of a file of cameras must end in .xml."
                )

    def add_to(self, root: ET.Element) -> None:
        """Adds the new cameras to a model, in place of any of the same name."""
        world = root.find("worldbody")
        assert world is not None
        bodies = {"": world, "world": world}
        bodies.update({body.attrib["name"]: body for body in root.iterfind(".//body[@name]")})
        for parent in root.iterfind(".//camera/..") if self.new else ():
            parent[:] = [e for e in parent if e.tag != "camera" or e.get("name") not in self.new]
        for name, camera in self.new.items():
            if camera.body not in bodies:
                close = difflib.get_close_matches(camera.body, filter(None, bodies), 5, 0)
                raise ValueError(
                    f"{camera.file} puts {name!r} on the body {camera.body!r}, which the model "
                    f"lacks. The nearest names are: {', '.join(close)}."
                )
            ET.SubElement(bodies[camera.body], "camera", camera.attributes)
