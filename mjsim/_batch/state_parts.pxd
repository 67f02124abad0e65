from libc.string cimport memcpy

from mjsim._core.capi cimport mj_getState, mjData, mjModel


cdef struct Part:  # of a state vector; one without values ends a list
    int start
    int count
    int offset  # in mjData, of the pointer to its values; or -1 where MuJoCo must convert them
    int bit


cdef inline void get_state(
    const Part* part, const mjModel* m, const mjData* d, double* state
) noexcept nogil:
    """`mj_getState` for the whole state, which spends a tenth of a small step on empty parts."""
    state[0] = d.time
    while part.count:
        if part.offset < 0:
            mj_getState(m, d, state + part.start, part.bit)
        elif part.count == 1:
            state[part.start] = (<double**>(<char*>d + part.offset))[0][0]
        else:
            memcpy(
                state + part.start, (<double**>(<char*>d + part.offset))[0],
                part.count * sizeof(double),
            )
        part += 1
