from mjsim._core.engine cimport Task
from mjsim.gl._backend cimport Backend
from mjsim.gl._opengl.painter cimport Painter
from mjsim.gl._scene cimport Scene, Shot


cdef class Session:
    cdef readonly object context
    cdef Painter painter
    cdef dict description


cdef class OpenGlBackend(Backend):
    cdef str name
    cdef Session session
    cdef object thread
    cdef object stop
    cdef object tuner
    cdef object __weakref__

    cdef int run(self, Task task, void* argument, then) except -1
    cdef int check_size(self, int width, int height) except -1
    cdef int present(self, Scene scene, const Shot* shot, int width, int height, bint vsync) except -1
