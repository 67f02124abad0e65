cimport numpy as cnp

from mjsim._batch.columns cimport Columns
from mjsim._batch.variants cimport Variants
from mjsim._core.capi cimport mjModel


cdef class Textures:
    cdef Variants variants
    cdef Columns parameters
    cdef dict own  # by simulation, and then by texture id: an array that is never written
    cdef int width  # the most textures that a variant has
    cdef cnp.ndarray addresses  # of those arrays, in a row for each simulation, or 0
    cdef cnp.ndarray sizes
    cdef cnp.ndarray varied  # by texture id: whether any simulation has had its own

    cdef const unsigned char** texels(self, int sim, const mjModel* m) noexcept nogil
