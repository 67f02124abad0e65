cimport numpy as cnp

from mjsim._batch.context cimport BatchRenderContext
from mjsim._batch.state cimport Ids, BatchState
from mjsim._core.arrays cimport Block
from mjsim.gl._frames cimport PLANES, Frames, Pictures
from mjsim.gl._request cimport Cameras


cdef struct FrameStack:  # one output's stacked pictures, of every environment
    char* stacked  # NULL if it is not observed
    char* out  # the rows of the current call, and their layout
    Py_ssize_t row_step
    Block row
    Py_ssize_t size  # of one environment's, in bytes
    Py_ssize_t channels  # of one picture


cdef class PixelObserver:
    cdef BatchState batch_state
    cdef BatchRenderContext context
    cdef cnp.ndarray camera_ids
    cdef Cameras cameras
    cdef FrameStack planes[PLANES]
    cdef Pictures backgrounds
    cdef cnp.ndarray background
    cdef int stack
    cdef bint channels_first
    cdef object scratch
    cdef Frames raw  # pictures as they are drawn, in `scratch`
    cdef int buffered_rows  # environments that `raw` holds
    cdef char[::1] empty  # by id: the episode has no picture yet
    cdef int[::1] rows  # by id: the place in the current call
    cdef int[::1] drawn  # the ids that the current call draws
    cdef readonly dict stacks

    cdef int add_stack(self, int plane, int channels, dtype) except -1
    cdef cnp.ndarray set_background(self, value)
    cdef int before_step(self, Ids ids, const char* pending) except -1
    cdef dict capture(self, Ids ids, bint batched, dict targets)
    cdef void push_frames(self, int sim, const Frames* raw) noexcept nogil
    cdef void copy_out(self, int sim) noexcept nogil
