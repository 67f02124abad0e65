cimport numpy as cnp

from mjsim._core.capi cimport mjModel


cdef class Variants:
    cdef readonly tuple models
    cdef readonly object datas  # for work on the calling thread
    cdef readonly cnp.ndarray assignment  # the variant of each simulation
    cdef cnp.ndarray in_use  # the variants that `assignment` has
    cdef bint hides_state  # whether any variant did at first
    cdef int count
    cdef const mjModel** m
    cdef const int* of  # points into `assignment`
    cdef int* seen_flags  # each `opt.enableflags` when last looked at

    cdef bint needs_own_data(self) except -1
