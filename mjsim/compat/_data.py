"""`PyMjData`: an official data that shows mujoco-py's names, layouts and named getters."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from mjsim.compat._errors import BadValue
from mjsim.compat._fields import Array, OldStruct, array_field
from mjsim.compat._model import PyMjModel

# For each kind, the ending of each `get_<kind>_*` method and the array that it reads.
_ROWS = {
    "body": {
        **{name: f"body_{name}" for name in ("xpos", "xquat", "xmat")},
        **{name: name for name in ("xipos", "ximat")},
    },
    "camera": {"xpos": "cam_xpos", "xmat": "cam_xmat"},
    "geom": {"xpos": "geom_xpos", "xmat": "geom_xmat"},
    "joint": {"xanchor": "xanchor", "xaxis": "xaxis"},
    "light": {"xpos": "light_xpos", "xdir": "light_xdir"},
    "site": {"xpos": "site_xpos", "xmat": "site_xmat"},
}
_JACOBIANS = {"body": mujoco.mj_jacBody, "geom": mujoco.mj_jacGeom, "site": mujoco.mj_jacSite}


def _row_getter(kind: str, array: str) -> Callable[..., Array]:
    lookup, is_matrix = f"{kind}_name2id", array.endswith("mat")

    def get(self: Any, name: str) -> Array:
        index = getattr(self._model, lookup)(name)
        row = getattr(self, array)[index]
        return row.reshape(3, 3) if is_matrix else row

    return get


def _motion_members(kind: str, part: str) -> dict[str, Any]:
    """The Jacobians and velocities of one kind: `part` is "p" for position or "r" for rotation."""
    compute, lookup = _JACOBIANS[kind], f"{kind}_name2id"

    def fill(self: Any, index: int, out: Array) -> Array:
        compute(self._model, self, *((out, None) if part == "p" else (None, out)), index)
        return out

    def jacobian(self: Any, name: str, out: Array | None = None, **named: Array) -> Array:
        out, size = named.pop(f"jac{part}", out), 3 * self._model.nv
        if out is None:
            out = np.empty(size)
        if named or out.shape != (size,) or out.dtype != np.float64 or not out.flags.c_contiguous:
            raise ValueError(f"Give one contiguous float64 jac{part} of shape ({size},), or none.")
        fill(self, getattr(self._model, lookup)(name), out.reshape(3, size // 3))
        return out

    def velocity(self: Any, name: str) -> Array:
        index = getattr(self._model, lookup)(name)
        return fill(self, index, np.empty((3, self._model.nv))) @ self._qvel

    def stack(self: Any) -> Array:
        result = np.empty((getattr(self._model, f"n{kind}"), 3, self._model.nv))
        for index, out in enumerate(result):
            fill(self, index, out)
        return result

    return {
        f"get_{kind}_jac{part}": jacobian,
        f"get_{kind}_xvel{part}": velocity,
        f"{kind}_jac{part}": property(lambda self: stack(self).reshape(-1, 3 * self._model.nv)),
        f"{kind}_xvel{part}": property(lambda self: stack(self) @ self._qvel),
    }


def _misnamed(right: str) -> Callable[..., NoReturn]:
    def refuse(self: Any, name: str) -> NoReturn:
        raise RuntimeError(f"mujoco-py's name for this getter is {right}. Use that.")

    return refuse


def _getters() -> dict[str, Any]:
    members: dict[str, Any] = {}
    for kind, rows in _ROWS.items():
        members.update({f"get_{kind}_{end}": _row_getter(kind, row) for end, row in rows.items()})
        for end, array in rows.items():
            if kind in ("body", "camera", "joint"):
                members[f"get_{array.replace('body_', '')}"] = _misnamed(f"get_{kind}_{end}")
    members["get_sensordata"] = _misnamed("get_sensor")
    for kind in _JACOBIANS:
        members.update(**_motion_members(kind, "p"), **_motion_members(kind, "r"))
    return members


def _renamed(name: str) -> property:
    def refuse(self: Any) -> None:
        raise RuntimeError(f"mujoco-py's name for {name} is body_{name}. Use that.")

    return property(refuse)


def _dense(values: Array, counts: Any, starts: Any, columns: Any, width: int) -> Array | None:
    if counts is None:
        return None
    dense = np.zeros((len(counts), width))
    if values.size:
        mujoco.mju_sparse2dense(dense, values, counts, starts, columns)
    return dense


_Getters: Any = type("_Getters", (), _getters())


class PyMjData(OldStruct, _Getters, mujoco.MjData, struct="mjData", first_moving="contact"):
    """A `mujoco.MjData` on which empty arrays are None and renamed fields have their old names.

    `contact` and the `efc_*` arrays hold the current constraints: fetch them after each step.
    """

    def __init__(self, model: PyMjModel) -> None:
        mujoco.MjData.__init__(self, model)
        self._model, self._qvel = model, mujoco.MjData.qvel.fget(self)
        self._followers: list[Callable[[], None]] = []  # refresh old-layout copies after a step

    body_xpos = array_field(mujoco.MjData.xpos.fget)
    body_xquat = array_field(mujoco.MjData.xquat.fget)
    body_xmat = array_field(mujoco.MjData.xmat.fget)
    xpos, xquat, xmat = map(_renamed, ("xpos", "xquat", "xmat"))
    qacc_unc = array_field(mujoco.MjData.qacc_smooth.fget)
    qfrc_unc = array_field(mujoco.MjData.qfrc_smooth.fget)
    wrap_obj = array_field(lambda self: mujoco.MjData.wrap_obj.fget(self).reshape(-1))
    wrap_xpos = array_field(lambda self: mujoco.MjData.wrap_xpos.fget(self).reshape(-1, 3))
    efc_diagApprox = mujoco.MjData.efc_diagA
    uintptr = mujoco.MjData._address

    @array_field
    def qM(self) -> Array:
        """The inertia matrix in the old layout, for `functions.mj_fullM`."""
        old, places, new = np.zeros(self._model.nM), self._model.mapM2M, self.M
        if old.size:
            self._followers.append(lambda: old.put(places, new))
            self._followers[-1]()
        return old

    @property
    def actuator_moment(self) -> Array | None:
        values = mujoco.MjData.actuator_moment.fget(self)
        layout = self.moment_rownnz, self.moment_rowadr, self.moment_colind
        return _dense(values, *layout, self._model.nv)

    @property
    def ten_J(self) -> Array | None:
        model, values = self._model, mujoco.MjData.ten_J.fget(self)
        return _dense(values, model.ten_J_rownnz, model.ten_J_rowadr, model.ten_J_colind, model.nv)

    @property
    def efc_J(self) -> Array | None:
        values, width = mujoco.MjData.efc_J.fget(self), self._model.nv
        if not mujoco.mj_isSparse(self._model):
            return values.reshape(self.nefc, width)
        return _dense(values, self.efc_J_rownnz, self.efc_J_rowadr, self.efc_J_colind, width)

    @property
    def solver_iter(self) -> int:
        return int(self.solver_niter.max())

    @property
    def active_contacts_efc_pos(self) -> Array:
        return self.efc_pos[self.ne :]

    def get_sensor(self, name: str) -> Any:
        """Returns a sensor's reading: a number, or a view if it has several."""
        index = self._model.sensor_name2id(name)
        start, count = self._model.sensor_adr[index], self._model.sensor_dim[index]
        return self.sensordata[start] if count == 1 else self.sensordata[start : start + count]

    def get_userdata(self, name: str) -> float:
        index = self._model.userdata_name2id(name)
        return self.userdata[index]

    def _mocap(self, array: Array, name: str) -> Array:
        index = self._model.body_mocapid[self._model.body_name2id(name)]
        if index < 0:
            raise ValueError(f'The body {name} is not a mocap body. Give it mocap="true".')
        return array[index]

    def get_mocap_pos(self, name: str) -> Array:
        return self._mocap(self.mocap_pos, name)

    def get_mocap_quat(self, name: str) -> Array:
        return self._mocap(self.mocap_quat, name)

    def set_mocap_pos(self, name: str, value: ArrayLike) -> None:
        self._mocap(self.mocap_pos, name)[:] = value

    def set_mocap_quat(self, name: str, value: ArrayLike) -> None:
        self._mocap(self.mocap_quat, name)[:] = value

    def get_joint_qpos(self, name: str) -> Any:
        """Returns a number, or a view for a ball or free joint."""
        return _read(self.qpos, self._model.get_joint_qpos_addr(name))

    def get_joint_qvel(self, name: str) -> Any:
        """Returns a number, or a view for a ball or free joint."""
        return _read(self.qvel, self._model.get_joint_qvel_addr(name))

    def set_joint_qpos(self, name: str, value: ArrayLike) -> None:
        _write(self.qpos, self._model.get_joint_qpos_addr(name), name, value)

    def set_joint_qvel(self, name: str, value: ArrayLike) -> None:
        _write(self.qvel, self._model.get_joint_qvel_addr(name), name, value)


def _read(array: Array, address: Any) -> Any:
    return array[slice(*address)] if isinstance(address, tuple) else array[address]


def _write(array: Array, address: Any, joint: str, value: ArrayLike) -> None:
    start, end = address if isinstance(address, tuple) else (address, address + 1)
    if np.size(value) != end - start:
        raise BadValue(f"The joint {joint} takes {end - start} number(s), not {value!r}.")
    array[start:end] = value
