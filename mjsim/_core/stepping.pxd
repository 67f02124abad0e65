from mjsim._core.capi cimport mjData, mjModel

cdef int advance(const mjModel* m, mjData* d, int nsubsteps) noexcept nogil
cdef int divergence(const mjData* d) noexcept nogil
cdef void refresh(const mjModel* m, mjData* d) noexcept nogil
cdef void reset_data(const mjModel* m, mjData* d, int keyframe) noexcept nogil
