from mjsim._core.capi cimport mjData, mjModel
from mjsim._core.guard cimport Guard


cdef extern from "mjsim/_core/report.h" nogil:
    ctypedef struct Report "mjsim_report":
        bint failed
        int nwarning
        char error[1024]
        char warnings[8][512]

    void add_warning "mjsim_add_warning"(Report* report, const char* text)
    void merge_report "mjsim_merge_report"(Report* report, const Report* other)

# Code that calls MuJoCo. An error leaves it by longjmp, so it must own nothing.
ctypedef void (*Routine)(void*) noexcept nogil

cdef mjModel* model_pointer(model) except NULL
cdef mjData* data_pointer(data, model) except NULL

cdef int call(Guard guard, Routine routine, void* argument, mjData* d, Report* report=*) except -1

# The two halves of `call`, for routines that run on other threads.
cdef void trap(Routine routine, void* argument, mjData* d, Report* report) noexcept nogil
cdef int check(const Report* report) except -1


cdef inline void clear_stack(mjData* d) noexcept nogil:
    """Frees the stack frames that an error left open."""
    d.pstack = 0
    d.pbase = 0
