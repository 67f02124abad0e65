"""`mj_step` that notices divergence, which to MuJoCo is only a warning."""

from mjsim._core cimport capi
from mjsim._core.capi cimport mj_step, mjWARN_BADCTRL, mjWARN_BADQPOS


cdef int advance(const mjModel* m, mjData* d, int nsubsteps) noexcept nogil:
    """Steps until done or diverged. Returns the `mjWARN_BAD*` that stopped it, or -1."""
    cdef int kind
    # MuJoCo's own reset puts a counter back to 1, so only a start from 0 shows a repeat.
    for kind in range(<int>mjWARN_BADQPOS, <int>mjWARN_BADCTRL + 1):
        d.warning[kind].number = 0
    for _ in range(nsubsteps):
        mj_step(m, d)
        kind = divergence(d)
        if kind >= 0:
            return kind
    return -1


cdef int divergence(const mjData* d) noexcept nogil:
    """Returns the `mjWARN_BAD*` counted since the last `advance` began, or -1."""
    cdef int kind
    for kind in range(<int>mjWARN_BADQPOS, <int>mjWARN_BADCTRL + 1):
        if d.warning[kind].number:
            return kind
    return -1


cdef void refresh(const mjModel* m, mjData* d) noexcept nogil:
    """`mj_forward`, undoing whatever it, a plugin or a callback writes to the state."""
    cdef int parts = capi.mjSTATE_INTEGRATION
    capi.mj_markStack(d)
    cdef double* state = capi.mj_stackAllocNum(d, capi.mj_stateSize(m, parts))
    capi.mj_getState(m, d, state, parts)
    capi.mj_forward(m, d)
    capi.mj_setState(m, d, state, parts)
    capi.mj_freeStack(d)


cdef void reset_data(const mjModel* m, mjData* d, int keyframe) noexcept nogil:
    """Goes to a keyframe, or to the initial state for -1, with current derived fields."""
    if keyframe < 0:
        capi.mj_resetData(m, d)
    else:
        capi.mj_resetDataKeyframe(m, d, keyframe)
    refresh(m, d)
