"""Adapts the official bindings of MuJoCo's functions to the C signatures of MuJoCo 2.1."""

from __future__ import annotations

import copy
import ctypes
import functools
import inspect
import math
import os
import re
from pathlib import Path
from typing import Any, Callable

import mujoco
import numpy as np
from mujoco.introspect.functions import FUNCTIONS

from mjsim._core.errors import MujocoException
from mjsim.compat import _errors, _warnings
from mjsim.compat._data import PyMjData
from mjsim.compat._engine import Runner
from mjsim.compat._fields import Array
from mjsim.compat._model import PyMjModel

Function = Callable[..., Any]

# These can warn, so they run as `MjSim.step` does.
_STAGES = (
    "mj_forward", "mj_inverse", "mj_resetData", "mj_setConst", "mj_step", "mj_step1", "mj_step2",
)  # fmt: skip
_RENAMED = {"mju_rotVecMat": "mju_mulMatVec3", "mju_rotVecMatT": "mju_mulMatTVec3"}
_WITHHELD = ("mj_loadXML", "mj_delete", "mj_copyData", "mj_solveM2")
# The bindings read sizes from shapes. Where one `n` does not say it all, these are the shapes.
_SHAPES = {
    "mju_cholFactor": {"mat": "n n"},
    "mju_cholSolve": {"res": "n", "mat": "n n", "vec": "n"},
    "mju_cholUpdate": {"mat": "n n", "x": "n"},
    "mju_mulMatMat": {"res": "r1 c2", "mat1": "r1 c1", "mat2": "c1 c2"},
    "mju_mulMatMatT": {"res": "r1 r2", "mat1": "r1 c1", "mat2": "r2 c1"},
    "mju_mulMatTMat": {"res": "c1 c2", "mat1": "r1 c1", "mat2": "r1 c2"},
    "mju_mulMatTVec": {"res": "nc", "mat": "nr nc", "vec": "nr"},
    "mju_mulMatVec": {"res": "nr", "mat": "nr nc", "vec": "nc"},
    "mju_sqrMatTD": {"res": "nc nc", "mat": "nr nc", "diag": "nr"},
    "mju_transpose": {"res": "nc nr", "mat": "nr nc"},
    "mj_solveM": {"x": "n nv", "y": "n nv"},
}


class EngineError(MujocoException, mujoco.FatalError):
    """An error of MuJoCo's inside one of the official bindings."""


def _shaped(name: str, array: Array, *shape: int) -> Array:
    """Views the start of an array as C would."""
    if not array.flags.c_contiguous or not 0 <= math.prod(shape) <= array.size:
        raise ValueError(
            f"{name} must be a contiguous array of at least {math.prod(shape)} values, "
            f"not of shape {array.shape}."
        )
    return array.reshape(-1)[: math.prod(shape)].reshape(shape)


def _trapped(official: Function, *arguments: Any, **named: Any) -> Any:
    try:
        return official(*arguments, **named)
    except mujoco.FatalError as error:
        _errors.report(error)
        raise EngineError(str(error)) from None


def _adapt(name: str) -> Function | None:
    official = getattr(mujoco, name)
    signature = (official.__doc__ or "").partition("\n")[0]
    kept = set(re.findall(r"(\w+): ", signature))
    declared = [parameter.name for parameter in FUNCTIONS[name].parameters]
    dropped, shapes = set(declared) - kept, _SHAPES.get(name)
    if shapes is None and (dropped - {"n"} or not kept <= set(declared)):
        return None
    if dropped and shapes is None and "[m, n]" in signature:
        return None

    def call(*arguments: Any, **named: Any) -> Any:
        if len(arguments) > len(declared) or not dropped <= {*declared[: len(arguments)], *named}:
            raise TypeError(f"{name} takes the arguments {', '.join(declared)}.")
        values = dict(zip(declared, arguments), **named)
        sizes = {size: values.pop(size) for size in dropped}
        for value in values.values():
            if isinstance(value, PyMjModel):
                value._push()
                sizes["nv"] = value.nv
        for key, value in values.items():
            if not isinstance(value, np.ndarray):
                continue
            if shapes and key in shapes:
                values[key] = _shaped(key, value, *(sizes[size] for size in shapes[key].split()))
            elif dropped:
                values[key] = _shaped(key, value, sizes["n"])
            elif key in ("jacp", "jacr", "jacPoint", "jacAxis"):
                values[key] = _shaped(key, value, 3, sizes["nv"])
        result = _trapped(official, **values)
        for value in values.values():
            for follower in value._followers if isinstance(value, PyMjData) else ():
                follower()
        return result

    call.__name__, call.__doc__ = name, FUNCTIONS[name].doc
    return call


