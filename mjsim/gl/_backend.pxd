from mjsim._core.capi cimport mjModel
from mjsim.gl._request cimport RenderRequest


cdef class Backend:
    cdef int render(self, RenderRequest request) except -1
    cdef int upload(self, const mjModel* m, int objtype, int index, sims) except -1
    cdef int forget(self, sims) except -1
