"""The loop of `depth_to_points`, over pictures of any strides."""

cimport numpy as cnp

import numpy as np

cnp.import_array()


cdef extern from "mjsim/gl/_points.h" nogil:
    ctypedef struct PointCamera "mjsim::PointCamera":
        pass

    ctypedef struct Cloud "mjsim::Cloud":
        ptrdiff_t width
        ptrdiff_t height
        const char* depth
        const ptrdiff_t* depth_steps
        char* points
        const ptrdiff_t* point_steps
        const float* rays

    void unproject_picture "mjsim::unproject"(
        const PointCamera* camera, const Cloud* cloud, bint is_float32
    )
    void trace_lens "mjsim::trace_lens"(
        bint fisheye, const double* distortion, const double* to_camera, ptrdiff_t width,
        ptrdiff_t height, float* rays,
    )


cdef char* picture_at(cnp.ndarray array, int leading, Py_ssize_t index) noexcept:
    """Finds a picture by its flat index along the `leading` axes."""
    cdef char* place = cnp.PyArray_BYTES(array)
    cdef int axis
    for axis in reversed(range(leading)):
        place += index % cnp.PyArray_DIM(array, axis) * cnp.PyArray_STRIDE(array, axis)
        index //= cnp.PyArray_DIM(array, axis)
    return place


def lens_rays(bint fisheye, distortion, to_camera, int width, int height):
    """Returns each pixel's point at a depth of 1. `to_camera` is the inverse of `intrinsic`."""
    cdef double[8] coefficients = distortion
    cdef double[9] matrix = to_camera
    cdef cnp.ndarray rays = np.empty((height, width, 3), np.float32)
    with nogil:
        trace_lens(fisheye, coefficients, matrix, width, height, <float*>cnp.PyArray_DATA(rays))
    return rays


def unproject(cnp.ndarray depth, cnp.ndarray cameras, cnp.ndarray points, cnp.ndarray rays=None):
    """`cameras` is packed, with one row or with one for each picture. The caller has checked all.

    `rays` are those of the lens, if there is one.
    """
    cdef int leading = cnp.PyArray_NDIM(depth) - 2
    cdef bint is_float32 = cnp.PyArray_TYPE(depth) == cnp.NPY_FLOAT32
    cdef bint shared = cnp.PyArray_NDIM(cameras) == 1
    cdef const PointCamera* rows = <PointCamera*>cnp.PyArray_DATA(cameras)
    cdef Cloud cloud = Cloud(
        cnp.PyArray_DIM(depth, leading + 1), cnp.PyArray_DIM(depth, leading),
        NULL, <ptrdiff_t*>cnp.PyArray_STRIDES(depth) + leading,
        NULL, <ptrdiff_t*>cnp.PyArray_STRIDES(points) + leading,
        NULL,
    )
    if rays is not None:
        cloud.rays = <float*>cnp.PyArray_DATA(rays)
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_MultiplyList(cnp.PyArray_DIMS(depth), leading)):
        cloud.depth, cloud.points = picture_at(depth, leading, i), picture_at(points, leading, i)
        with nogil:
            unproject_picture(rows if shared else rows + i, &cloud, is_float32)
