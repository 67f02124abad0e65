from mjsim._core.capi cimport mjModel, mjvCamera, mjvGeom, mjvOption

cdef enum:
    OVERLAY_CHARS = 500

cdef struct Overlay:  # two columns of text, as `mjr_overlay` takes them
    int gridpos
    char left[OVERLAY_CHARS]
    char right[OVERLAY_CHARS]

cdef struct NativeLens:
    bint in_use  # without it, the picture is that of the `mjvGLCamera`, and all below is 0
    bint fisheye
    float distortion[8]
    float window[4]  # all 0, or the frustum's center, width, bottom and top at a distance of 1


cdef class ViewSettings:
    cdef readonly object model
    cdef readonly object cam
    cdef readonly object vopt
    cdef readonly object flags
    cdef readonly str look
    cdef bint flip_principal  # these two turn what the installed release lists into the look's
    cdef bint untint_limits
    cdef mjvCamera* camera
    cdef mjvOption* option
    cdef unsigned char* render_flags
    cdef mjvCamera default_camera
    cdef bint stored_poses  # draw the poses found in the data instead of computing them
    cdef mjvGeom* markers
    cdef int nmarker
    cdef Overlay* overlays
    cdef int noverlay
    cdef dict lenses  # by camera id: those that replace the model's
    cdef NativeLens* native_lenses  # NULL, or the same, at each camera's id plus 1
    cdef char* has_lens  # which of those are set

    cdef int use_look(self, str look) except -1
    cdef int use_lenses(self, lenses) except -1
    cdef void follow_model(self, const mjModel* m) noexcept
    cdef void aim(self, const mjModel* m, int camera_id, mjvCamera* out) noexcept nogil
