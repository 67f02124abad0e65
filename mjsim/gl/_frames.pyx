"""The arrays of a frame: those that it is drawn into, new or the caller's, and its backgrounds.

Back ends draw packed pictures. For any other array they draw a few rows at a time into a buffer,
and the thread that drew a row copies it out. A count of rows or cameras is -1 where arrays lack
that axis.
"""

cimport cython

from mjsim._core.arrays cimport block_of, readable, unpack, writable
from mjsim._core.checks cimport whole

import numpy as np

from mjsim._core.checks import MAX_SIDE

cnp.import_array()

cdef Py_ssize_t BUFFER_PIXELS = 1 << 21  # for back ends that draw many rows at once
cdef tuple NAMES = ("colour", "depth", "segmentation", "normals")
cdef list OUT_NAMES = [f"out for {name}" for name in NAMES]
cdef int[PLANES] TYPES = [cnp.NPY_UINT8, cnp.NPY_FLOAT32, cnp.NPY_INT32, cnp.NPY_FLOAT32]
cdef int[PLANES] CHANNELS = [3, 1, 2, 3]  # one has no axis


cdef int check_size(width, height, Frames* frames) except -1:
    """Begins `frames`, with no arrays yet."""
    frames[0] = Frames(
        whole("width", width, 1, MAX_SIDE), whole("height", height, 1, MAX_SIDE),
        NULL, NULL, NULL, NULL, NULL, False, NULL,
    )
    return 0


cdef tuple leading_axes(int rows, int cameras):
    cdef tuple axes = () if cameras < 0 else (<object>cameras,)
    return axes if rows < 0 else (<object>rows,) + axes


cdef bint is_asked(Channels channels, int plane) noexcept:
    cdef bint asked[PLANES]
    asked[:] = [channels.rgb, channels.depth, channels.segmentation, channels.normals]
    return asked[plane]


cdef void point_at(Frames* frames, Channels channels, list arrays) noexcept:
    cdef void* planes[PLANES]
    cdef int plane, used = 0
    for plane in range(PLANES):
        planes[plane] = NULL
        if is_asked(channels, plane):
            planes[plane] = cnp.PyArray_DATA(<cnp.ndarray>arrays[used])
            used += 1
    frames.rgb, frames.depth = <unsigned char*>planes[0], <float*>planes[1]
    frames.segmentation, frames.normals = <int*>planes[2], <float*>planes[3]


cdef list allocate(Frames* frames, int rows, int cameras, Channels channels):
    """Returns a new array for each output, and points `frames` at them."""
    cdef cnp.npy_intp shape[5]
    cdef int plane, ndim, axes = (rows >= 0) + (cameras >= 0)
    cdef list arrays = []
    shape[0], shape[rows >= 0] = rows, cameras
    shape[axes], shape[axes + 1] = frames.height, frames.width
    for plane in range(PLANES):
        if is_asked(channels, plane):
            shape[axes + 2] = CHANNELS[plane]
            ndim = axes + 2 + (CHANNELS[plane] > 1)
            arrays.append(cnp.PyArray_SimpleNew(ndim, shape, TYPES[plane]))
    point_at(frames, channels, arrays)
    return arrays


