cimport numpy as cnp

from mjsim._batch.painter cimport BatchRenderContext, Cameras
from mjsim._batch.slots cimport Slots, Worker
from mjsim.gl._frames cimport Frames


cdef struct Layer:  # the stacked colours or depths of every environment
    char* kept
    char* out  # the rows of the current call
    Py_ssize_t size  # of one environment's, in bytes
    Py_ssize_t channels  # of one picture


cdef class Eyes:
    cdef Slots slots
    cdef BatchRenderContext context
    cdef cnp.ndarray camera_ids
    cdef Cameras cameras
    cdef Layer colour
    cdef Layer depth
    cdef int stack
    cdef bint channels_first
    cdef object scratch
    cdef Frames raw  # pictures as they are drawn, in `scratch`
    cdef int group  # environments that `raw` holds
    cdef readonly dict kept

    cdef Layer add_layer(self, str key, int channels, dtype) except *
    cdef dict open(self, cnp.ndarray ids, bint batched)
    cdef void look(self, Worker* worker, bint began) noexcept nogil
    cdef void absorb(self, int sim, const Frames* raw, bint began) noexcept nogil
    cdef void deliver(self, int sim, int row) noexcept nogil
    cdef int capture(self, cnp.ndarray ids, const char* began) except -1
