from mjsim._core.capi cimport mjData, mjModel, mjvCamera, mjvGeom, mjvOption, mjvScene
from mjsim.gl._view cimport NativeLens, ViewSettings


cdef class Scene:
    cdef mjvScene scn
    cdef ViewSettings view
    cdef mjData* posed  # scratch for the kinematics, so that the caller's data is never written
    cdef mjData* shown  # the data that `scn` was filled from
    cdef int camera_id  # that `scn` is seen from, or -1 for a free or tracking camera
    cdef NativeLens lens  # of that camera

    cdef mjData* scratch_data(self, const mjModel* m, bint whole_arena) noexcept nogil
    cdef void pose(self, const mjModel* m, mjData* d) noexcept nogil
    cdef void show(self, const mjModel* m, mjData* d, int camera_id, bint same_state) noexcept nogil
    cdef void choose_lens(self) noexcept nogil
    cdef void grow(self, int count) noexcept nogil

cdef mjvScene* scene_pointer(scene) except NULL
cdef bint shows_dynamics(const mjModel* m, const mjvOption* option) noexcept nogil
