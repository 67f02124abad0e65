# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""Pixel observations: draws the cameras, and stacks their pictures along the channels."""

from libc.string cimport memcpy, memmove

from mjsim._core.checks cimport read_cameras
from mjsim.batch cimport MjSimBatch
from mjsim.gl._frames cimport Channels, check_size, make_frames

import numpy as np

cnp.import_array()

cdef Py_ssize_t BUFFER_PIXELS = 1 << 21  # for back ends that draw many rows at once

ctypedef unsigned char byte
ctypedef fused sample:
    byte
    float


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
        self.slots, self.context = batch.open(), batch.get_context()
        self.stack, self.channels_first = options.frame_stack, options.channels_first
        cameras = options.cameras or [0 if self.slots.m.ncam else -1]
        self.camera_ids = read_cameras(self.slots.model, cameras)
        self.cameras = Cameras(<int*>cnp.PyArray_DATA(self.camera_ids), len(cameras))

        width, height = options.pixels
        check_size(width, height, &self.raw)
        fitting = BUFFER_PIXELS // (self.raw.width * self.raw.height * self.cameras.count)
        self.buffered_rows = min(self.slots.count, max(self.slots.threads, fitting))
        axes = (self.buffered_rows, self.cameras.count)
        cdef Channels channels = Channels(True, options.depth, False)
        self.scratch = make_frames(width, height, axes, channels, None, &self.raw)
        self.empty = np.zeros(self.slots.count, np.int8)
        self.rows, self.drawn = np.zeros((2, self.slots.count), np.intc)
        self.stacks = {}
        self.colour = self.add_stack("pixels", 1 if options.grayscale else 3, np.uint8)
        if options.depth:
            self.depth = self.add_stack("depth", 1, np.float32)

    cdef FrameStack add_stack(self, str key, int channels, dtype) except *:
        shape = [self.raw.height, self.raw.width]
        shape.insert(0 if self.channels_first else 2, self.stack * self.cameras.count * channels)
        array = self.stacks[key] = np.zeros([self.slots.count, *shape], dtype)
        return FrameStack(<char*>cnp.PyArray_DATA(array), NULL, array[0].nbytes, channels)

    cdef void note_starts(self, Ids ids, const char* pending) noexcept:
        """Is told before a step which episodes begin, so that an interrupt cannot lose that."""
        cdef int row
        for row in range(ids.count):
            self.empty[ids.values[row]] |= pending[ids.values[row]]

    cdef dict capture(self, Ids ids, bint batched):
        """Draws the current states of `ids`, and returns their stacks as new arrays."""
        cdef dict arrays = {}
        cdef Ids drawn = Ids(&self.drawn[0], 0)
        cdef int row, sim
        for key, stacked in self.stacks.items():
            shape = stacked.shape[1:]
            arrays[key] = np.empty((ids.count, *shape) if batched else shape, stacked.dtype)
        self.colour.out = <char*>cnp.PyArray_DATA(arrays["pixels"])
        if self.depth.stacked:
            self.depth.out = <char*>cnp.PyArray_DATA(arrays["depth"])
        for row in range(ids.count):
            sim = ids.values[row]
            self.rows[sim] = row
            if self.slots.flags[sim]:  # a failed simulation repeats its last pictures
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
        self.empty[sim] = False
        if self.colour.channels == 1:
            to_grey(raw.rgb, area * self.cameras.count)
        push(
            <byte*>(self.colour.stacked + sim * self.colour.size), <const byte*>raw.rgb,
            &self.colour, area, self.cameras.count, self.stack, self.channels_first, began,
        )
        if raw.depth:
            push(
                <float*>(self.depth.stacked + sim * self.depth.size), <const float*>raw.depth,
                &self.depth, area, self.cameras.count, self.stack, self.channels_first, began,
            )

    cdef void copy_out(self, int sim) noexcept nogil:
        cdef Py_ssize_t row = self.rows[sim], size = self.colour.size
        memcpy(self.colour.out + row * size, self.colour.stacked + sim * size, size)
        size = self.depth.size
        if size:
            memcpy(self.depth.out + row * size, self.depth.stacked + sim * size, size)
