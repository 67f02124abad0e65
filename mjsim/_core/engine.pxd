from mjsim._core.capi cimport mjData, mjModel


cdef extern from "mjsim/_core/report.h":
    ctypedef struct Report "mjsim_report":
        bint failed
        bint warned
        char error[1024]
        char warning[1024]

ctypedef void (*Task)(void*) noexcept nogil

cdef mjModel* model_pointer(model) except NULL
cdef mjData* data_pointer(data, model) except NULL

cdef void trap(Task task, void* argument, Report* report) noexcept nogil
cdef int check(const Report* report) except -1
cdef int call(Task task, void* argument) except -1


cdef class Guard:
    cdef unsigned long owner
    cdef int depth
    cdef bint closed
    cdef int enter(self) except -1
    cdef void leave(self) noexcept
