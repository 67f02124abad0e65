cimport numpy as cnp

from mjsim._batch.state cimport BatchState
from mjsim._core.checks cimport Actions
from mjsim._core.guard cimport Guard
from mjsim.batch cimport MjSimBatch
from mjsim.envs._pixels cimport PixelObserver
from mjsim.envs._table cimport Table


cdef struct Counters:  # the arrays of `Episodes.counter_arrays`, indexed by id
    cnp.int64_t* steps  # control steps since the start; -1 before the first
    double* reward
    char* terminated
    char* truncated
    char* pending  # the next `step_or_reset` begins an episode
    char* began  # the last one did
    char* seeded  # no episode has begun since the generator was set


cdef class Episodes:
    cdef readonly MjSimBatch batch
    cdef readonly object task
    cdef readonly object options
    cdef readonly Table observations
    cdef readonly Table start_info
    cdef readonly Table step_info
    cdef readonly PixelObserver observer
    cdef readonly dict counter_arrays
    cdef readonly list generators
    cdef readonly list seeds
    cdef readonly cnp.int64_t limit
    cdef readonly dict parts  # the shape and type of each key of an observation
    cdef readonly bint is_bare  # an observation is its one array, and not a dict
    cdef BatchState batch_state
    cdef Counters counters
    cdef int repeat
    cdef int action_size
    cdef bint flatten
    cdef bint shows_state

    cdef Guard claim(self)
    cdef int assign_generator(self, int sim, generator, seed) except -1
    cdef int assign_seeds(self, cnp.ndarray ids, seeds) except -1
    cdef int step_or_reset(self, cnp.ndarray ids, array, const Actions* actions) except -1
    cdef dict step_and_draw(
        self, cnp.ndarray ids, array, const Actions* actions, bint batched, dict targets
    )
    cdef dict begin_episodes(self, cnp.ndarray ids, bint batched, dict targets)
    cdef object observation(self, cnp.ndarray ids, dict pictures, bint batched)
    cdef dict check_out(self, out, Py_ssize_t rows)
    cdef object hand_over(self, observation, out, dict targets)
    cdef dict info(self)
    cdef dict infos(self, cnp.ndarray ids, cnp.ndarray mask)
    cdef int require_started(self, cnp.ndarray ids, bint running) except -1
