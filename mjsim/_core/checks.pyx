"""Checks whole numbers, ids, actions and cameras, before anything is changed."""

from libc.math cimport fabs

from mjsim._core cimport capi
from mjsim._core.engine cimport model_pointer

import operator

import mujoco
import numpy as np

from mjsim._core import names

cnp.import_array()

cdef double MAX_CONTROL = mujoco.mjMAXVAL
MAX_SUBSTEPS = 1_000_000
MAX_SIDE = 16384  # of a picture, in pixels


cpdef whole(str name, value, low=None, high=None, bint bools=False):
    """Returns `value` as an int, if it is a whole number, from `low` to `high` if given."""
    if type(value) is not int:
        try:
            if isinstance(value, bool) and not bools:
                raise TypeError
            value = int(operator.index(value))
        except TypeError:
            raise TypeError(f"{name} must be a whole number, not {value!r}.") from None
    if low is not None and not low <= value <= high:
        raise ValueError(f"{name} must be between {low} and {high}, not {value}.")
    return value


def read_ids(ids, int count):
    """Returns distinct indices below `count`, given as such or as a mask, as a new int32 array."""
    chosen = np.asarray(ids)
    if chosen.ndim != 1:
        raise ValueError(f"ids must be a list of indices or a boolean mask, not {ids!r}.")
    if chosen.dtype == np.bool_:
        if len(chosen) != count:
            raise ValueError(f"A mask of ids must have {count} values, not {len(chosen)}.")
        return np.flatnonzero(chosen).astype(np.int32)
    if chosen.size and chosen.dtype.kind not in "iu":
        raise TypeError(f"ids must be integers or booleans, not {chosen.dtype}.")
    cdef cnp.ndarray wide = np.ascontiguousarray(chosen, np.int64)
    cdef bytearray seen = bytearray(count)
    cdef cnp.int64_t index
    cdef Py_ssize_t i
    for i in range(len(wide)):
        index = (<cnp.int64_t*>cnp.PyArray_DATA(wide))[i]
        if not 0 <= index < count:
            raise ValueError(f"ids must be between 0 and {count - 1}, not {chosen[i]}.")
        if seen[index]:
            raise ValueError(f"ids has {index} twice. Name each one once.")
        seen[index] = True
    return wide.astype(np.int32)


cdef object as_float64(values):
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError("The rows of actions differ in length. Make them one array.") from None
    if array.dtype.kind == "c" and not array.imag.any():
        array = array.real
    try:
        if array.dtype.kind != "c":
            return np.array(array, np.float64, order="C")
    except (TypeError, ValueError):
        pass
    raise TypeError(f"The actions must be real numbers, not {values!r:.80}.")


cdef cnp.ndarray read_actions(values, cnp.ndarray ids, int width, bint batched, Actions* actions):
    """Points `actions` at a row for each of `ids`, and returns the array that holds them.

    Unless `batched`, `values` is one row, and `ids` may be None.
    """
    cdef Py_ssize_t i, rows = cnp.PyArray_SIZE(ids) if batched else 1
    if not (
        cnp.PyArray_CheckExact(values) and cnp.PyArray_ISCARRAY_RO(values)
        and cnp.PyArray_TYPE(values) in (cnp.NPY_FLOAT64, cnp.NPY_FLOAT32)
    ):
        values = as_float64(values)
    cdef cnp.ndarray array = values
    if (
        cnp.PyArray_NDIM(array) != 1 + batched or cnp.PyArray_DIM(array, batched) != width
        or (batched and cnp.PyArray_DIM(array, 0) != rows)
    ):
        shape = tuple([rows, width] if batched else [width])
        raise ValueError(f"The actions must have shape {shape}, not {values.shape}.")
    actions.values, actions.width = cnp.PyArray_DATA(array), width
    actions.is_float32 = cnp.PyArray_TYPE(array) == cnp.NPY_FLOAT32
    cdef double value
    for i in range(rows * width):
        value = (<float*>actions.values)[i] if actions.is_float32 else (<double*>actions.values)[i]
        if not fabs(value) <= MAX_CONTROL:
            whose = "" if ids is None else f" for environment {ids[i // width]}"
            raise ValueError(
                f"Value {i % width} of the action{whose} is NaN, infinite or huge: {value}. "
                "Nothing was stepped. Check the policy's output."
            )
    return array


cdef int read_camera(model, const mjModel* m, camera_name, camera_id) except -2:
    """Returns the id of the camera asked for, or -1 for the free camera."""
    cdef bytes name
    cdef int index
    if camera_name is None:
        if camera_id is None or camera_id == -1:
            return -1
        if isinstance(camera_id, str):
            raise TypeError(f"camera_id takes a number. Use camera_name={camera_id!r}.")
        if type(camera_id) is int and 0 <= camera_id < <int>m.ncam:
            return camera_id
        return names.find(model, "camera", camera_id)
    if camera_id is not None:
        raise ValueError("Give camera_name or camera_id, not both.")
    if not isinstance(camera_name, str):
        raise TypeError(f"camera_name takes a string. Use camera_id={camera_name!r}.")
    name = camera_name.encode()
    index = capi.mj_name2id(m, capi.mjOBJ_CAMERA, name)
    return index if index >= 0 else names.find(model, "camera", camera_name)


cpdef cnp.ndarray read_cameras(model, cameras):
    """Returns the int32 ids of a list of camera names or ids, with -1 for the free camera."""
    cdef const mjModel* m = model_pointer(model)
    if isinstance(cameras, str) or not hasattr(cameras, "__iter__"):
        raise TypeError(f"cameras takes a list of names or ids. Use [{cameras!r}].")
    ids = []
    for key in cameras:
        name, number = (key, None) if isinstance(key, str) else (None, key)
        ids.append(read_camera(model, m, name, number))
    return np.array(ids, np.int32)
