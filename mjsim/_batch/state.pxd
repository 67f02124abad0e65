cimport numpy as cnp

from mjsim._batch.columns cimport Columns
from mjsim._batch.replay cimport Replay, Trail
from mjsim._batch.textures cimport Textures
from mjsim._batch.variants cimport Variants
from mjsim._core.capi cimport mjData, mjModel
from mjsim._core.checks cimport Actions
from mjsim._core.engine cimport Report, Routine
from mjsim._core.guard cimport Guard
from mjsim._core.watch cimport Watch


cdef struct Worker:  # one thread, and the simulation that it is visiting
    int index
    int sim
    int variant
    int row  # the simulation's place among the call's ids
    void* argument
    mjData* d
    mjData** scratch  # by variant; serves as `d` unless simulations have their own
    Trail trail  # of the routine, for `save`
    Report report  # of the last routine
    Report summary  # what the call raises or warns of
    mjModel m  # a shallow copy with the simulation's parameters; its options may be changed

cdef struct Ids:
    const int* values
    int count

ctypedef void (*Visit)(Worker*) noexcept nogil

cdef enum:
    MESSAGE_CHARS = 256


cdef class BatchState:
    cdef readonly Variants variants
    cdef readonly object model  # with `data` and `m`, the first variant's
    cdef readonly object data
    cdef readonly int count
    cdef readonly int threads
    cdef readonly Guard _guard
    cdef readonly Columns parameters
    cdef readonly Columns outputs
    cdef readonly Textures textures
    cdef readonly Replay replay
    cdef readonly cnp.ndarray everyone
    cdef readonly cnp.ndarray state
    cdef readonly cnp.ndarray failed
    cdef readonly cnp.ndarray messages
    cdef readonly list own_data
    cdef const mjModel* m
    cdef double* rows
    cdef Py_ssize_t nstate
    cdef Py_ssize_t ctrl_start  # in a row
    cdef cnp.ndarray parts  # of a row
    cdef char* flags
    cdef char* texts
    cdef mjData** datas
    cdef Worker* workers
    cdef dict scratch  # a data for each thread, by variant, from its first use
    cdef void* pool
    cdef int watched  # how many expanded fields the next two know of
    cdef Watch structure
    cdef Watch references
    cdef cnp.ndarray faults  # by simulation: why MuJoCo must not be given its model, or nothing
    cdef const char* fault_texts  # NULL while there are none
    cdef dict browsed  # weak references to the views of outputs that only a browser has read
    cdef bint browsing

    cpdef cnp.ndarray select(self, ids)
    cdef Guard claim(self)
    cdef int provide_scratch(self, chosen) except -1
    cdef int check_parameters(self) except -1
    cdef int require_steppable(self, int sim) except -1
    cdef int each(self, Ids ids, Visit visit, void* argument) except -1
    cdef void assign(self, Worker* worker, int sim) noexcept nogil
    cdef void apply_parameters(self, mjModel* m, int sim) noexcept nogil
    cdef void load(self, Worker* worker) noexcept nogil
    cdef void begin_trail(self, Worker* worker, const Actions* actions) noexcept nogil
    cdef void save(self, Worker* worker) noexcept nogil
    cdef void run(self, Worker* worker, Routine routine) noexcept nogil
    cdef bint run_or_fail(self, Worker* worker, Routine routine) noexcept nogil
    cdef bint run_or_raise(self, Worker* worker, Routine routine, bint physics=*) noexcept nogil
    cdef void fail(self, Worker* worker, const char* message) noexcept nogil
    cdef void fail_if_diverged(self, Worker* worker, int kind) noexcept nogil


cdef inline Ids ids_in(cnp.ndarray array) noexcept:
    """Points at an array that `BatchState.select` has returned."""
    return Ids(<const int*>cnp.PyArray_DATA(array), cnp.PyArray_DIM(array, 0))