def mj_fullM(m: PyMjModel, dst: Array, M: Array) -> None:
    """Expands `data.qM` into `dst`, which holds nv * nv values."""
    if np.shape(M) != (m.nM,):
        raise ValueError(f"M must be data.qM, of shape ({m.nM},), not {np.shape(M)}.")
    dense = _shaped("dst", dst, m.nv, m.nv)
    mujoco.mju_sym2dense(dense, M[m.mapM2M], m.M_rownnz, m.M_rowadr, m.M_colind)


def mj_copyModel(dest: PyMjModel | None, src: PyMjModel) -> PyMjModel:
    """Returns a copy of `src`. `dest` is None or an empty `PyMjModel()`."""
    if dest is not None and (dest.nbody > 1 or dest.ngeom):
        raise ValueError("mj_copyModel cannot overwrite a model. Pass None, and use the result.")
    return copy.copy(src)


def mj_saveModel(m: PyMjModel, filename: Any, buffer: None = None, buffer_sz: int = 0) -> None:
    """Writes an MJB file."""
    if filename is None or buffer is not None:
        raise ValueError("mj_saveModel writes to a file alone. For bytes, use model.get_mjb().")
    Path(os.fsdecode(filename)).write_bytes(m.get_mjb())


def mj_saveLastXML(filename: Any, m: PyMjModel, error: Any = None, error_sz: int = 0) -> int:
    """Writes `m.get_xml()`, whichever model was loaded last. Failures raise."""
    Path(os.fsdecode(filename)).write_text(m.get_xml(), encoding="utf-8")
    return 1


def mj_activate(filename: object = None) -> int:
    """MuJoCo needs no licence key any more."""
    return 1


def mj_deactivate() -> None:
    """MuJoCo needs no licence key any more."""


def mju_error(msg: str | bytes) -> None:
    """Calls the error callback, or raises if there is none."""
    if not _errors.report(msg):
        raise MujocoException(os.fsdecode(msg))


def mju_warning(msg: str | bytes) -> None:
    """Calls the warning callback."""
    _warnings.get_warning_callback()(os.fsencode(msg))


def mjv_moveCamera(m: PyMjModel, action: int, dx: float, dy: float, scn: Any, cam: Any) -> None:
    _trapped(mujoco.mjv_moveCamera, m, action, dx, dy, cam)


def mjv_makeConnector(geom: Any, type: int, width: float, *ends: float) -> None:
    """`ends` are the three coordinates of each end."""
    if len(ends) != 6:
        raise TypeError("mjv_makeConnector takes geom, type, width, a0, a1, a2, b0, b1, b2.")
    _trapped(mujoco.mjv_connector, geom, type, width, *np.array(ends, float).reshape(2, 3))


def mjv_select(
    m: PyMjModel, d: PyMjData, vopt: Any, aspectratio: float, relx: float, rely: float, scn: Any,
    selpnt: Array, geomid: Array | int, skinid: Array | int,
) -> int:  # fmt: skip
    """Returns the body at a point of the picture. The ids go into arrays, or to addresses."""
    geom, flex, skin = np.full((3, 1), -1, np.int32)
    view = m, d, vopt, aspectratio, relx, rely, scn
    body = _trapped(mujoco.mjv_select, *view, selpnt, geom, flex, skin)
    for target, found in ((geomid, geom), (skinid, skin)):
        if isinstance(target, np.ndarray):
            target[...] = found[0]
        elif target:
            ctypes.c_int.from_address(target).value = found[0]
    return body


def mjr_uploadHField(m: PyMjModel, con: Any, hfieldid: int) -> None:
    con.upload_hfield(hfieldid)


def mjr_uploadMesh(m: PyMjModel, con: Any, meshid: int) -> None:
    con.upload_mesh(meshid)


def mjr_uploadTexture(m: PyMjModel, con: Any, texid: int) -> None:
    con.upload_texture(texid)


@functools.lru_cache(maxsize=1024)
def find(name: str) -> Function | None:
    """Returns the function that had this name, or None if it is not provided."""
    if name.startswith("mj") and inspect.isfunction(written := globals().get(name)):
        return written
    if name in _STAGES:
        return lambda m, d: Runner(m, d)._run(name)
    if name in _RENAMED:
        multiply = getattr(mujoco, _RENAMED[name])
        return lambda res, vec, mat: multiply(res, mat, vec)
    offered = name.startswith(("mj_", "mju_", "mjv_")) and not name.startswith(_WITHHELD)
    return _adapt(name) if offered and name in FUNCTIONS and hasattr(mujoco, name) else None
