"""Checks the ids and actions that a batch is given, before anything is changed."""

from libc.math cimport fabs

import mujoco
import numpy as np

cnp.import_array()

cdef double MAX_CONTROL = mujoco.mjMAXVAL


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
    if array.dtype.kind not in "biuf":
        raise TypeError(f"The actions must be real numbers, not {values!r:.80}.")
    return np.array(array, np.float64, order="C")


cdef cnp.ndarray read_actions(values, cnp.ndarray ids, int width, bint batched, Actions* actions):
    """Points `actions` at a row for each of `ids`, and returns the array that holds them."""
    cdef Py_ssize_t i, rows = cnp.PyArray_SIZE(ids)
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
            raise ValueError(
                f"Value {i % width} of the action for environment {ids[i // width]} is {value}. "
                "Nothing was stepped. Check the policy's output."
            )
    return array
