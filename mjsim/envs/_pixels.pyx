# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""Pixel observations: draws the cameras, and stacks their pictures along the channels."""

from libc.string cimport memcpy, memmove

from mjsim._core.arrays cimport block_of, readable, unpack
from mjsim._core.checks cimport read_cameras
from mjsim.batch cimport MjSimBatch
from mjsim.gl._frames cimport (
    Channels, allocate, check_size, plane_of, read_backgrounds, rows_to_buffer,
)

import numpy as np


cnp.import_array()

cdef tuple KEYS = ("pixels", "depth", "segmentation", "normals")  # by plane

ctypedef unsigned char byte
ctypedef fused sample:
    byte
    cnp.uint32_t  # the bits of a float or an id


cdef void receive(void* observer, int sim, const Frames* raw) noexcept nogil:
    (<PixelObserver>observer).push_frames(sim, raw)
    (<PixelObserver>observer).copy_out(sim)


cdef void to_grey(byte* rgb, Py_ssize_t pixels) noexcept nogil:
    """Packs the ITU-R 601 luma at the front of `rgb`, rounded as Pillow does."""
    cdef Py_ssize_t i
    for i in range(pixels):
        rgb[i] = (19595 * rgb[3 * i] + 38470 * rgb[3 * i + 1] + 7471 * rgb[3 * i + 2] + 32768) >> 16


cdef void push(
    sample* stacked, const sample* pictures, const FrameStack* frames, Py_ssize_t area, int cameras,
    int stack, bint channels_first, bint began,
) noexcept nogil:
    """Drops the oldest frame and adds a new one. A first frame fills the whole stack."""
    cdef Py_ssize_t channels = frames.channels, frame = cameras * channels, i, channel, place
    cdef Py_ssize_t channel_step = area if channels_first else 1
    cdef Py_ssize_t pixel_step = 1 if channels_first else stack * frame
    cdef const sample* source
    cdef sample* target
    if not began and stack > 1:
        # With channels last, each pixel's newest frame gets its neighbour's oldest, until below.
        source = stacked + frame * channel_step
        memmove(stacked, source, frames.size - (source - stacked) * sizeof(sample))
    for place in range(0 if began else (stack - 1) * cameras, stack * cameras):
        source = pictures + place % cameras * area * channels
        target = stacked + place * channels * channel_step
        if pixel_step == channels:
            memcpy(target, source, area * channels * sizeof(sample))
            continue
        for channel in range(channels):
            for i in range(area):
                target[channel * channel_step + i * pixel_step] = source[i * channels + channel]


