"""Where each part of a simulation's state lies in its row, and in an `MjData`."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim._core.release.members import DATA_MEMBERS
from mjsim._core.release.states import PARTS


def spans(model: mujoco.MjModel) -> dict[str, slice]:
    found, start = {}, 0
    for name, bit in PARTS.items():
        found[name] = slice(start, start + mujoco.mj_stateSize(model, bit))
        start = found[name].stop
    return found


def parts(model: mujoco.MjModel, data: mujoco.MjData) -> NDArray[np.intc]:
    """Returns a list of state_parts.pxd's `Part`, for all that follows the time."""
    rows = []
    for name, span in list(spans(model).items())[1:]:
        if count := span.stop - span.start:
            values = getattr(data, name)
            is_plain = name in DATA_MEMBERS and (values.dtype, values.size) == (np.float64, count)
            offset = DATA_MEMBERS[name][0] if is_plain else -1
            rows.append((span.start, count, offset, PARTS[name]))
    return np.array([*rows, (0, 0, 0, 0)], np.intc)
