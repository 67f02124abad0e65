from mjsim._core.capi cimport mjModel
from mjsim._core.engine cimport Routine
from mjsim.gl._backend cimport Backend
from mjsim.gl._opengl.painter cimport Painter
from mjsim.gl._request cimport RenderRequest


cdef struct Arguments:  # the arguments of a routine; each reads those that concern it
    void* painter
    void* request
    const mjModel* model
    int first_row
    int rows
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

    cdef object submit(self, Routine routine, const Arguments* arguments, then)
    cdef int run(self, Routine routine, const Arguments* arguments) except -1
    cdef int check_size(self, int width, int height) except -1
    cdef int render_rows(self, RenderRequest request, int first, int rows) except -1
    cdef object present(self, RenderRequest request, then)
