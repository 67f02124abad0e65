cimport numpy as cnp

from mjsim._batch.slots cimport Slots
from mjsim._core.checks cimport Actions


cdef int step(
    Slots slots, cnp.ndarray ids, const Actions* actions, int substeps, bint observe
) except -1
cdef int forward(Slots slots, cnp.ndarray ids) except -1
cdef int refresh(Slots slots, cnp.ndarray ids) except -1
cdef int reset(Slots slots, cnp.ndarray ids, cnp.ndarray keyframes) except -1
cdef cnp.ndarray add_output(Slots slots, str name)
