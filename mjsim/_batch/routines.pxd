cimport numpy as cnp

from mjsim._batch.state cimport BatchState
from mjsim._core.checks cimport Actions


cdef int step(
    BatchState batch_state, cnp.ndarray ids, const Actions* actions, int substeps, bint observe
) except -1
cdef int forward(BatchState batch_state, cnp.ndarray ids) except -1
cdef int refresh(BatchState batch_state, cnp.ndarray ids) except -1
cdef int reset(BatchState batch_state, cnp.ndarray ids, cnp.ndarray keyframes) except -1
cdef cnp.ndarray add_output(BatchState batch_state, str name)
