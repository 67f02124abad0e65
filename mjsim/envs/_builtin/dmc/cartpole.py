"""Balance or swing up a chain of poles on a cart."""

from functools import partial
from xml.etree.ElementTree import Element, SubElement

from mjsim._core.checks import whole
from mjsim.envs._builtin.dmc.entry import Entry
from mjsim.envs._builtin.dmc.mjcf import first


def edit_mjcf(root: Element, num_poles: int) -> None:
    poles = whole("num_poles", num_poles, 1, 100)
    if poles == 1:
        return
    body = first(root, "worldbody/body/body")
    for number in range(2, poles + 1):
        body = SubElement(body, "body", name=f"pole_{number}", pos="0 0 1", childclass="pole")
        SubElement(body, "joint", name=f"hinge_{number}")
        SubElement(body, "geom", name=f"pole_{number}")
    first(root, "worldbody/geom").set("pos", f"0 0 {1 - poles - 0.05}")
    first(root, "worldbody/camera[1]").set("pos", f"0 {-1 - 2 * poles} 1")
    first(root, "worldbody/camera[2]").set("pos", f"0 {-2 * poles} 2")


_task = partial(Entry, "cartpole", 10)
_poles = partial(_task, edit_mjcf=edit_mjcf, mjcf_settings=("num_poles",))

TASKS = {
    "cartpole-balance": _task(settings={"swing_up": False, "sparse": False}),
    "cartpole-balance_sparse": _task(settings={"swing_up": False, "sparse": True}),
    "cartpole-swingup": _task(settings={"swing_up": True, "sparse": False}),
    "cartpole-swingup_sparse": _task(settings={"swing_up": True, "sparse": True}),
    "cartpole-two_poles": _poles(settings={"swing_up": True, "sparse": False, "num_poles": 2}),
    "cartpole-three_poles": _poles(
        settings={"swing_up": True}, arguments={"num_poles": 3, "sparse": False}
    ),
}
