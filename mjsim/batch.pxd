from mjsim._batch.context cimport BatchRenderContext
from mjsim._batch.slots cimport Slots
from mjsim._core.guard cimport Guard


cdef class MjSimBatch:
    cdef Slots slots
    cdef BatchRenderContext context
    cdef readonly str backend
    cdef readonly str look
    cdef readonly object device_id
    cdef object threads_asked
    cdef int substeps
    cdef dict views
    cdef dict __dict__
    cdef object __weakref__

    cdef Slots open(self)
    cdef Guard claim(self)
    cdef BatchRenderContext get_context(self)
    cdef object bind_output(self, str name)
    cdef object compute_output(self, str name)