cdef class PixelObserver:
    """Keeps each environment's latest pictures in `stacks`, by observation key."""

    def __cinit__(self, MjSimBatch batch not None, options):
        self.batch_state, self.context = batch.open(), batch.get_context()
        self.stack, self.channels_first = options.frame_stack, options.channels_first
        cameras = options.cameras or [0 if self.batch_state.m.ncam else -1]
        self.camera_ids = read_cameras(self.batch_state.model, cameras)
        self.cameras = Cameras(<int*>cnp.PyArray_DATA(self.camera_ids), len(cameras))

        width, height = options.pixels
        check_size(width, height, &self.raw)
        self.buffered_rows = rows_to_buffer(
            &self.raw, self.batch_state.count, self.cameras.count, self.batch_state.threads
        )
        cdef Channels channels = Channels(
            options.rgb, options.depth, options.segmentation, options.normals
        )
        self.scratch = allocate(&self.raw, self.buffered_rows, self.cameras.count, channels)
        self.raw.backgrounds_by_sim = True
        options.background = self.set_background(options.background)
        self.empty = np.zeros(self.batch_state.count, np.int8)
        self.rows, self.drawn = np.zeros((2, self.batch_state.count), np.intc)
        self.stacks = {}
        if options.rgb:
            self.add_stack(0, 1 if options.grayscale else 3, np.uint8)
        if options.depth:
            self.add_stack(1, 1, np.float32)
        if options.segmentation:
            self.add_stack(2, 2, np.int32)
        if options.normals:
            self.add_stack(3, 3, np.float32)

    cdef int add_stack(self, int plane, int channels, dtype) except -1:
        shape = [self.raw.height, self.raw.width]
        shape.insert(0 if self.channels_first else 2, self.stack * self.cameras.count * channels)
        array = self.stacks[KEYS[plane]] = np.zeros([self.batch_state.count, *shape], dtype)
        self.planes[plane].stacked = <char*>cnp.PyArray_DATA(array)
        self.planes[plane].size, self.planes[plane].channels = array[0].nbytes, channels
        return 0

    cdef cnp.ndarray set_background(self, value):
        """Returns the copy of `value` that frames show from now on. None brings back the sky."""
        self.context.check_features(self.raw.normals != NULL, value is not None)
        if value is None:
            self.background = None
            self.raw.backgrounds = NULL
            return None
        if not self.raw.rgb:
            raise ValueError("A background shows only in the colour. Leave it out with rgb=False.")
        self.background = read_backgrounds(
            readable(value, "background").copy(), &self.raw, self.batch_state.count,
            self.cameras.count, &self.backgrounds,
        )
        self.raw.backgrounds = &self.backgrounds
        return self.background

    cdef int before_step(self, Ids ids, const char* pending) except -1:
        """Raises if nothing can draw. Notes which episodes begin, which an interrupt could lose."""
        cdef int row
        self.context.open_backend()
        for row in range(ids.count):
            self.empty[ids.values[row]] |= pending[ids.values[row]]
        return 0

    cdef dict capture(self, Ids ids, bint batched, dict targets):
        """Draws the current states of `ids`, and returns their stacks, new or in `targets`."""
        cdef dict arrays = {}
        cdef Ids drawn = Ids(&self.drawn[0], 0)
        cdef FrameStack* frames
        cdef cnp.ndarray array
        cdef int row, sim, plane
        for plane in range(PLANES):
            frames = self.planes + plane
            if not frames.stacked:
                continue
            key = KEYS[plane]
            array = None if targets is None else targets.get(key)
            if array is None:
                stacked = self.stacks[key]
                shape = stacked.shape[1:]
                array = np.empty((ids.count, *shape) if batched else shape, stacked.dtype)
            arrays[key] = array
            frames.out, frames.row = cnp.PyArray_BYTES(array), block_of(array, batched)
            frames.row_step = cnp.PyArray_STRIDE(array, 0) if batched else 0
        for row in range(ids.count):
            sim = ids.values[row]
            self.rows[sim] = row
            if self.batch_state.flags[sim]:  # a failed simulation repeats its last pictures
                self.copy_out(sim)
            else:
                self.drawn[drawn.count] = sim
                drawn.count += 1
        self.context.draw_rows(
            drawn, self.cameras, &self.raw, self.buffered_rows, receive, <void*>self
        )
        return arrays

    cdef void push_frames(self, int sim, const Frames* raw) noexcept nogil:
        cdef bint began = self.empty[sim]
        cdef Py_ssize_t area = raw.width * raw.height
        cdef const FrameStack* frames
        cdef int plane
        self.empty[sim] = False
        if raw.rgb:
            frames = self.planes
            if frames.channels == 1:
                to_grey(raw.rgb, area * self.cameras.count)
            push(
                <byte*>(frames.stacked + sim * frames.size), <const byte*>raw.rgb, frames, area,
                self.cameras.count, self.stack, self.channels_first, began,
            )
        for plane in range(1, PLANES):
            frames = self.planes + plane
            if frames.stacked:
                push(
                    <cnp.uint32_t*>(frames.stacked + sim * frames.size),
                    <const cnp.uint32_t*>plane_of(raw, plane), frames, area, self.cameras.count,
                    self.stack, self.channels_first, began,
                )

    cdef void copy_out(self, int sim) noexcept nogil:
        cdef const FrameStack* frames
        cdef int plane
        for plane in range(PLANES):
            frames = self.planes + plane
            if frames.stacked:
                unpack(
                    &frames.row, frames.stacked + sim * frames.size,
                    frames.out + self.rows[sim] * frames.row_step,
                )
