cimport numpy as cnp


cdef extern from "mjsim/_core/strided.h" namespace "mjsim" nogil:
    ctypedef struct Block:
        ptrdiff_t shape[3]
        ptrdiff_t steps[3]
        int itemsize

    void unpack(const Block* block, const void* packed, char* target)

cpdef cnp.ndarray readable(value, str name)
cpdef cnp.ndarray writable(value, str name, tuple shape, dtype, others=*)
cdef Block block_of(cnp.ndarray array, int leading) noexcept
