cimport numpy as cnp

from mjsim._core.capi cimport mjData, mjModel
from mjsim.gl._request cimport RenderRequest


cdef struct RayValues:  # an array with something for each row and ray; steps are in bytes
    char* first
    Py_ssize_t row_step
    Py_ssize_t ray_step


cdef class Rays:
    cdef RayValues origins
    cdef RayValues directions
    cdef RayValues distances
    cdef RayValues geoms
    cdef Py_ssize_t count  # in each row
    cdef const unsigned char* groups  # NULL for all
    cdef bint with_static
    cdef int excluded
    cdef int site  # in whose frame the rays are; -1 for the world
    cdef bint in_shares  # a lone simulation's many rays are cast after it is posed
    cdef RenderRequest request
    cdef list arrays
    cdef tuple result

    cdef int read_filters(self, model, geomgroup, flg_static, bodyexclude, site) except -1
    cdef void cast_range(
        self, const mjModel* m, const mjData* d, int row, Py_ssize_t first, Py_ssize_t end
    ) noexcept nogil
    cdef tuple cast(self, RenderRequest request, int threads)
