"""Bring a chain of masses on springs to rest, at a quadratic cost."""

import math
from functools import partial
from xml.etree.ElementTree import Element, SubElement

from mjsim.envs._builtin.dmc.entry import Entry
from mjsim.envs._builtin.dmc.mjcf import first


def edit_mjcf(root: Element, bodies: int, motors: int) -> None:
    """The stiffnesses are drawn when an environment is seeded."""
    body = first(root, "worldbody")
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


def _task(bodies: int, motors: int) -> Entry:
    edit = partial(edit_mjcf, bodies=bodies, motors=motors)
    return Entry("lqr", math.inf, expanded=("jnt_stiffness",), edit_mjcf=edit)


TASKS = {"lqr-lqr_2_1": _task(2, 1), "lqr-lqr_6_2": _task(6, 2)}
