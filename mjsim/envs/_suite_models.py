"""Reads the models of dm_control's suite from its package, and varies them as its tasks do."""

import importlib.util
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, parse, tostring

import mujoco

from mjsim._loaders import load_model_from_xml
from mjsim.envs._recipe import without_deprecations

_WALLS = ("wall_px", "wall_py", "wall_nx", "wall_ny")


def _folder() -> Path:
    # Importing dm_control would look for a display.
    spec = importlib.util.find_spec("dm_control")
    if spec is None or not spec.submodule_search_locations:
        raise ModuleNotFoundError(
            "The dmc/ environments read their models from dm_control. Install mjsim with its "
            '`dmc` extra: `pip install ".[dmc]"`.',
            name="dm_control",
        )
    return Path(spec.submodule_search_locations[0]) / "suite"


def read(domain: str) -> Element:
    return parse(_folder() / f"{domain}.xml").getroot()


def compile_model(domain: str, root: Element) -> mujoco.MjModel:
    folder = _folder()
    assets = {f"./common/{file.name}": file.read_bytes() for file in folder.glob("common/*.xml")}
    assets |= {file.name: file.read_bytes() for file in folder.glob(f"{domain}_assets/*.*")}
    with without_deprecations():
        return load_model_from_xml(tostring(root, encoding="unicode"), assets)


def _first(root: Element, path: str) -> Element:
    element = root.find(path)
    if element is None:
        raise ValueError(f"This dm_control's model has no {path}. Install dm_control 1.0.54.")
    return element


def _remove(root: Element, tag: str, *names: str) -> None:
    """Removes the elements of this tag that have one of `names`, or all of them."""
    for parent in list(root.iter()):
        for child in parent.findall(tag):
            if not names or child.get("name") in names:
                parent.remove(child)


def cartpole(root: Element, poles: int) -> None:
    if poles == 1:
        return
    body = _first(root, "worldbody/body/body")
    for number in range(2, poles + 1):
        body = SubElement(body, "body", name=f"pole_{number}", pos="0 0 1", childclass="pole")
        SubElement(body, "joint", name=f"hinge_{number}")
        SubElement(body, "geom", name=f"pole_{number}")
    _first(root, "worldbody/geom").set("pos", f"0 0 {1 - poles - 0.05}")
    _first(root, "worldbody/camera[1]").set("pos", f"0 {-1 - 2 * poles} 1")
    _first(root, "worldbody/camera[2]").set("pos", f"0 {-2 * poles} 2")


def dog(root: Element, floor: int, ball: bool) -> None:
    _first(root, ".//geom[@name='floor']").set("size", f"{floor} {floor} .1")
    if not ball:
        _remove(root, "body", "ball")
        _remove(root, "geom", "target", *_WALLS)
        _remove(root, "camera", "ball", "head")


def lqr(root: Element, bodies: int, motors: int) -> None:
    """The stiffnesses are drawn when an environment is seeded."""
    body = _first(root, "worldbody")
    actuators, tendons = SubElement(root, "actuator"), SubElement(root, "tendon")
    for i in range(bodies):
        body = SubElement(body, "body", name=f"body_{i}", pos=".25 0 0" if i else ".25 0 .1")
        SubElement(body, "joint", name=f"joint_{i}", stiffness="20")
        SubElement(body, "geom", name=f"geom_{i}")
        SubElement(body, "site", name=f"site_{i}")
        if i < motors:
            SubElement(actuators, "motor", name=f"motor_{i}", joint=f"joint_{i}")
        if i:
            link = SubElement(tendons, "spatial", name=f"tendon_{i - 1}")
            link.extend([Element("site", site=f"site_{end}") for end in (i - 1, i)])


def manipulator(root: Element, prop: str, insert: bool) -> None:
    other, others_receptacle, receptacle = (
        ("peg", "slot", "cup") if prop == "ball" else ("ball", "cup", "slot")
    )
    _remove(root, "body", other, f"target_{other}", others_receptacle)
    if not insert:
        _remove(root, "body", receptacle)


def quadruped(root: Element, floor: float | None, terrain: bool = False) -> None:
    """Without a size for the floor, it keeps its walled pitch and the ball."""
    if floor is not None:
        _first(root, ".//geom[@name='floor']").set("size", f"{floor} {floor} .5")
        _remove(root, "geom", *_WALLS)
        _remove(root, "body", "ball")
        _remove(root, "site", "target")
    if not terrain:
        _remove(root, "geom", "terrain")
        _remove(root, "rangefinder")


def stacker(root: Element, boxes: int) -> None:
    for number in range(boxes, 4):
        _remove(root, "body", f"box{number}")


def swimmer(root: Element, links: int) -> None:
    body = _first(root, "worldbody/body")
    for camera in body.findall("camera[@mode='trackcom']"):
        position = (float(x) * (links / 6) for x in camera.attrib["pos"].split())
        camera.set("pos", " ".join(map(str, position)))
    actuators, sensors = SubElement(root, "actuator"), SubElement(root, "sensor")
    for i in range(links - 1):
        body = SubElement(body, "body", name=f"segment_{i}", pos="0 .1 0")
        for role in ("visual", "inertial"):
            SubElement(body, "geom", {"class": role}, name=f"{role}_{i}")
        SubElement(body, "site", name=f"site_{i}")
        SubElement(body, "joint", name=f"joint_{i}", range=f"{-360 / links} {360 / links}")
        SubElement(actuators, "motor", name=f"motor_{i}", joint=f"joint_{i}")
        for sensor in ("velocimeter", "gyro"):
            SubElement(sensors, sensor, name=f"{sensor}_{i}", site=f"site_{i}")
