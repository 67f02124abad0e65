cimport numpy as cnp

from mjsim._core.capi cimport mjData, mjModel


cdef extern from "mjsim/_batch/trail.h":
    enum:
        MJSIM_NO_PASS
        MJSIM_FORWARD
        MJSIM_REFRESH
        MJSIM_REFRESH_WITHOUT_ACTUATION
        MJSIM_STEP1
        MJSIM_RNE_POST_CONSTRAINT

    ctypedef struct Trail "mjsim_trail":
        const void* parts
        double* checkpoint
        int steps
        int last_pass


cdef class Replay:
    cdef readonly dict arrays  # the memory of the next three, with a row for each simulation
    cdef double* checkpoints
    cdef double* final_states
    cdef int* calls  # a trail's `steps` and `last_pass`
    cdef Py_ssize_t nstate

    cdef void record(self, Py_ssize_t sim, const Trail* trail, const double* state) noexcept nogil
    cdef void run(self, Py_ssize_t sim, mjModel* m, mjData* d) noexcept nogil


cdef int advance(const mjModel* m, mjData* d, Trail* trail, int substeps) noexcept nogil
