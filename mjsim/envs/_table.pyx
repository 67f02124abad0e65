"""Named values of every environment, and the new arrays that a step returns them in."""

from libc.string cimport memcpy, memset

import math

import numpy as np

cnp.import_array()

cdef enum:
    MAX_AXES = 16


cdef cnp.ndarray copy_rows(
    cnp.ndarray source, cnp.ndarray ids, Py_ssize_t offset, int axes, const cnp.npy_intp* shape,
    bint batched,
):
    """Copies the block of `shape` that begins `offset` bytes into each of the rows `ids`."""
    cdef cnp.npy_intp[MAX_AXES + 1] dims
    cdef Py_ssize_t i, size = cnp.PyArray_ITEMSIZE(source), stride = cnp.PyArray_STRIDE(source, 0)
    dims[0] = cnp.PyArray_SIZE(ids)
    for i in range(axes):
        dims[i + 1] = shape[i]
        size *= shape[i]
    cdef cnp.ndarray out = cnp.PyArray_SimpleNew(
        axes + batched, &dims[1 - batched], cnp.PyArray_TYPE(source)
    )
    cdef const int* rows = <int*>cnp.PyArray_DATA(ids)
    cdef const char* first = cnp.PyArray_BYTES(source) + offset
    for i in range(dims[0]):
        memcpy(cnp.PyArray_BYTES(out) + i * size, first + rows[i] * stride, size)
    return out


cdef cnp.ndarray gather(cnp.ndarray source, cnp.ndarray ids, bint batched):
    """`source[ids]`, or a copy of the one row alone, without NumPy's cost for each call."""
    return copy_rows(
        source, ids, 0, cnp.PyArray_NDIM(source) - 1, cnp.PyArray_DIMS(source) + 1, batched
    )


cdef class Key:
    cdef str name
    cdef str mask_name
    cdef Py_ssize_t start
    cdef int axes
    cdef cnp.npy_intp[MAX_AXES] shape

    cdef cnp.ndarray read(self, Table table, cnp.ndarray ids, bint batched):
        return copy_rows(
            table.values, ids, self.start * sizeof(double), self.axes, self.shape, batched
        )


cdef class Table:
    """A row of float64 for each environment, divided among the keys of `shapes` in their order."""

    def __cinit__(self, int count, dict shapes not None):
        cdef Key key
        self.shapes, self.keys = shapes, []
        for name, shape in shapes.items():
            if len(shape) > MAX_AXES:
                raise ValueError(f"{name!r} has {len(shape)} axes, and {MAX_AXES} is the most.")
            key = Key()
            key.name, key.mask_name, key.start, key.axes = name, f"_{name}", self.width, len(shape)
            for axis, size in enumerate(shape):
                key.shape[<int>axis] = size
            self.keys.append(key)
            self.width += math.prod(shape)
        self.values = np.zeros((count, self.width))
        self.rows = <double*>cnp.PyArray_DATA(self.values)

    cdef object flat(self, cnp.ndarray ids, bint batched):
        return gather(self.values, ids, batched)

    cdef int put_arrays(self, dict out, cnp.ndarray ids, bint batched) except -1:
        cdef Key key
        for key in self.keys:
            out[key.name] = key.read(self, ids, batched)
        return 0

    cdef int put_info(self, dict out, cnp.ndarray ids) except -1:
        """Writes the values of one environment, with scalars as floats."""
        cdef const double* row = self.rows + (<int*>cnp.PyArray_DATA(ids))[0] * self.width
        cdef Key key
        for key in self.keys:
            if key.axes:
                out[key.name] = key.read(self, ids, False)
            else:
                out[key.name] = row[key.start]
        return 0

    cdef int put_masked(self, dict out, cnp.ndarray ids, cnp.ndarray mask) except -1:
        """Writes Gymnasium's vector info: zeros outside `mask`, which goes under "_" + key."""
        cdef const char* chosen = cnp.PyArray_BYTES(mask)
        cdef Py_ssize_t i, size, count = cnp.PyArray_SIZE(ids)
        cdef cnp.ndarray array
        cdef Key key
        if not any_set(mask):
            return 0
        for key in self.keys:
            array = key.read(self, ids, True)
            size = cnp.PyArray_NBYTES(array) // count
            for i in range(count):
                if not chosen[i]:
                    memset(cnp.PyArray_BYTES(array) + i * size, 0, size)
            out[key.name], out[key.mask_name] = array, cnp.PyArray_Copy(mask)
        return 0
