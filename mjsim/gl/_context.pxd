from mjsim._core.capi cimport mjData, mjModel
from mjsim._core.guard cimport Guard
from mjsim.gl._backend cimport Backend
from mjsim.gl._frames cimport Frames
from mjsim.gl._request cimport Cameras, RenderRequest
from mjsim.gl._view cimport ViewSettings


cdef class RenderContext:
    cdef readonly object model
    cdef readonly object data
    cdef public bint go_fast
    cdef const mjModel* m
    cdef mjData* d
    cdef Guard guard
    cdef ViewSettings view
    cdef RenderRequest request  # None once closed
    cdef Backend backend
    cdef str backend_name
    cdef dict __dict__
    cdef object __weakref__

    cdef int bind(self, sim, RenderRequest request, bint shadows, bint reflections) except -1
    cdef Guard claim(self)
    cdef ViewSettings settings(self)
    cdef Backend open_backend(self)
    cdef RenderRequest aim(self, Cameras cameras, const Frames* out)
    cdef int check_features(self, bint normals, bint background) except -1
    cdef int draw(self, Cameras cameras, const Frames* out) except -1
    cdef object matrices(self, width, height, int camera, bint batched)
    cdef void end_frame(self) noexcept
    cdef int upload(self, str kind, int objtype, key, sims) except -1
    cdef int reload(self, int objtype, int index, sims) except -1
