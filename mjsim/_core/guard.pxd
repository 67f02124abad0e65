cdef class Guard:
    cdef unsigned long owner
    cdef int forks  # `fork_count` when `owner` claimed it
    cdef int depth
    cdef bint lent
    cdef bint closed
    cdef list deferred

    cdef int require_open(self) except -1
    cdef int require_idle(self) except -1
    cdef int require_available(self) except -1
    cdef int enter(self) except -1
    cdef int leave(self) except -1
