from mjsim._core.capi cimport mjData, mjModel

cdef int checked_substeps(value) except -1
cdef int advance(const mjModel* m, mjData* d, int nsubsteps) noexcept nogil
cdef int divergence(const mjData* d) noexcept nogil
cdef void refresh(const mjModel* m, mjData* d) noexcept nogil
cdef void recover(mjData* d) noexcept nogil
