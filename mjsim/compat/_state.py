"""mujoco-py's `MjSimState`."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mjsim.compat._fields import Array


class _Fields(NamedTuple):
    time: float
    qpos: Array
    qvel: Array
    act: Array | None
    udd_state: dict[str, Any]


class MjSimState(_Fields):
    """Time, positions, velocities, activations and udd state, compared by value.

    It leaves out controls, mocap poses and the warm start, so a replay from it is not exact.
    """

    __slots__ = ()
    __module__ = "mjsim.compat"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MjSimState):
            return NotImplemented
        return self.udd_state.keys() == other.udd_state.keys() and all(
            map(np.array_equal, self._values(), other._values())
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def _values(self) -> list[Any]:
        physics = (() if value is None else value for value in self[:4])
        return [*physics, *(self.udd_state[key] for key in sorted(self.udd_state))]

    def flatten(self) -> Array:
        """Returns time, qpos, qvel, act, then the udd values by sorted key, as one vector."""
        return np.concatenate(self._values(), axis=None, dtype=np.float64)

    @classmethod
    def from_flattened(cls, array: ArrayLike, sim: Any) -> MjSimState:
        """Undoes `flatten` for the sizes of `sim`. Values past the end are ignored."""
        model, layout = sim.model, sorted(sim.udd_state.items())
        sizes = [1, model.nq, model.nv, model.na, *(np.size(value) for _, value in layout)]
        array = np.asarray(array, dtype=np.float64)
        if array.ndim != 1 or len(array) < sum(sizes):
            raise ValueError(
                f"A flat state of this model has {sum(sizes)} values, not shape {array.shape}."
            )
        time, qpos, qvel, act, *parts, _ = np.split(array, np.cumsum(sizes))
        udd_state = {
            key: part.reshape(value.shape).copy() if isinstance(value, np.ndarray) else part[0]
            for (key, value), part in zip(layout, parts)
        }
        return cls(time[0], qpos, qvel, act if model.na else None, udd_state)
