"""Stand, move at a given pace or fetch a ball with a dog."""

from functools import partial
from xml.etree.ElementTree import Element

from mjsim.envs._builtin.dmc.entry import Entry
from mjsim.envs._builtin.dmc.mjcf import WALLS, first, remove


def edit_mjcf(root: Element, floor: int, ball: bool) -> None:
    first(root, ".//geom[@name='floor']").set("size", f"{floor} {floor} .1")
    if not ball:
        remove(root, "body", "ball")
        remove(root, "geom", "target", *WALLS)
        remove(root, "camera", "ball", "head")


def _task(kind: str, speed: int, floor: int, ball: bool = False) -> Entry:
    edit = partial(edit_mjcf, floor=floor, ball=ball)
    return Entry(kind, 15, 0.015, {"speed": speed}, edit_mjcf=edit)


TASKS = {
    "dog-stand": _task("dog", speed=0, floor=15),
    "dog-walk": _task("dog", speed=1, floor=15),
    "dog-trot": _task("dog", speed=3, floor=45),
    "dog-run": _task("dog", speed=9, floor=135),
    "dog-fetch": _task("dog-fetch", speed=0, floor=10, ball=True),
}
