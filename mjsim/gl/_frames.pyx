"""The arrays that pictures are drawn into: new ones, or the caller's after a check."""

from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer

from mjsim._core.checks cimport whole

import numpy as np

from mjsim._core.checks import MAX_SIDE

cdef object empty = np.empty, ndarray = np.ndarray
cdef object UINT8 = np.dtype(np.uint8), FLOAT32 = np.dtype(np.float32), INT32 = np.dtype(np.int32)


cdef int check_size(width, height, Frames* frames) except -1:
    frames.width = whole("width", width, 1, MAX_SIDE)
    frames.height = whole("height", height, 1, MAX_SIDE)
    return 0


cdef void* channel(list results, given, str name, tuple shape, dtype) except? NULL:
    """Appends the next result to `results`, and returns its memory."""
    cdef Py_buffer view
    if given is None:
        array = empty(shape, dtype)
    else:
        array = given[len(results)]
        if not isinstance(array, ndarray):
            raise TypeError(f"out for {name} must be a NumPy array, not {type(array).__name__}.")
        if array.shape != shape or array.dtype != dtype:
            raise ValueError(
                f"out for {name} must be {dtype} of shape {shape}, "
                f"not {array.dtype} of shape {array.shape}."
            )
        flags = array.flags
        if not (flags.c_contiguous and flags.writeable and flags.aligned):
            raise ValueError(f"out for {name} must be C-contiguous, aligned and writeable.")
        for earlier in results:
            if np.may_share_memory(earlier, array):
                raise ValueError(f"out for {name} overlaps another output. Use separate arrays.")
    results.append(array)
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef void* memory = view.buf
    PyBuffer_Release(&view)
    return memory


cdef object make_frames(width, height, tuple axes, Channels channels, out, Frames* frames):
    """Returns what `render` returns, and points `frames` at it. `axes` lead each shape."""
    check_size(width, height, frames)
    cdef tuple shape = axes + (frames.height, frames.width)
    cdef int outputs = channels.rgb + channels.depth + channels.segmentation
    cdef list results = []
    if not outputs:
        raise ValueError("With rgb=False there is nothing to draw. Add depth or segmentation.")
    if out is not None:
        if not isinstance(out, tuple):
            out = (out,)
        if len(out) != outputs:
            raise ValueError(
                f"out must hold {outputs} array(s), as a tuple in the order of the results "
                f"(colour, depth, segmentation), not {len(out)}."
            )
    frames.rgb = NULL
    frames.depth = NULL
    frames.segmentation = NULL
    if channels.rgb:
        frames.rgb = <unsigned char*>channel(results, out, "colour", shape + (3,), UINT8)
    if channels.depth:
        frames.depth = <float*>channel(results, out, "depth", shape, FLOAT32)
    if channels.segmentation:
        frames.segmentation = <int*>channel(results, out, "segmentation", shape + (2,), INT32)
    return results[0] if outputs == 1 else tuple(results)


cdef Frames frame_at(const Frames* frames, Py_ssize_t index) noexcept nogil:
    cdef Frames frame = frames[0]
    cdef Py_ssize_t pixels = index * frame.width * frame.height
    if frame.rgb:
        frame.rgb += 3 * pixels
    if frame.depth:
        frame.depth += pixels
    if frame.segmentation:
        frame.segmentation += 2 * pixels
    return frame
