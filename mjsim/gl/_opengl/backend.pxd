from mjsim._core.capi cimport mjModel
from mjsim._core.engine cimport Task
from mjsim.gl._backend cimport Backend
from mjsim.gl._frames cimport Frames
from mjsim.gl._opengl.painter cimport Painter
from mjsim.gl._scene cimport Scene, Shot


cdef struct Order:  # the arguments of a task; each reads those that concern it
    void* painter
    void* scene
    const mjModel* model
    const Shot* shots
    int count
    Frames out
    bint overlap
    int objtype
    int index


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

    cdef object submit(self, Task task, const Order* order, then)
    cdef int run(self, Task task, const Order* order) except -1
    cdef int check_size(self, int width, int height) except -1
    cdef object present(self, Scene scene, const Shot* shot, int width, int height, then)
