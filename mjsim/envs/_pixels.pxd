cimport numpy as cnp

from mjsim._batch.painter cimport BatchRenderContext, Cameras
from mjsim._batch.slots cimport Slots, Worker
from mjsim.gl._frames cimport Frames


cdef struct FrameStack:  # the stacked colours or depths of every environment
    char* stacked
    char* out  # the rows of the current call
    Py_ssize_t size  # of one environment's, in bytes
    Py_ssize_t channels  # of one picture


cdef class PixelObserver:
    cdef Slots slots
    cdef BatchRenderContext context
    cdef cnp.ndarray camera_ids
    cdef Cameras cameras
    cdef FrameStack colour
    cdef FrameStack depth
    cdef int stack
    cdef bint channels_first
    cdef object scratch
    cdef Frames raw  # pictures as they are drawn, in `scratch`
    cdef int group  # environments that `raw` holds
    cdef readonly dict stacks

    cdef FrameStack add_stack(self, str key, int channels, dtype) except *
    cdef dict new_outputs(self, cnp.ndarray ids, bint batched)
    cdef void observe(self, Worker* worker, bint began) noexcept nogil
    cdef void push_frames(self, int sim, const Frames* raw, bint began) noexcept nogil
    cdef void copy_out(self, int sim, int row) noexcept nogil
    cdef int capture(self, cnp.ndarray ids, const char* began) except -1
