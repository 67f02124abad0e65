"""The loop of `depth_to_points`, over pictures of any strides."""

cimport numpy as cnp

cnp.import_array()


cdef extern from "mjsim/gl/_points.h" nogil:
    ctypedef struct Lens "mjsim::Lens":
        pass

    ctypedef struct Cloud "mjsim::Cloud":
        ptrdiff_t width
        ptrdiff_t height
        const char* depth
        const ptrdiff_t* depth_steps
        char* points
        const ptrdiff_t* point_steps

    void unproject_picture "mjsim::unproject"(const Lens* lens, const Cloud* cloud, bint is_float32)


cdef char* picture_at(cnp.ndarray array, int leading, Py_ssize_t index) noexcept:
    """Finds a picture by its flat index along the `leading` axes."""
    cdef char* place = cnp.PyArray_BYTES(array)
    cdef int axis
    for axis in reversed(range(leading)):
        place += index % cnp.PyArray_DIM(array, axis) * cnp.PyArray_STRIDE(array, axis)
        index //= cnp.PyArray_DIM(array, axis)
    return place


def unproject(cnp.ndarray depth, cnp.ndarray lenses, cnp.ndarray points):
    """`lenses` is packed, with one row or with one for each picture. The caller has checked all."""
    cdef int leading = cnp.PyArray_NDIM(depth) - 2
    cdef bint is_float32 = cnp.PyArray_TYPE(depth) == cnp.NPY_FLOAT32
    cdef bint shared = cnp.PyArray_NDIM(lenses) == 1
    cdef const Lens* rows = <Lens*>cnp.PyArray_DATA(lenses)
    cdef Cloud cloud = Cloud(
        cnp.PyArray_DIM(depth, leading + 1), cnp.PyArray_DIM(depth, leading),
        NULL, <ptrdiff_t*>cnp.PyArray_STRIDES(depth) + leading,
        NULL, <ptrdiff_t*>cnp.PyArray_STRIDES(points) + leading,
    )
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_MultiplyList(cnp.PyArray_DIMS(depth), leading)):
        cloud.depth, cloud.points = picture_at(depth, leading, i), picture_at(points, leading, i)
        with nogil:
            unproject_picture(rows if shared else rows + i, &cloud, is_float32)
