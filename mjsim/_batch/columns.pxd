from libc.string cimport memcpy

from mjsim._batch.sparse_rows cimport SparseRows


cdef struct Column:  # one field of mjModel or mjData, with a row for each simulation
    size_t offset  # of the member in its struct
    bint is_pointer
    size_t size  # of a row, in bytes
    size_t stride  # from a row to the next; only a model's can exceed `size`
    char* rows


cdef class Columns:
    cdef Column* items
    cdef int count
    cdef int height
    cdef dict members
    cdef object assignment  # the variant of each row
    cdef object owners  # a model or a data for each variant
    cdef object distinct  # gives the variants in which a field's shapes may differ; None for all
    cdef readonly dict arrays
    cdef readonly set padded  # the fields whose shapes differ between variants
    cdef SparseRows sparse  # the memory of `tex_data`, if that is large

    cdef Column describe(self, str name, array) except *
    cdef int fill(self, str name, array, groups) except -1


cdef inline char* locate(const Column* column, void* struct) noexcept nogil:
    """Returns the memory of the column's field in an mjModel or mjData."""
    cdef char* member = <char*>struct + column.offset
    return (<char**>member)[0] if column.is_pointer else member


cdef inline void attach(const Column* column, void* model, size_t row) noexcept nogil:
    """Gives a shallow copy of a model the values of one row. Arrays are not copied."""
    cdef char* member = <char*>model + column.offset
    if column.is_pointer:
        (<char**>member)[0] = column.rows + row * column.stride
    else:
        memcpy(member, column.rows + row * column.stride, column.size)
