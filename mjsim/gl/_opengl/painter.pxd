from mjsim._core.capi cimport mjModel
from mjsim.gl._frames cimport Frames
from mjsim.gl._opengl.api cimport Gl
from mjsim.gl._opengl.assets cimport Assets
from mjsim.gl._opengl.framebuffers cimport Framebuffers
from mjsim.gl._opengl.readback cimport Strip
from mjsim.gl._scene cimport Scene
from mjsim.gl._request cimport Shot, RenderRequest
from mjsim.gl._view cimport Overlay

cdef enum:
    MAX_OVERLAYS = 12  # more than there are places for them


cdef class Painter:
    cdef Gl gl
    cdef Assets assets
    cdef Framebuffers buffers
    cdef Strip strips[2]
    cdef Overlay overlays[MAX_OVERLAYS]
    cdef int noverlay
    cdef int samples
    cdef bint in_window
    cdef bint met_lens  # the last `stage` stopped at a camera with a lens, which is this one:
    cdef int lens_camera
    cdef long passes
    cdef long readbacks

    cdef bint reaches_mujoco(self) except -1
    cdef void start(self, const mjModel* m, int font_scale) noexcept nogil
    cdef int strip_views(self, int width, int height) noexcept nogil
    cdef void paint(
        self, RenderRequest request, int first_row, int rows, bint overlap
    ) noexcept nogil
    cdef void stage(self, RenderRequest request, int row, int camera, Shot* shot) noexcept nogil
    cdef void paint_window(self, RenderRequest request) noexcept nogil
    cdef void paint_view(self, Scene scene, Strip* strip, int view, int views) noexcept nogil
    cdef unsigned int paint_colour(self, Scene scene, int width, int height) noexcept nogil
    cdef unsigned int paint_ids(self, Scene scene, const Frames* out) noexcept nogil
    cdef void draw(self, Scene scene, unsigned int target, int width, int height) noexcept nogil
