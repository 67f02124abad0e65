"""Reduces a recorded model to what shows in an image, so that any MuJoCo version compiles it."""

from __future__ import annotations

import copy
import hashlib
import posixpath
import re
import xml.etree.ElementTree as ET

import mujoco

from mjsim._core.release import HEADERS
from mjsim._replay.assets import Assets
from mjsim._replay.cameras import Cameras

# Most of what differs between the MJCF of MuJoCo's versions is physics, and no state is stepped.
_PHYSICS_SECTIONS = frozenset({"actuator", "contact", "custom", "equality", "keyframe", "size"})
_PHYSICS = {
    "geom": "condim friction solmix solref solimp margin gap priority fluidshape fluidcoef user",
    "joint": "actuatorfrclimited actuatorfrcrange actuatorgravcomp springdamper user",
    "body": "gravcomp user",
    "mesh": "content_type maxhullvert",
    "texture": "content_type",
    **dict.fromkeys(("site", "camera", "tendon", "spatial", "fixed", "rangefinder"), "user"),
}
_COMPILER_KEPT = (
    *("angle", "coordinate", "eulerseq", "fitaabb", "fusestatic", "discardvisual", "alignfree"),
    *("inertiafromgeom", "inertiagrouprange"),
)
# Saved numbers are rounded, so an inertia that was only just valid may no longer be.
_COMPILER_SET = {
    "autolimits": "true",
    "balanceinertia": "true",
    "boundmass": "1e-12",
    "boundinertia": "1e-14",
}
_HAS_COLORSPACE = "tex_colorspace" in HEADERS.members("mjModel")
_HAS_LIGHT_TYPE = "light_type" in HEADERS.members("mjModel")
_HAS_SHELLS = hasattr(getattr(mujoco, "mjtMeshInertia", None), "mjMESH_INERTIA_SHELL")

# What a reset or a randomiser varies. Models that differ only in these have one `family`.
_NUMBERS = {
    *("pos", "quat", "size", "fromto", "axis", "dir", "fovy"),
    *("rgba", "ambient", "diffuse", "specular", "shininess", "reflectance", "emission"),
    *("mass", "density", "diaginertia", "damping", "frictionloss", "armature", "stiffness"),
}
# A tetrahedron that is off the origin and has no symmetry, so that whatever depends on a mesh
# comes out otherwise than with the real one.
_STAND_IN = {
    "vertex": ".113 .071 .053 .291 .097 .061 .137 .211 .083 .149 .109 .173",
    "face": "0 2 1 0 1 3 0 3 2 1 2 3",
}


def _locate_files(root: ET.Element, compiler: dict[str, str], assets: Assets) -> None:
    for element in root.iter():
        for name, value in element.items():
            if name.startswith("file") and value:
                if element.tag in ("include", "model"):
                    raise ValueError(
                        f"The model includes {value}. Store the text that mj_saveLastXML writes."
                    )
                setting = "texturedir" if element.tag == "texture" else "meshdir"
                folder = compiler.get(setting, compiler.get("assetdir", ""))
                value = value.replace("\\", "/")
                is_windows = value[1:3] == ":/"
                path = value if is_windows else posixpath.join(folder, value)
                element.set(name, assets.find(path))


def _drop_physics(root: ET.Element) -> None:
    root[:] = [section for section in root if section.tag not in _PHYSICS_SECTIONS]
    for option in root.findall("option"):  # gravity bends slack tendons
        gravity = option.get("gravity")
        option.clear()
        option.attrib.update({"gravity": gravity} if gravity else {})
    for sensors in root.findall("sensor"):  # a rangefinder's ray is drawn
        sensors[:] = sensors.findall("rangefinder")
    for tag, names in _PHYSICS.items():
        for element in root.iter(tag):
            for name in element.attrib.keys() & names.split():
                del element.attrib[name]


def _translate(root: ET.Element) -> None:
    """Rewrites what newer versions save, for an installed one that lacks it."""
    for texture in () if _HAS_COLORSPACE else root.iter("texture"):
        texture.attrib.pop("colorspace", None)
    for mesh in () if _HAS_SHELLS else root.iter("mesh"):
        mesh.attrib.pop("inertia", None)
    for light in () if _HAS_LIGHT_TYPE else root.iter("light"):
        if light.get("type") in ("directional", "spot"):
            light.set("directional", str(light.attrib.pop("type") == "directional").lower())


def _restore_sites(root: ET.Element) -> None:
    """robosuite hides a site by making its alpha negative, and saves it so."""
    for site in root.iterfind(".//site[@rgba]"):
        site.set("rgba", re.sub(r"\s-\S+\s*$", " 1", site.attrib["rgba"]))


def _name_of(mesh: ET.Element) -> str:
    return mesh.get("name", posixpath.splitext(posixpath.basename(mesh.get("file", "")))[0])


class Model:
    """A demonstration's MJCF, with this machine's paths and the run's cameras."""

    def __init__(self, text: str | bytes, assets: Assets, cameras: Cameras) -> None:
        try:
            self._root = root = ET.fromstring(text)
        except ET.ParseError as error:
            raise ValueError(f"Its model_file is not XML: {error}.") from None
        if root.tag != "mujoco" or root.find("worldbody") is None:
            raise ValueError("Its model_file is not MJCF with a <worldbody>.")
        compiler: dict[str, str] = {}
        for element in root.findall("compiler"):
            compiler.update(element.attrib)
            root.remove(element)
        kept = {name: compiler[name] for name in _COMPILER_KEPT if name in compiler}
        root.insert(0, ET.Element("compiler", {**kept, **_COMPILER_SET}))
        _drop_physics(root)
        _translate(root)
        _restore_sites(root)
        _locate_files(root, compiler, assets)
        cameras.add_to(root)

    def text(self) -> str:
        return ET.tostring(self._root, "unicode")

    def make_shell(self, name: str) -> bool:
        """Puts the mass of a mesh on its surface. Returns whether that has changed anything."""
        for mesh in self._root.iterfind("asset/mesh"):
            if _name_of(mesh) == name and mesh.get("inertia") != "shell":
                mesh.set("inertia", "shell")
                return True
        return False

    def family(self) -> bytes:
        """A digest of the assets and the structure, which leaves out poses, sizes and colours."""
        outline: list[object] = [self.statistics()]
        for section in self._root:
            for element in () if section.tag == "statistic" else section.iter():
                varies = section.tag == "worldbody" or element.tag == "material"
                fixed = [item for item in element.items() if not (varies and item[0] in _NUMBERS)]
                outline.append((element.tag, len(element), fixed))
        return hashlib.sha256(repr(outline).encode()).digest()

    def statistics(self) -> list[str]:
        """The members of `MjModel.stat` that the text sets."""
        return [name for element in self._root.findall("statistic") for name in element.attrib]

    def skeleton(self) -> str:
        """The text without textures and with a stand-in for each mesh. It compiles in a moment."""
        root = copy.deepcopy(self._root)
        for parent in [*root.iter("asset"), *root.iter("material")]:
            parent[:] = [child for child in parent if child.tag not in ("texture", "layer")]
        for element in [*root.iter("material"), *root.iter("light")]:
            element.attrib.pop("texture", None)
        for mesh in root.iterfind("asset/mesh[@file]"):
            mesh.attrib = {"name": _name_of(mesh), **_STAND_IN}
        return ET.tostring(root, "unicode")
