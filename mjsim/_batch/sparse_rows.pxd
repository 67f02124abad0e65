cdef class SparseRows:
    cdef char* original  # what a row holds wherever it has no page of its own
    cdef char* rows
    cdef size_t size
    cdef size_t stride  # whole pages
    cdef size_t height

    cdef int write(self, size_t row, const unsigned char[::1] values) except -1
    cdef void trim(self, size_t row, size_t start, size_t stop) noexcept nogil
