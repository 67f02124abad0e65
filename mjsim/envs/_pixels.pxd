cimport numpy as cnp

from mjsim._batch.context cimport BatchRenderContext
from mjsim._batch.slots cimport Ids, Slots
from mjsim.gl._frames cimport Frames
from mjsim.gl._shots cimport Cameras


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
    cdef int buffered_rows  # environments that `raw` holds
    cdef char[::1] empty  # by id: the episode has no picture yet
    cdef int[::1] rows  # by id: the place in the current call
    cdef int[::1] drawn  # the ids that the current call draws
    cdef readonly dict stacks

    cdef FrameStack add_stack(self, str key, int channels, dtype) except *
    cdef void note_starts(self, Ids ids, const char* pending) noexcept
    cdef dict capture(self, Ids ids, bint batched)
    cdef void push_frames(self, int sim, const Frames* raw) noexcept nogil
    cdef void copy_out(self, int sim) noexcept nogil
