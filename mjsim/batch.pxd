from mjsim._batch.painter cimport BatchRenderContext
from mjsim._batch.slots cimport Slots
from mjsim._core.engine cimport Task


cdef class MjSimBatch:
    cdef Slots slots
    cdef BatchRenderContext context
    cdef readonly str backend
    cdef readonly object device_id
    cdef object threads_asked
    cdef int substeps
    cdef dict views
    cdef dict __dict__
    cdef object __weakref__

    cdef Slots open(self)
    cdef BatchRenderContext get_context(self)
    cdef int run(self, Task task, ids, int number) except -1
    cdef object bind_output(self, str name)
    cdef object data_of(self, index)
