from mjsim.gl._opengl.api cimport Gl

cdef enum:
    SIZE_CLASSES = 16

cdef enum Role:
    SMOOTH  # one view, with multisampling
    SHARP  # one view, without
    SMOOTH_MIRROR  # the same with a stencil, which only reflections need and which slows all else
    SHARP_MIRROR
    IDS  # one view of depth and segmentation
    COLOUR_STRIP  # finished views, one above another
    ID_STRIP  # the same for depth and segmentation
    ROLES

cdef struct Framebuffer:
    unsigned int name
    unsigned int colour
    unsigned int depth
    int width
    int height
    int samples


cdef class Framebuffers:
    cdef const Gl* gl
    cdef Framebuffer kept[<int>ROLES][SIZE_CLASSES]
    cdef int max_samples
    cdef readonly int max_size
    cdef readonly long allocations

    cdef void start(self, const Gl* gl) noexcept nogil
    cdef unsigned int fit(self, Role role, int width, int height, int samples) noexcept nogil
    cdef bint allocate(
        self, Framebuffer* buffer, int width, int height, int samples, Role role
    ) noexcept nogil
    cdef void copy(
        self, unsigned int source, unsigned int target, int width, int height, int row, int mask
    ) noexcept nogil
