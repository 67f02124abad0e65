cimport numpy as cnp

from mjsim._core.capi cimport mjModel


cdef struct Actions:  # packed rows of float64 or float32
    const void* values
    bint is_float32
    int width

cpdef whole(str name, value, low=*, high=*, bint bools=*)
cdef cnp.ndarray read_actions(values, cnp.ndarray ids, int width, bint batched, Actions* actions)
cdef int read_camera(model, const mjModel* m, camera_name, camera_id) except -2
cpdef cnp.ndarray read_cameras(model, cameras)


cdef inline void copy_action(const Actions* actions, Py_ssize_t row, double* out) noexcept nogil:
    cdef int i
    for i in range(actions.width):
        if actions.is_float32:
            out[i] = (<const float*>actions.values)[row * actions.width + i]
        else:
            out[i] = (<const double*>actions.values)[row * actions.width + i]
