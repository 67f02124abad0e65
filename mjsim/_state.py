"""The saved state of a simulation."""

from __future__ import annotations

import copy
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim._stored import FORMATS, check_format

_S = mujoco.mjtState
# Stored by name, so that saved states outlive a change in MuJoCo's bits or their order.
_PARTS = {
    "time": _S.mjSTATE_TIME,
    "qpos": _S.mjSTATE_QPOS,
    "qvel": _S.mjSTATE_QVEL,
    "act": _S.mjSTATE_ACT,
    "history": _S.mjSTATE_HISTORY,
    "qacc_warmstart": _S.mjSTATE_WARMSTART,
    "ctrl": _S.mjSTATE_CTRL,
    "qfrc_applied": _S.mjSTATE_QFRC_APPLIED,
    "xfrc_applied": _S.mjSTATE_XFRC_APPLIED,
    "eq_active": _S.mjSTATE_EQ_ACTIVE,
    "mocap_pos": _S.mjSTATE_MOCAP_POS,
    "mocap_quat": _S.mjSTATE_MOCAP_QUAT,
    "userdata": _S.mjSTATE_USERDATA,
    "plugin_state": _S.mjSTATE_PLUGIN,
    "plastic": _S.mjSTATE_PLASTIC,
}
_BOOKKEEPING = int(mujoco.mjtEnableBit.mjENBL_SLEEP) | int(mujoco.mjtEnableBit.mjENBL_IPC)


def keeps_hidden_state(model: mujoco.MjModel) -> bool:
    """Sleep and IPC keep their books outside MuJoCo's state vector."""
    return bool(model.opt.enableflags & _BOOKKEEPING)


def recount_awake(data: mujoco.MjData) -> None:
    """Mends an unpickled data, which has the lists of what is awake but not their sizes."""
    model = data.model
    if keeps_hidden_state(model):
        awake = data.body_awake != int(mujoco.mjtSleepState.mjS_ASLEEP)
        data.ntree_awake = np.count_nonzero(data.tree_awake)
        data.nbody_awake = np.count_nonzero(awake)
        data.nparent_awake = np.count_nonzero(awake[model.body_parentid[1:]])
        data.nv_awake = np.count_nonzero(awake[model.dof_bodyid])


class MjSimState:
    """All that an exact replay needs, as `MjSim.get_state` returns it.

    `time` is a float. `qpos`, `qvel`, `act`, `ctrl`, `mocap_pos`, `mocap_quat`, `qfrc_applied`,
    `xfrc_applied`, `eq_active`, `qacc_warmstart`, `userdata`, `history`, `plugin_state` and
    `plastic` are flat float64 copies, which may be edited before `set_state`.
    """

    __module__ = "mjsim"
    __slots__ = (*_PARTS, "_snapshot")
    __hash__ = None  # type: ignore[assignment]

    time: float
    qpos: NDArray[np.float64]
    qvel: NDArray[np.float64]
    act: NDArray[np.float64]
    ctrl: NDArray[np.float64]
    mocap_pos: NDArray[np.float64]
    mocap_quat: NDArray[np.float64]
    _snapshot: mujoco.MjData | None

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        for name, bit in _PARTS.items():
            part = np.empty(mujoco.mj_stateSize(model, bit))
            mujoco.mj_getState(model, data, part, bit)
            setattr(self, name, part)
        self.time = data.time
        self._snapshot = copy.copy(data) if keeps_hidden_state(model) else None

    def flatten(self) -> NDArray[np.float64]:
        """Returns every part in one vector, as `mj_getState` with `mjSTATE_INTEGRATION` does."""
        return np.concatenate([np.ravel(getattr(self, name)) for name in _PARTS], dtype=np.float64)

    def _restore(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        for name, bit in _PARTS.items():
            size, expected = np.size(getattr(self, name)), mujoco.mj_stateSize(model, bit)
            if size != expected:
                raise ValueError(
                    f"The state's {name} has {size} values and the model needs {expected}. "
                    "Use a state saved from this model."
                )
        vector = self.flatten()
        if self._snapshot is not None:
            if (self._snapshot.nbuffer, self._snapshot.narena) != (data.nbuffer, data.narena):
                raise ValueError("The state is another model's. Use one saved from this model.")
            mujoco.mj_copyData(data, model, self._snapshot)
        mujoco.mj_setState(model, data, vector, _S.mjSTATE_INTEGRATION)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MjSimState):
            return NotImplemented
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in _PARTS)

    def __repr__(self) -> str:
        return f"MjSimState(time={self.time}, qpos={self.qpos}, qvel={self.qvel}, ...)"

    def __getstate__(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in self.__slots__}
        return {"format": FORMATS["MjSimState"], **parts}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        check_format("MjSimState", stored)
        for name in self.__slots__:
            setattr(self, name, stored[name])
        if self._snapshot is not None:
            recount_awake(self._snapshot)
