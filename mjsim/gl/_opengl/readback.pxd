from mjsim._core.capi cimport mjvScene
from mjsim.gl._frames cimport Frames
from mjsim.gl._opengl.api cimport Gl

cdef enum:
    MAX_VIEWS = 256  # in one strip

cdef struct DepthRange:  # what turns a depth buffer into metres
    float near
    float far
    bint orthographic

cdef struct Strip:  # views that are read back together
    Frames out
    int count
    DepthRange depth_ranges[MAX_VIEWS]
    unsigned int colour  # framebuffers
    unsigned int ids
    unsigned int pixel_buffer
    Py_ssize_t capacity

cdef void encode_ids(mjvScene* scn) noexcept nogil
cdef void read_directly(const Gl* gl, const Strip* strip) noexcept nogil
cdef void begin_read(const Gl* gl, Strip* strip) noexcept nogil
cdef void end_read(const Gl* gl, const Strip* strip) noexcept nogil
