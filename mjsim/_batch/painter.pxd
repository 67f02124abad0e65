cimport numpy as cnp

from mjsim._batch.slots cimport Slots, Worker
from mjsim.gl._context cimport RenderContext
from mjsim.gl._frames cimport Frames
from mjsim.gl._scene cimport Scene


cdef struct Cameras:
    const int* ids  # -1 is the free camera
    int count


cdef class BatchRenderContext(RenderContext):
    cdef Slots slots
    cdef readonly bint is_native
    cdef list scenes  # one for each worker
    cdef list renderers  # one for each worker, or for each simulation when their assets differ
    cdef bint renderer_per_sim
    cdef list stands  # the data that OpenGL back ends are shown

    cdef int prepare(self) except -1
    cdef void draw(self, Worker* worker, Cameras cameras, const Frames* out) noexcept nogil
    cdef void reload(self, int sim, int objtype, int index) noexcept nogil
    cdef int paint(self, cnp.ndarray ids, Cameras cameras, const Frames* out) except -1
    cdef int paint_serially(self, cnp.ndarray ids, Cameras cameras, const Frames* out) except -1
    cdef int upload_to(self, str kind, int objtype, key, ids) except -1
