cdef struct Frames:  # packed pictures, one after another, row 0 at the top
    int width
    int height
    unsigned char* rgb
    float* depth  # NULL when not asked for, as is `segmentation`
    int* segmentation

cdef int check_size(width, height, Frames* frames) except -1
cdef object make_frames(
    width, height, tuple axes, bint depth, bint segmentation, out, Frames* frames
)
cdef Frames frame_at(const Frames* frames, Py_ssize_t index) noexcept nogil
