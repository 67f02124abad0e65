from mjsim._core.capi cimport mjData, mjModel, mjvCamera
from mjsim._core.engine cimport Guard
from mjsim.gl._backend cimport Backend
from mjsim.gl._scene cimport Scene


cdef class RenderContext:
    cdef readonly object model
    cdef readonly object data
    cdef public bint go_fast
    cdef const mjModel* m
    cdef mjData* d
    cdef Guard guard
    cdef Scene scene
    cdef Backend backend  # None once closed
    cdef dict __dict__
    cdef object __weakref__

    cdef int bind(self, sim, bint go_fast, bint shadows, bint reflections) except -1
    cdef int enter(self) except -1
    cdef int upload(self, str kind, int objtype, key) except -1

cdef int camera_index(model, const mjModel* m, camera_name, camera_id) except -2
