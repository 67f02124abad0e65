from mjsim._core.capi cimport mjModel, mjvScene
from mjsim.gl._backend cimport Backend
from mjsim.gl._shots cimport Shot, Shots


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


cdef class CpuBackend(Backend):
    cdef void** renderers  # for each variant, one for each thread
    cdef int count
    cdef void** keepers  # by simulation, of its own assets; NULL until there are any
    cdef int sims
    cdef int target
    cdef int threads
    cdef Look look

    cdef int provide(self, int count) except -1
    cdef void* renderer_for(
        self, Shots shots, int thread, const Shot* shot, size_t* read
    ) noexcept nogil
    cdef void draw_row(self, Shots shots, int thread, int row) noexcept nogil


# For any back end. Each fails through `mju_error`, and names the field that points nowhere.
cdef void check_asset(const mjModel* m, int objtype, int index) noexcept nogil
cdef void check_assets(const mjModel* m) noexcept nogil
cdef void check_scene(const mjModel* m, const mjvScene* scene) noexcept nogil
