"""Bring a ball or a peg to a target, or into a receptacle."""

from functools import partial
from xml.etree.ElementTree import Element

from mjsim.envs._builtin.dmc.entry import Entry
from mjsim.envs._builtin.dmc.mjcf import remove


def edit_mjcf(root: Element, prop: str, insert: bool) -> None:
    other, others_receptacle, receptacle = (
        ("peg", "slot", "cup") if prop == "ball" else ("ball", "cup", "slot")
    )
    remove(root, "body", other, f"target_{other}", others_receptacle)
    if not insert:
        remove(root, "body", receptacle)


def _task(prop: str, insert: bool) -> Entry:
    return Entry(
        f"manipulator-{prop}",
        10,
        0.01,
        {"insert": insert},
        arguments={"fully_observable": True},
        expanded=("body_pos", "body_quat"),
        edit_mjcf=partial(edit_mjcf, prop=prop, insert=insert),
    )


TASKS = {
    "manipulator-bring_ball": _task("ball", insert=False),
    "manipulator-bring_peg": _task("peg", insert=False),
    "manipulator-insert_ball": _task("ball", insert=True),
    "manipulator-insert_peg": _task("peg", insert=True),
}
