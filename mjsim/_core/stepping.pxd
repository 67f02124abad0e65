from mjsim._core.capi cimport mjData, mjModel

cdef int advance(const mjModel* m, mjData* d, int nsubsteps) noexcept nogil
cdef void recover(mjData* d) noexcept nogil
