from mjsim._core.capi cimport mjData, mjModel, mjvCamera, mjvGeom, mjvOption, mjvScene


cdef struct Shot:  # what one picture shows
    const mjModel* model
    mjData* data
    mjvCamera camera

cdef enum:
    OVERLAY_CHARS = 500

cdef struct Overlay:  # two columns of text, as `mjr_overlay` takes them
    int gridpos
    char left[OVERLAY_CHARS]
    char right[OVERLAY_CHARS]


cdef class Scene:
    cdef mjvScene scn
    cdef mjvOption* option
    cdef unsigned char* render_flags
    cdef mjvCamera* camera
    cdef mjvCamera default_camera
    cdef mjData* posed  # scratch for the kinematics, so that the caller's data is never written
    cdef mjData* shown  # the data that `scn` was filled from
    cdef bint stored_poses  # draw the poses found in the data instead of computing them
    cdef mjvGeom* markers
    cdef int nmarker
    cdef Overlay* overlays
    cdef int noverlay
    cdef readonly object model
    cdef readonly object cam
    cdef readonly object vopt
    cdef readonly object flags

    cdef void aim(self, const mjModel* m, int camera_id, mjvCamera* out) noexcept nogil
    cdef void pose(self, const mjModel* m, mjData* d) noexcept nogil
    cdef void show(self, const Shot* shot, bint same_state) noexcept nogil
    cdef void grow(self, int count) noexcept nogil
    cdef void clear_annotations(self) noexcept nogil

cdef bint shows_dynamics(const mjModel* m, const mjvOption* option) noexcept nogil
