"""Stack boxes until one is at the target, then let go."""

from functools import partial
from xml.etree.ElementTree import Element

from mjsim.envs._builtin.dmc.entry import Entry
from mjsim.envs._builtin.dmc.mjcf import remove


def edit_mjcf(root: Element, boxes: int) -> None:
    for number in range(boxes, 4):
        remove(root, "body", f"box{number}")


def _task(boxes: int) -> Entry:
    return Entry(
        "stacker",
        10,
        0.01,
        {"boxes": boxes},
        arguments={"fully_observable": True},
        expanded=("body_pos", "body_quat"),
        edit_mjcf=partial(edit_mjcf, boxes=boxes),
    )


TASKS = {"stacker-stack_2": _task(2), "stacker-stack_4": _task(4)}
