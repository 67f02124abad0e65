"""`context.scn`: the scene of the last frame, for the `mjv_*` functions that compute with one."""

import copy
from typing import Any

import mujoco

from mjsim.compat._fields import Array

_DECORATIONS = 1000  # room for them, beside the model's own geoms and sites


class ContextScene(mujoco.MjvScene):
    """Its `flags` are the context's own. Other edits serve the `mjv_*` functions, not pictures."""

    def __init__(self, model: Any, flags: Array) -> None:
        super().__init__(model, model.ngeom + model.nsite + _DECORATIONS)
        self._flags = flags

    @property
    def flags(self) -> Array:
        return self._flags

    def follow(self, view: Any) -> None:
        model, data = view.sim.model, view.sim.data
        camera = copy.copy(view.cam)  # MuJoCo moves one that tracks
        self.status = 1  # keeps MuJoCo from warning when the buffer is full
        mujoco.mjv_updateScene(
            model, data, view.vopt, None, camera, mujoco.mjtCatBit.mjCAT_ALL, self
        )
