cimport numpy as cnp

from mjsim._core.arrays cimport Block

cdef enum:
    PLANES = 4  # colour, depth, segmentation and normals, always in this order

cdef struct Channels:  # which outputs are asked for
    bint rgb
    bint depth
    bint segmentation
    bint normals

cdef struct Pictures:  # an array with a picture for each row and camera
    char* first  # NULL if there is none
    Py_ssize_t row_step  # in bytes
    Py_ssize_t camera_step
    Block picture

cdef struct Frames:  # packed pictures, one after another, row 0 at the top
    int width
    int height
    unsigned char* rgb  # each is NULL when not asked for
    float* depth
    int* segmentation
    float* normals
    const Pictures* backgrounds  # each one packed; NULL for the sky
    bint backgrounds_by_sim  # and not by row
    const Pictures* destinations  # if not NULL, the arrays that each plane is then copied to


cdef class Outputs:
    cdef Frames frames
    cdef object result
    cdef int buffered_rows
    cdef Pictures backgrounds
    cdef Pictures destinations[PLANES]
    cdef list arrays
    cdef object background
    cdef list buffers

    cdef int draw_into(
        self, tuple out, int rows, int cameras, Channels channels, int threads
    ) except -1

cdef int check_size(width, height, Frames* frames) except -1
cdef list allocate(Frames* frames, int rows, int cameras, Channels channels)
cdef int rows_to_buffer(const Frames* frames, int rows, int cameras, int threads) noexcept
cdef cnp.ndarray read_backgrounds(value, const Frames* frames, int rows, int cameras, Pictures* out)
cdef Outputs make_outputs(
    width, height, int rows, int cameras, Channels channels, background, out, int threads
)
cdef Frames frame_at(const Frames* frames, Py_ssize_t index) noexcept nogil
cdef void copy_to_destinations(const Frames* frames, int row, int cameras) noexcept nogil


cdef inline void* plane_of(const Frames* frames, int plane) noexcept nogil:
    cdef void* planes[PLANES]
    planes[:] = [<void*>frames.rgb, frames.depth, frames.segmentation, frames.normals]
    return planes[plane]


cdef inline const unsigned char* background_of(
    const Frames* frames, int row, int sim, int camera
) noexcept nogil:
    cdef const Pictures* pictures = frames.backgrounds
    if not pictures:
        return NULL
    cdef Py_ssize_t place = sim if frames.backgrounds_by_sim else row
    cdef Py_ssize_t offset = place * pictures.row_step + camera * pictures.camera_step
    return <unsigned char*>pictures.first + offset
