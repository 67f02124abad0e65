"""Pickles that hold MuJoCo's binary form of a model or a data, which only one release reads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim._core.release import COPIES_PLUGINS, UNPICKLES_DATA, states


class _OnLoad:
    """Calls a function when it is unpickled, and does nothing when it is copied."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self.call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call

    def __deepcopy__(self, memo: object) -> _OnLoad:
        return self


class _Room(_OnLoad):
    """Raises a MemoryError, where MuJoCo would raise its own, unless these datas can be copied."""

    def __init__(self, datas: Iterable[mujoco.MjData]) -> None:
        super().__init__(require_room, [getattr(data, "narena", 0) for data in datas])

    def __deepcopy__(self, memo: object) -> _Room:
        self.call[0](*self.call[1])
        return self


def require_room(sizes: list[int]) -> None:
    [np.empty(size, np.uint8) for size in sizes]  # reserved at once, and never touched


def model_apart(model: mujoco.MjModel | None) -> mujoco.MjModel | None:
    """Returns the model to store beside a data: none where a data brings its own."""
    return None if hasattr(mujoco.MjData, "model") else model


def preamble(
    kind: str, model: mujoco.MjModel | None = None, datas: Sequence[mujoco.MjData] = ()
) -> tuple[object, ...]:
    """Returns what a pickle must hold ahead of any model or data.

    Loading it refuses another release before MuJoCo reads a byte. It then loads `datas`, to which
    the rest of the pickle refers, and mends each at once: until then it is not safe to free.
    Stored dicts have it under the key "guard".
    """
    return (
        _OnLoad(check_release, kind, mujoco.__version__),
        _Room(datas),
        *(_OnLoad(mend, data, model_apart(model)) for data in datas),
    )


def model_and_data(kind: str, model: mujoco.MjModel, data: mujoco.MjData) -> dict[str, Any]:
    """Returns the entries that store both, behind their preamble."""
    if UNPICKLES_DATA and (COPIES_PLUGINS or not model.nplugin):
        return {"guard": preamble(kind, model, [data]), "data": data, "model": model_apart(model)}
    return {"guard": preamble(kind), "data": _DataByState(model, data), "model": model}


class _DataByState:
    """Is copied or unpickled as a new data with the same state."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self.model, self.state = model, np.empty(states.state_size(model, states.WHOLE))
        states.get_state(model, data, self.state, states.WHOLE)

    def __reduce__(self) -> tuple[Any, ...]:
        return data_in_state, (self.model, self.state)


def data_in_state(model: mujoco.MjModel, state: NDArray[np.float64]) -> mujoco.MjData:
    data = mujoco.MjData(model)
    states.set_state(model, data, state, states.WHOLE)
    mujoco.mj_forward(model, data)
    states.set_state(model, data, state, states.WHOLE)  # that changed the warm start
    return data


def with_preamble(kind: str, reduced: Any) -> tuple[Any, ...]:
    """Puts a preamble ahead of what a `__reduce__` returned."""
    function, arguments, *rest = reduced
    return call_after, (preamble(kind), function, *arguments), *rest


def call_after(loaded: object, function: Callable[..., Any], *arguments: object) -> Any:
    return function(*arguments)


def check_release(kind: str, release: str) -> None:
    if release != mujoco.__version__:
        raise ValueError(
            f"This {kind} was pickled with MuJoCo {release}, and {mujoco.__version__} is "
            "installed, which cannot read that release's binary form. Open it after "
            f"`pip install mujoco=={release}`. To move to another release, save the model's XML "
            "and an MjSimState without sleep or IPC."
        )


def mend(data: mujoco.MjData, model: mujoco.MjModel | None = None) -> None:
    """Puts right what MuJoCo's own pickle of a data gets wrong."""
    model = model or data.model
    if model.nplugin:
        # It holds the addresses of the original's plugins. It takes over those of a new data.
        data.nplugin = 0
        donor = mujoco.MjData(model)
        data.plugin[:], data.plugin_data[:] = donor.plugin, donor.plugin_data
        data.nplugin, donor.nplugin = model.nplugin, 0
    if hasattr(data, "nv_awake") and not data.tree_awake.all():
        # It holds the lists of what is awake, but not their sizes.
        awake = data.body_awake != int(mujoco.mjtSleepState.mjS_ASLEEP)
        data.ntree_awake = np.count_nonzero(data.tree_awake)
        data.nbody_awake = np.count_nonzero(awake)
        data.nparent_awake = np.count_nonzero(awake[model.body_parentid[1:]])
        data.nv_awake = np.count_nonzero(awake[model.dof_bodyid])
