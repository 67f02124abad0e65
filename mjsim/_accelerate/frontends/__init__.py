"""A file for each library that draws with `mjr_*`; robosuite's is in its own folder. Each has:

NAME      what `run --report` calls it
CALLERS   the modules from which it calls `mjr_*`, as prefixes of their names
HOOKS     what to do as its modules are imported, or at once if they already are
model_of  the model of an object whose method calls `mjr_render`

gym-aloha draws through dm_control, whose patch uses `gym_aloha.py`.
"""

from __future__ import annotations

from types import FrameType
from typing import Any

import mujoco as official

from mjsim._accelerate.frontends import dm_control, gymnasium, mujoco
from mjsim._accelerate.robosuite import frontend as robosuite

ALL: tuple[Any, ...] = (mujoco, dm_control, gymnasium, robosuite)
DIRECT = "mjr_* calls"


def caller(frame: FrameType | None) -> tuple[str, official.MjModel | None]:
    """Returns the front end that has called into mjsim, and the model that it draws if known."""
    while frame and frame.f_globals.get("__name__", "").startswith("mjsim."):
        frame = frame.f_back
    for frontend in ALL:
        if frame and frame.f_globals.get("__name__", "").startswith(frontend.CALLERS):
            try:
                model = frontend.model_of(frame.f_locals["self"])
            except (AttributeError, KeyError):
                model = None
            return frontend.NAME, model if isinstance(model, official.MjModel) else None
    return DIRECT, None
