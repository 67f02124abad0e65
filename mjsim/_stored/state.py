"""The saved state of a simulation."""

from __future__ import annotations

import copy
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim._core.engine import copy_data
from mjsim._core.release import states
from mjsim._stored import binary
from mjsim._stored.formats import FORMATS, check_format

# The parts that only some releases have.
_OPTIONAL = ("eq_active", "history", "plastic")
_HIDING_FLAGS = sum(
    int(getattr(mujoco.mjtEnableBit, name, 0)) for name in ("mjENBL_SLEEP", "mjENBL_IPC")
)
# Stored by name, so that saved states outlive a change in MuJoCo's bits or their order.
_PARTS = states.PARTS
_ABSENT = tuple(name for name in _OPTIONAL if name not in _PARTS)


def keeps_hidden_state(model: mujoco.MjModel) -> bool:
    """Sleep and IPC keep their books outside MuJoCo's state vector."""
    if model.opt.enableflags & _HIDING_FLAGS:
        return True
    return hasattr(model, "flex_ipc") and model.nflex > 0 and bool(model.flex_ipc.any())


def _read(model: mujoco.MjModel, data: mujoco.MjData, bit: int) -> NDArray[np.float64]:
    part = np.empty(states.state_size(model, bit))
    states.get_state(model, data, part, bit)
    return part


def _require_default(name: str, part: Any, default: Any = None) -> None:
    """Refuses a part that the installed release would lose. Without `default`, that is zero."""
    if part is None:
        return
    if np.any(part) if default is None else not np.array_equal(part, default):
        raise ValueError(
            f"The state's {name} differs from the model's default, and the state of MuJoCo "
            f"{mujoco.__version__} has no {name}. Use a later MuJoCo, or drop that part with "
            f"`state.{name} = None`."
        )


class MjSimState:
    """All that an exact replay needs, as `MjSim.get_state` returns it.

    `time` is a float. `qpos`, `qvel`, `act`, `ctrl`, `mocap_pos`, `mocap_quat`, `qfrc_applied`,
    `xfrc_applied`, `eq_active`, `qacc_warmstart`, `userdata`, `history`, `plugin_state` and
    `plastic` are flat float64 copies, which may be edited before `set_state`. `eq_active`,
    `history` and `plastic` are None if the release that saved them has none, and `set_state`
    then takes the model's default.
    """

    __module__ = "mjsim"
    __slots__ = (*_PARTS, *_ABSENT, "_snapshot")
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
            setattr(self, name, _read(model, data, bit))
        for name in _ABSENT:
            setattr(self, name, None)
        self.time = data.time
        self._snapshot = copy.copy(data) if keeps_hidden_state(model) else None

    def _parts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_PARTS, *_ABSENT)}

    def flatten(self) -> NDArray[np.float64]:
        """Returns every part in one vector, as `mj_getState` with `mjSTATE_INTEGRATION` does."""
        parts = (getattr(self, name) for name in _PARTS)
        return np.concatenate([np.ravel(p) for p in parts if p is not None], dtype=np.float64)

    def _vector(self, model: mujoco.MjModel) -> NDArray[np.float64]:
        """Returns the model's whole state vector, after checking that this state fits it."""
        parts = []
        for name, bit in _PARTS.items():
            part, size = getattr(self, name), states.state_size(model, bit)
            if part is None:
                part = _read(model, mujoco.MjData(model), bit) if size else ()
            if np.size(part) != size:
                raise ValueError(
                    f"The state's {name} has {np.size(part)} values and the model needs {size}. "
                    "Use a state saved from this model."
                )
            parts.append(np.ravel(part))
        for name in _ABSENT:  # eq_active was once a field of the model
            _require_default(name, getattr(self, name), getattr(model, name, None))
        return np.concatenate(parts, dtype=np.float64)

    def _restore(self, model: mujoco.MjModel, data: mujoco.MjData) -> NDArray[np.float64]:
        """Puts this state into `data`, and returns it as the model's state vector."""
        vector = self._vector(model)
        if self._snapshot is not None:
            if (self._snapshot.nbuffer, self._snapshot.narena) != (data.nbuffer, data.narena):
                raise ValueError("The state is another model's. Use one saved from this model.")
            copy_data(data, model, self._snapshot)
        states.set_state(model, data, vector, states.WHOLE)
        return vector

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MjSimState):
            return NotImplemented
        pairs = zip(self._parts().values(), other._parts().values())
        return all(np.array_equal(() if a is None else a, () if b is None else b) for a, b in pairs)

    def __repr__(self) -> str:
        return f"MjSimState(time={self.time}, qpos={self.qpos}, qvel={self.qvel}, ...)"

    def __getstate__(self) -> dict[str, Any]:
        # As lists, since the NumPy beside an old MuJoCo may not read a later one's arrays.
        parts = {name: np.asarray(part).tolist() for name, part in self._parts().items()}
        stored = {"format": FORMATS["MjSimState"], **parts}
        if self._snapshot is not None:
            stored["guard"] = binary.preamble("state with sleep or IPC", datas=[self._snapshot])
        return {**stored, "_snapshot": self._snapshot}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        check_format("MjSimState", stored)
        for name in self.__slots__:
            part = stored.get(name)
            setattr(self, name, np.array(part, np.float64) if isinstance(part, list) else part)
        for name in stored.keys() - {"format", "guard", *self.__slots__}:
            if np.any(stored[name]):
                raise ValueError(
                    f"This state has a {name}, which MuJoCo {mujoco.__version__} cannot hold. "
                    "Open it with the later release that saved it."
                )
        if self._snapshot is not None and "guard" not in stored:
            binary.mend(self._snapshot)
