from mjsim.gl._backend cimport Backend
from mjsim.gl._frames cimport Frames
from mjsim.gl._scene cimport Scene, Shot


cdef class CpuBackend(Backend):
    cdef void* renderer
    cdef int threads
    cdef str simd

    cdef void draw(
        self, Scene scene, const Shot* shot, bint same_state, const Frames* out
    ) noexcept nogil
    cdef void reload(self, int objtype, int index) noexcept nogil
