from mjsim._core.capi cimport mjModel, mjrContext
from mjsim.gl._opengl.api cimport Gl

cdef enum:
    MAX_SHAPES = 64

cdef struct Shapes:  # the display lists of the planes and the primitives
    double* key  # the model's values that they were built from; NULL in a free slot
    int nkey
    unsigned int base_plane
    unsigned int base_builtin
    int range_plane
    int range_builtin
    bint used


cdef class Assets:
    cdef const Gl* gl
    cdef mjrContext con
    cdef mjrContext spare
    cdef Shapes shapes[MAX_SHAPES]
    cdef double* key
    cdef double* hfield_size
    cdef int font_scale
    cdef int shadow_size
    cdef readonly long uploads

    cdef void load(self, const mjModel* m, int font_scale) noexcept nogil
    cdef void follow(self, const mjModel* m, bint shadows) noexcept nogil
    cdef void follow_shapes(self, const mjModel* m) noexcept nogil
    cdef void follow_shadow(self, const mjModel* m) noexcept nogil
    cdef void upload(self, const mjModel* m, int objtype, int index) noexcept nogil
    cdef void drop(self, Shapes* shapes) noexcept nogil
    cdef void sweep(self) noexcept nogil
    cdef void release(self) noexcept nogil
