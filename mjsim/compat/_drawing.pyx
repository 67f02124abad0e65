"""Has mjsim's contexts draw as mujoco-py's did: the stored poses, from a sticky camera."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.string cimport memcpy

from mjsim._core cimport capi
from mjsim.gl._context cimport RenderContext
from mjsim.gl._frames cimport Channels
from mjsim.gl._offscreen cimport MjRenderContextOffscreen

import numpy as np

cdef object empty_like = np.empty_like


cpdef int show_stored_poses(RenderContext context) except -1:
    """Has the next frame show the poses in the data, unless none have been computed yet."""
    context.claim().require_available()
    context.view.stored_poses = context.d.xquat[0] != 0
    return 0


cdef as_int(size):
    """A size such as `640 / 2` used to pass."""
    return int(size) if isinstance(size, float) and size.is_integer() else size


cpdef draw(MjRenderContextOffscreen context, width, height, camera_id, depth, segmentation):
    """Renders the stored poses. `cam` keeps the camera that `camera_id`, unless None, chooses."""
    cdef Channels channels = Channels(True, depth, segmentation, False)
    cdef capi.mjvCamera* camera = context.view.camera
    show_stored_poses(context)
    try:
        if camera_id is not None:
            if not -1 <= camera_id < context.m.ncam:
                raise ValueError(f"No camera with id {camera_id} exists. The free one is -1.")
            camera.fixedcamid = camera_id
            camera.type = capi.mjCAMERA_FREE if camera.fixedcamid < 0 else capi.mjCAMERA_FIXED
        width, height = as_int(width), as_int(height)
        return context.render_one(width, height, None, None, channels, None, None)
    finally:
        context.end_frame()


cdef upside_down(picture):
    """Returns `picture[::-1].copy()` for a C-contiguous array, in less time than NumPy takes."""
    cdef Py_buffer source, target
    cdef Py_ssize_t row, rows = len(picture)
    result = empty_like(picture)
    PyObject_GetBuffer(picture, &source, PyBUF_SIMPLE)
    PyObject_GetBuffer(result, &target, PyBUF_SIMPLE)
    cdef Py_ssize_t size = source.len // rows
    for row in range(rows):
        memcpy(<char*>target.buf + (rows - 1 - row) * size, <char*>source.buf + row * size, size)
    PyBuffer_Release(&source)
    PyBuffer_Release(&target)
    return result


def colours(view, width, height, camera_id):
    """`sim.render` of the colours alone. A small frame takes microseconds, so each call counts."""
    native = view._native
    if view._markers or view._overlay or view.sim.render_callback is not None:
        view._prepare(native)
    view._frame = rgb = draw(native, width, height, camera_id, False, False)
    return upside_down(rgb)
