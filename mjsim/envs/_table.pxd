cimport numpy as cnp


cdef class Table:
    cdef readonly cnp.ndarray values
    cdef readonly dict shapes
    cdef list keys
    cdef double* rows
    cdef Py_ssize_t width

    cdef object flat(self, cnp.ndarray ids, bint batched)
    cdef int put_arrays(self, dict out, cnp.ndarray ids, bint batched) except -1
    cdef int put_info(self, dict out, cnp.ndarray ids) except -1
    cdef int put_masked(self, dict out, cnp.ndarray ids, cnp.ndarray mask) except -1

cdef cnp.ndarray gather(cnp.ndarray source, cnp.ndarray ids, bint batched)


cdef inline bint any_set(cnp.ndarray mask) noexcept:
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(mask)):
        if cnp.PyArray_BYTES(mask)[i]:
            return True
    return False
