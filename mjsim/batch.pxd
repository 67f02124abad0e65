from mjsim._batch.context cimport BatchRenderContext
from mjsim._batch.state cimport BatchState
from mjsim._core.guard cimport Guard


cdef class MjSimBatch:
    cdef BatchState batch_state
    cdef BatchRenderContext context
    cdef readonly str backend
    cdef readonly str look
    cdef readonly object device_id
    cdef object threads_asked
    cdef int substeps
    cdef dict views
    cdef dict __dict__
    cdef object __weakref__

    cdef BatchState open(self)
    cdef Guard claim(self)
    cdef BatchRenderContext get_context(self)
    cdef object bind_output(self, str name)
    cdef object compute_output(self, str name)
