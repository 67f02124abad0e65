"""Walk, run, climb out of a bowl or fetch a ball on four legs."""

from __future__ import annotations

from functools import partial
from xml.etree.ElementTree import Element

from mjsim.envs._builtin.dmc.entry import Entry
from mjsim.envs._builtin.dmc.mjcf import WALLS, first, remove


def edit_mjcf(root: Element, floor: float | None, terrain: bool = False) -> None:
    """Without a size for the floor, it keeps its walled pitch and the ball."""
    if floor is not None:
        first(root, ".//geom[@name='floor']").set("size", f"{floor} {floor} .5")
        remove(root, "geom", *WALLS)
        remove(root, "body", "ball")
        remove(root, "site", "target")
    if not terrain:
        remove(root, "geom", "terrain")
        remove(root, "rangefinder")


def _move(speed: float) -> Entry:
    edit = partial(edit_mjcf, floor=20 * speed)
    return Entry("quadruped-move", 20, 0.02, {"speed": speed}, edit_mjcf=edit)


TASKS = {
    "quadruped-walk": _move(0.5),
    "quadruped-run": _move(5),
    "quadruped-escape": Entry(
        "quadruped-escape",
        20,
        0.02,
        expanded=("hfield_data",),
        outputs=("sensordata",),
        edit_mjcf=partial(edit_mjcf, floor=40, terrain=True),
    ),
    "quadruped-fetch": Entry("quadruped-fetch", 20, 0.02, edit_mjcf=partial(edit_mjcf, floor=None)),
}
