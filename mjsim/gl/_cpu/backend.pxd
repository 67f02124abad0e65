from mjsim.gl._backend cimport Backend
from mjsim.gl._shots cimport Shots


cdef class CpuBackend(Backend):
    cdef void** renderers  # one for each thread, or for each simulation when their assets differ
    cdef int count
    cdef bint by_sim
    cdef int target
    cdef int threads

    cdef int provide(self, int count, bint by_sim) except -1
    cdef void draw_row(self, Shots shots, int thread, int row) noexcept nogil
