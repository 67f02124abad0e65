"""MuJoCo's state vector: its parts, and its functions, which releases before 2.3.6 lack."""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np

_FIELD_NAMES = {"warmstart": "qacc_warmstart", "plugin": "plugin_state"}
# The first state vector: each field of mjData, with its rows and columns. standins.h has it too.
_FIRST = {
    "time": (None, 1),
    "qpos": ("nq", 1),
    "qvel": ("nv", 1),
    "act": ("na", 1),
    "qacc_warmstart": ("nv", 1),
    "ctrl": ("nu", 1),
    "qfrc_applied": ("nv", 1),
    "xfrc_applied": ("nbody", 6),
    "mocap_pos": ("nmocap", 3),
    "mocap_quat": ("nmocap", 4),
    "userdata": ("nuserdata", 1),
    "plugin_state": ("npluginstate", 1),
}


def _installed_parts(whole: int) -> dict[str, int]:
    names = {
        int(bit): name[len("mjSTATE_") :].lower()
        for name, bit in mujoco.mjtState.__members__.items()
        if name.startswith("mjSTATE_") and bin(int(bit)).count("1") == 1 and int(bit) & whole
    }
    return {_FIELD_NAMES.get(names[bit], names[bit]): bit for bit in sorted(names)}


def _spans(model: mujoco.MjModel, bits: int) -> dict[str, slice]:
    spans, end = {}, 0
    for name, (rows, columns) in _FIRST.items():
        if bits & PARTS[name]:
            start, end = end, end + columns * (getattr(model, rows) if rows else 1)
            spans[name] = slice(start, end)
    return spans


def _size(model: mujoco.MjModel, bits: int) -> int:
    return sum(span.stop - span.start for span in _spans(model, bits).values())


def _get(model: mujoco.MjModel, data: mujoco.MjData, vector: Any, bits: int) -> None:
    for name, span in _spans(model, bits).items():
        vector[span] = np.ravel(getattr(data, name))


def _set(model: mujoco.MjModel, data: mujoco.MjData, vector: Any, bits: int) -> None:
    for name, span in _spans(model, bits).items():
        if name == "time":
            data.time = vector[span.start]
        else:
            getattr(data, name).flat = vector[span]


# PARTS has the bit of each part, by the name of its field and in the vector's order.
if hasattr(mujoco, "mj_getState"):
    WHOLE = int(mujoco.mjtState.mjSTATE_INTEGRATION)
    PARTS = _installed_parts(WHOLE)
    state_size, get_state, set_state = mujoco.mj_stateSize, mujoco.mj_getState, mujoco.mj_setState
else:
    PARTS = {name: 1 << place for place, name in enumerate(_FIRST)}
    WHOLE = sum(PARTS.values())
    state_size, get_state, set_state = _size, _get, _set
