cdef struct Watched:
    const char* live
    char* copy
    size_t size


cdef class Watch:
    cdef Watched* items
    cdef int count
    cdef bint fresh
    cdef dict arrays
    cdef list copies

    cdef bint update(self) except -1
