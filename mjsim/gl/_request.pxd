from mjsim._core.capi cimport mjData, mjModel, mjvScene
from mjsim._core.watch cimport Watch
from mjsim.gl._frames cimport Frames
from mjsim.gl._scene cimport Scene


cdef struct Cameras:
    const int* ids  # -1 is the free camera
    int count

cdef struct Shot:  # one picture, ready to be drawn
    const mjvScene* scn  # what it shows
    void* scene  # the `Scene` that made that list, if mjsim did
    const mjModel* model
    mjData* data
    int sim
    int variant  # models of one variant have the same assets, but for a simulation's own
    const unsigned char** texels  # NULL, or by texture id: what replaces the model's, or NULL
    bint same_state  # only the camera differs from this thread's last shot

cdef enum DepthRange:
    METRES, ZERO_NEAR, ZERO_FAR

cdef struct MjrState:  # for a picture as `mjr_render` draws it and `mjr_readPixels` reads it
    const void* snapshot  # the assets and settings of the context; NULL for mjsim's own pictures
    DepthRange depth_range
    bint multisample
    bint bottom_first

ctypedef void (*RowRoutine)(void* backend, void* request, int thread, int row) noexcept nogil


cdef class RenderRequest:
    cdef Scene scene
    cdef const mjModel* m
    cdef mjData* d
    cdef Watch references
    cdef int rows
    cdef Cameras cameras
    cdef Frames out
    cdef MjrState mjr
    cdef int threads  # that `each` may use
    cdef int sims  # more than any `Shot.sim`
    cdef int variants  # more than any `Shot.variant`
    cdef const char* replaced  # NULL, or by texture id: whether any `Shot.texels` may have it
    cdef bint own_textures  # each simulation's model has its own
    cdef bint own_hfields
    cdef int buffered_rows  # if not 0, `out` holds only so many rows, until they are delivered

    cdef int check_model(self) except -1
    cdef void load(self, int thread, int row, Shot* shot) noexcept nogil
    cdef void stage(self, int thread, int row, int camera, Shot* shot) noexcept nogil
    cdef Frames target(self, int row, int buffer_row) noexcept nogil
    cdef void release_texels(self, int sim, size_t start, size_t stop) noexcept nogil
    cdef void deliver(self, int row, const Frames* pictures) noexcept nogil
    cdef int each(self, RowRoutine draw, void* backend) except -1
