"""Gives a derived field that is read for the first time the value that the last call computed.

Copying every field out of every call would cost too much. Each call leaves its trail instead, which
is a state or two, and the first read of a field repeats the end of that call.
"""

from libc.string cimport memcpy

from mjsim._batch.state_parts cimport Part, get_state
from mjsim._core cimport capi, stepping

import numpy as np

cnp.import_array()


cdef int advance(const mjModel* m, mjData* d, Trail* trail, int substeps) noexcept nogil:
    """As `stepping.advance`, and moves the trail's checkpoint up to the last of several steps."""
    cdef int divergence
    if substeps > 1:
        divergence = stepping.advance(m, d, substeps - 1)
        if divergence >= 0:
            trail.steps += substeps  # a replay stops at the same step
            return divergence
        get_state(<const Part*>trail.parts, m, d, trail.checkpoint)
        trail.steps, substeps = 0, 1
    trail.steps += substeps
    return stepping.advance(m, d, substeps)


cdef class Replay:
    """Begins as if `states` had just been set."""

    def __cinit__(self, cnp.ndarray states not None):
        count, self.nstate = (<object>states).shape
        self.arrays = {
            "checkpoints": states.copy(),
            "final_states": np.empty((count, self.nstate)),  # takes no memory until it is written
            "calls": np.full((count, 2), (0, MJSIM_REFRESH), np.intc),
        }
        self.checkpoints = <double*>cnp.PyArray_DATA(self.arrays["checkpoints"])
        self.final_states = <double*>cnp.PyArray_DATA(self.arrays["final_states"])
        self.calls = <int*>cnp.PyArray_DATA(self.arrays["calls"])

    def stored(self):
        """Returns `arrays`, with zeros for the final states that no trail needs."""
        needed = self.arrays["calls"].all(axis=1, keepdims=True)
        return {**self.arrays, "final_states": np.where(needed, self.arrays["final_states"], 0)}

    cdef void record(self, Py_ssize_t sim, const Trail* trail, const double* state) noexcept nogil:
        """Keeps the trail of a call that has ended in `state`."""
        cdef size_t size = self.nstate * sizeof(double)
        self.calls[2 * sim], self.calls[2 * sim + 1] = trail.steps, trail.last_pass
        # A pass on the final state, with no step before it, begins there.
        cdef bint begins_earlier = trail.steps or trail.last_pass == MJSIM_FORWARD
        cdef const double* start = <const double*>trail.checkpoint if begins_earlier else state
        memcpy(self.checkpoints + sim * self.nstate, start, size)
        if trail.steps and trail.last_pass != MJSIM_NO_PASS:
            memcpy(self.final_states + sim * self.nstate, state, size)

    cdef void run(self, Py_ssize_t sim, mjModel* m, mjData* d) noexcept nogil:
        """Fills the derived fields of `d`, inside an error trap. `m` is a shallow copy."""
        cdef int steps = self.calls[2 * sim], last_pass = self.calls[2 * sim + 1]
        capi.mj_setState(m, d, self.checkpoints + sim * self.nstate, capi.mjSTATE_INTEGRATION)
        stepping.advance(m, d, steps)
        if steps and last_pass != MJSIM_NO_PASS:
            capi.mj_setState(m, d, self.final_states + sim * self.nstate, capi.mjSTATE_INTEGRATION)
        if last_pass == MJSIM_REFRESH_WITHOUT_ACTUATION:
            m.opt.disableflags |= capi.mjDSBL_ACTUATION
        if last_pass == MJSIM_STEP1:
            capi.mj_step1(m, d)
        elif last_pass == MJSIM_RNE_POST_CONSTRAINT:
            capi.mj_rnePostConstraint(m, d)
        elif last_pass != MJSIM_NO_PASS:
            capi.mj_forward(m, d)
