from libcpp.vector cimport vector

from mjsim._core.capi cimport mjData, mjModel


cdef extern from "mjsim/_accelerate/robosuite/repeats.h" namespace "mjsim::repeats":
    cdef cppclass Memory:
        void reset(const mjModel* m, const mjData* d)


cdef class Pipeline:
    cdef object sim, model, data  # robosuite's MjSim or None, and the official objects in it
    cdef mjModel* m
    cdef mjData* d
    cdef bint has_forward, has_step, has_halves, has_sites, has_actuators  # that are recognised
    cdef bint is_lazy, may_skip, has_positions, has_solved, is_unfinished
    cdef vector[double] pose, ctrl
    cdef Memory memory
    cdef dict kept  # what was looked up since the last release

    cdef bint attach(self, sim) except -1
    cdef int release(self) except -1
    cdef int call(self, function) except -1
    cdef int skip_to_acceleration(self) except -1
    cdef int finish(self) except -1
    cdef bint is_healthy(self) noexcept
    cdef bint compute_positions(self) except -1
    cdef int forward(self, sim) except -1
    cdef int step(self, sim, bint is_last) except -1
    cdef int half_step(self, sim, str name) except -1
    cdef object action_dim(self, owner)
