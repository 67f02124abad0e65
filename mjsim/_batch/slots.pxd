cimport numpy as cnp

from mjsim._batch.columns cimport Columns
from mjsim._core.capi cimport mjData, mjModel
from mjsim._core.engine cimport Guard, Report, Task


cdef struct Worker:  # one thread, and the simulation that it is visiting
    int index
    int sim
    int row  # the simulation's place among the call's ids
    Py_ssize_t pictures  # drawn so far
    void* argument
    mjData* d
    mjData* scratch  # serves as `d` unless simulations have their own
    Report report  # of the last `attempt`
    Report verdict  # what the call raises or warns of
    mjModel m  # a shallow copy with the simulation's parameters; its options may be changed

ctypedef void (*Visit)(Worker*) noexcept nogil

cdef enum:
    MESSAGE_CHARS = 256


cdef class Slots:
    cdef readonly object model
    cdef readonly object data
    cdef readonly int count
    cdef readonly int threads
    cdef readonly Guard _guard
    cdef readonly Columns parameters
    cdef readonly Columns outputs
    cdef readonly cnp.ndarray everyone
    cdef readonly cnp.ndarray state
    cdef readonly cnp.ndarray failed
    cdef readonly cnp.ndarray messages
    cdef readonly list own_data
    cdef const mjModel* m
    cdef double* rows
    cdef Py_ssize_t nstate
    cdef char* flags
    cdef char* texts
    cdef mjData** datas
    cdef Worker* workers
    cdef list scratch
    cdef void* pool

    cpdef cnp.ndarray select(self, ids)
    cdef int enter(self) except -1
    cdef int each(self, cnp.ndarray ids, Visit visit, void* argument) except -1
    cdef void assign(self, Worker* worker, int sim) noexcept nogil
    cdef void dress(self, mjModel* m, int sim) noexcept nogil
    cdef void fill(self, mjData* d, int sim) noexcept nogil
    cdef void load(self, Worker* worker) noexcept nogil
    cdef void save(self, Worker* worker) noexcept nogil
    cdef bint attempt(self, Worker* worker, Task task) noexcept nogil
    cdef bint insist(self, Worker* worker, Task task) noexcept nogil
    cdef void fail(self, Worker* worker, const char* message) noexcept nogil
    cdef void fail_if_diverged(self, Worker* worker, int kind) noexcept nogil
