from mjsim._core.capi cimport mjModel
from mjsim.gl._backend cimport Backend
from mjsim.gl._request cimport Shot, RenderRequest


cdef extern from "mjsim/gl/_cpu/raster/look.h" namespace "raster":
    ctypedef struct Look:  # Cython fills one from `looks.switches(look)`
        bint back_face_shadows
        bint projected_textures
        bint stale_normals
        bint decor_shadows
        bint raw_srgb
        bint whole_repeats
        bint sky_needs_material
        bint bare_ropes
        bint even_lines


cdef class CpuBackend(Backend):
    cdef void** renderers  # for each variant, one for each thread, or NULL until it draws
    cdef int count
    cdef void** views  # the kept pictures of each of the `callers`: the threads of a request
    cdef int callers
    cdef void** asset_caches  # by simulation, of its own assets; NULL until there are any
    cdef int sims
    cdef void* warps  # the tables of recent lenses, which all threads share
    cdef int target
    cdef int threads
    cdef Look look

    cdef void release(self) noexcept
    cdef int provide(self, int variants, int callers) except -1
    cdef void* renderer_for(
        self, RenderRequest request, int thread, const Shot* shot, size_t* read
    ) noexcept nogil
    cdef void draw_row(self, RenderRequest request, int thread, int row) noexcept nogil


cdef class ModelSnapshot:
    cdef void* handle
    cdef mjModel* m

    cdef ModelSnapshot copy(self)
