from libc.string cimport memcpy


cdef struct Column:  # one field of mjModel or mjData, with a row for each simulation
    size_t offset  # of the member in its struct
    bint is_pointer
    size_t size  # of a row, in bytes
    char* rows


cdef class Columns:
    cdef Column* items
    cdef int count
    cdef int height
    cdef dict members
    cdef readonly object owner
    cdef readonly dict arrays

    cdef Column describe(self, str name, array) except *


cdef inline char* locate(const Column* column, void* struct) noexcept nogil:
    """Returns the memory of the column's field in an mjModel or mjData."""
    cdef char* member = <char*>struct + column.offset
    return (<char**>member)[0] if column.is_pointer else member


cdef inline void attach(const Column* column, void* model, size_t row) noexcept nogil:
    """Gives a shallow copy of a model the values of one row. Arrays are not copied."""
    cdef char* member = <char*>model + column.offset
    if column.is_pointer:
        (<char**>member)[0] = column.rows + row * column.size
    else:
        memcpy(member, column.rows + row * column.size, column.size)
