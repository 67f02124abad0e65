"""Finds a model's elements, with errors that list what there is."""

from __future__ import annotations

import operator

import mujoco

KINDS = {
    "actuator": (mujoco.mjtObj.mjOBJ_ACTUATOR, "nu"),
    "body": (mujoco.mjtObj.mjOBJ_BODY, "nbody"),
    "camera": (mujoco.mjtObj.mjOBJ_CAMERA, "ncam"),
    "height field": (mujoco.mjtObj.mjOBJ_HFIELD, "nhfield"),
    "joint": (mujoco.mjtObj.mjOBJ_JOINT, "njnt"),
    "keyframe": (mujoco.mjtObj.mjOBJ_KEY, "nkey"),
    "mesh": (mujoco.mjtObj.mjOBJ_MESH, "nmesh"),
    "sensor": (mujoco.mjtObj.mjOBJ_SENSOR, "nsensor"),
    "site": (mujoco.mjtObj.mjOBJ_SITE, "nsite"),
    "texture": (mujoco.mjtObj.mjOBJ_TEXTURE, "ntex"),
}


def find(model: mujoco.MjModel, kind: str, key: int | str) -> int:
    """Returns the id of the element of this `kind` that has `key` as its name or id."""
    objtype, size = KINDS[kind]
    count = getattr(model, size)
    if isinstance(key, str):
        index = mujoco.mj_name2id(model, objtype, key)
    elif hasattr(key, "__index__") and not isinstance(key, bool):
        index = operator.index(key)
    else:
        raise TypeError(f"A {kind} is chosen by name or id, not by {key!r}.")
    if not 0 <= index < count:
        names = (mujoco.mj_id2name(model, objtype, i) for i in range(count))
        known = ", ".join(f"{i}: {name!r}" if name else str(i) for i, name in enumerate(names))
        raise ValueError(f"There is no {kind} {key!r}. The model has: {known or 'none'}.")
    return index