cdef int rows_to_buffer(const Frames* frames, int rows, int cameras, int threads) noexcept:
    cdef Py_ssize_t row_pixels = <Py_ssize_t>frames.width * frames.height * max(cameras, 1)
    # Any thread may be the one that draws, however few the rows.
    return max(threads, min(rows, BUFFER_PIXELS // row_pixels))


cdef Pictures describe(cnp.ndarray array, bint has_rows, bint has_cameras) noexcept:
    """An axis that is missing, or of length 1, gives all the same picture."""
    cdef Pictures pictures
    pictures.first, pictures.row_step, pictures.camera_step = cnp.PyArray_BYTES(array), 0, 0
    pictures.picture = block_of(array, has_rows + has_cameras)
    if has_rows and cnp.PyArray_DIM(array, 0) > 1:
        pictures.row_step = cnp.PyArray_STRIDE(array, 0)
    if has_cameras and cnp.PyArray_DIM(array, has_rows) > 1:
        pictures.camera_step = cnp.PyArray_STRIDE(array, has_rows)
    return pictures


cdef cnp.ndarray read_backgrounds(
    value, const Frames* frames, int rows, int cameras, Pictures* out
):
    """Points `out` at the pictures in `value`, and returns the array that holds them."""
    array = readable(value, "background")
    cdef tuple axes = leading_axes(rows, cameras), picture = (frames.height, frames.width, 3)
    cdef tuple shape = (<object>array).shape
    cdef int axis, given = len(shape) - 3
    cdef bint fits = 0 <= given <= len(axes) and shape[given:] == picture
    for axis in range(given if fits else 0):
        fits &= shape[axis] in (1, axes[axis])
    if not fits or cnp.PyArray_TYPE(array) != cnp.NPY_UINT8:
        shapes = " or ".join([str(axes[:axis] + picture) for axis in range(len(axes) + 1)])
        raise ValueError(
            f"background must be uint8 of shape {shapes}, not {array.dtype} of shape {shape}. "
            "Resize or convert it first."
        )
    if (<object>array).strides[given:] != (3 * frames.width, 3, 1):
        array = np.ascontiguousarray(array)
    cdef bint has_rows = rows >= 0 and given > 0
    out[0] = describe(array, has_rows, given > has_rows)
    return array


@cython.no_gc
cdef class Outputs:
    """What one call of `render` returns, and the `frames` that fill it while this lives."""

    cdef int draw_into(
        self, tuple out, int rows, int cameras, Channels channels, int threads
    ) except -1:
        cdef tuple shape = leading_axes(rows, cameras) + (self.frames.height, self.frames.width)
        cdef bint packed = True
        cdef cnp.ndarray array
        cdef int plane
        self.arrays = []
        for plane in range(PLANES):
            if is_asked(channels, plane):
                array = writable(
                    out[len(self.arrays)], OUT_NAMES[plane],
                    shape + (<object>CHANNELS[plane],) if CHANNELS[plane] > 1 else shape,
                    cnp.PyArray_DescrFromType(TYPES[plane]), self.arrays,
                )
                self.arrays.append(array)
                self.destinations[plane] = describe(array, rows >= 0, cameras >= 0)
                packed &= cnp.PyArray_IS_C_CONTIGUOUS(array) and cnp.PyArray_ISALIGNED(array)
        if packed:
            point_at(&self.frames, channels, self.arrays)
            return 0
        self.buffered_rows = rows_to_buffer(&self.frames, rows, cameras, threads)
        self.buffers = allocate(&self.frames, self.buffered_rows, cameras, channels)
        self.frames.destinations = self.destinations
        return 0


cdef Outputs make_outputs(
    width, height, int rows, int cameras, Channels channels, background, out, int threads
):
    """Checks a call's arguments, and writes nothing. `threads` may draw at once."""
    cdef Outputs outputs = Outputs.__new__(Outputs)
    cdef int count = channels.rgb + channels.depth + channels.segmentation + channels.normals
    check_size(width, height, &outputs.frames)
    if not count:
        raise ValueError(
            "With rgb=False there is nothing to draw. Add depth, segmentation or normals."
        )
    if out is None:
        outputs.arrays = allocate(&outputs.frames, rows, cameras, channels)
        outputs.result = outputs.arrays[0] if count == 1 else tuple(outputs.arrays)
    else:
        several = isinstance(out, tuple) or (count > 1 and isinstance(out, list))
        given = tuple(out) if several else (out,)
        if len(given) != count:
            raise ValueError(
                f"out must hold {count} array(s), as a tuple in the order of the results "
                f"({', '.join(NAMES)}), not {len(given)}."
            )
        outputs.draw_into(given, rows, cameras, channels, threads)
        outputs.result = given[0] if count == 1 else given
    if background is None:
        return outputs
    if not channels.rgb:
        raise ValueError("A background shows only in the colour. Leave it out with rgb=False.")
    pictures = read_backgrounds(background, &outputs.frames, rows, cameras, &outputs.backgrounds)
    if out is not None and any([np.may_share_memory(pictures, array) for array in outputs.arrays]):
        pictures = read_backgrounds(
            pictures.copy(), &outputs.frames, rows, cameras, &outputs.backgrounds
        )
    outputs.background, outputs.frames.backgrounds = pictures, &outputs.backgrounds
    return outputs


cdef Frames frame_at(const Frames* frames, Py_ssize_t index) noexcept nogil:
    cdef Frames frame = frames[0]
    cdef Py_ssize_t pixels = index * frame.width * frame.height
    if frame.rgb:
        frame.rgb += 3 * pixels
    if frame.depth:
        frame.depth += pixels
    if frame.segmentation:
        frame.segmentation += 2 * pixels
    if frame.normals:
        frame.normals += 3 * pixels
    return frame


cdef void copy_to_destinations(const Frames* frames, int row, int cameras) noexcept nogil:
    """Copies out the pictures of a row, which `frames` begins with."""
    cdef const Pictures* target
    cdef Frames frame
    cdef int camera, plane
    for camera in range(cameras):
        frame = frame_at(frames, camera)
        for plane in range(PLANES):
            target = frames.destinations + plane
            if target.first:
                unpack(
                    &target.picture, plane_of(&frame, plane),
                    target.first + row * target.row_step + camera * target.camera_step,
                )
