cdef struct Frames:  # packed pictures, one after another, row 0 at the top
    int width
    int height
    unsigned char* rgb  # each is NULL when not asked for
    float* depth
    int* segmentation

cdef struct Channels:  # which outputs are asked for
    bint rgb
    bint depth
    bint segmentation

cdef int check_size(width, height, Frames* frames) except -1
cdef object make_frames(width, height, tuple axes, Channels channels, out, Frames* frames)
cdef Frames frame_at(const Frames* frames, Py_ssize_t index) noexcept nogil
