from mjsim._core.capi cimport mjModel
from mjsim.gl._frames cimport Frames
from mjsim.gl._scene cimport Scene, Shot


cdef class Backend:
    cdef int render(self, Scene scene, const Shot* shots, int count, const Frames* out) except -1
    cdef int upload(self, const mjModel* m, int objtype, int index) except -1

cdef bint repeats_state(const Shot* shots, int index) noexcept nogil
