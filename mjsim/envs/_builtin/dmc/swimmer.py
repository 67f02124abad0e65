"""Swim a chain of links to a target."""

from functools import partial
from xml.etree.ElementTree import Element, SubElement

from mjsim.envs._builtin.dmc.entry import Entry
from mjsim.envs._builtin.dmc.mjcf import first


def edit_mjcf(root: Element, links: int) -> None:
    body = first(root, "worldbody/body")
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


def _task(links: int) -> Entry:
    edit = partial(edit_mjcf, links=links)
    return Entry("swimmer", 30, 0.03, expanded=("geom_pos", "light_pos"), edit_mjcf=edit)


TASKS = {"swimmer-swimmer6": _task(6), "swimmer-swimmer15": _task(15)}
