"""mujoco-py's look-ups by name: `body_name2id`, `geom_names` and their like."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import mujoco

_O = mujoco.mjtObj
_KINDS = {
    "actuator": (_O.mjOBJ_ACTUATOR, "nactuator"),
    "body": (_O.mjOBJ_BODY, "nbody"),
    "camera": (_O.mjOBJ_CAMERA, "ncam"),
    "geom": (_O.mjOBJ_GEOM, "ngeom"),
    "joint": (_O.mjOBJ_JOINT, "njnt"),
    "light": (_O.mjOBJ_LIGHT, "nlight"),
    "mesh": (_O.mjOBJ_MESH, "nmesh"),
    "sensor": (_O.mjOBJ_SENSOR, "nsensor"),
    "site": (_O.mjOBJ_SITE, "nsite"),
    "tendon": (_O.mjOBJ_TENDON, "ntendon"),
    "userdata": None,  # named by `set_userdata_names`
}


def _lookups(kind: str) -> dict[str, Any]:
    by_id, by_name, listed = f"_{kind}_id2name", f"_{kind}_name2id", f"{kind}_names"

    def read(model: Any) -> dict[int, str | None]:
        if not (source := _KINDS[kind]):
            return {}
        count = getattr(model, source[1])
        return {index: mujoco.mj_id2name(model, source[0], index) for index in range(count)}

    def invert(model: Any) -> dict[str, int]:
        return {name: index for index, name in getattr(model, by_id).items() if name}

    def name2id(model: Any, name: str) -> int:
        try:
            return getattr(model, by_name)[name]
        except KeyError:
            raise ValueError(
                f'No "{kind}" with name {name} exists. '
                f'Available "{kind}" names = {getattr(model, listed)}.'
            ) from None

    def id2name(model: Any, id: int) -> str | None:
        try:
            return getattr(model, by_id)[id]
        except KeyError:
            raise ValueError(f"No {kind} with id {id} exists.") from None

    return {
        by_id: cached_property(read),
        by_name: cached_property(invert),
        listed: cached_property(lambda model: tuple(getattr(model, by_name))),
        f"{kind}_name2id": name2id,
        f"{kind}_id2name": id2name,
    }


# A base class with the look-ups of every kind.
Names: Any = type(
    "Names", (), {name: member for kind in _KINDS for name, member in _lookups(kind).items()}
)
