from mjsim._core.capi cimport mjData, mjModel
from mjsim._core.guard cimport Guard
from mjsim.gl._offscreen cimport MjRenderContextOffscreen
from mjsim.gl._request cimport RenderRequest


cdef class MjSim:
    cdef readonly object model
    cdef readonly object data
    cdef readonly str backend
    cdef readonly str look
    cdef readonly Guard _guard
    cdef mjModel* m
    cdef mjData* d
    cdef int substeps
    cdef MjRenderContextOffscreen context
    cdef RenderRequest ray_request  # poses for `cast_rays`, which needs no renderer
    cdef dict __dict__
    cdef object __weakref__

    cdef int bind(self, model, data, nsubsteps, backend, look) except -1
    cdef MjRenderContextOffscreen get_context(self)
