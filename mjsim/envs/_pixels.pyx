"""Pixel observations: draws the cameras, and stacks their pictures along the channels."""

from libc.string cimport memcpy, memmove

from mjsim.batch cimport MjSimBatch
from mjsim.gl._frames cimport check_size, frame_at, make_frames

import numpy as np

cnp.import_array()

cdef Py_ssize_t SERIAL_PIXELS = 1 << 21  # in one call to an OpenGL back end

ctypedef unsigned char byte
ctypedef fused sample:
    byte
    float


cdef struct CaptureArguments:
    void* observer
    const char* began


cdef void observe_pixels_task(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef CaptureArguments* capture = <CaptureArguments*>worker.argument
    (<PixelObserver>capture.observer).slots.load(worker)
    (<PixelObserver>capture.observer).observe(worker, capture.began[worker.sim])


cdef void observe_pixels_visit(Worker* worker) noexcept nogil:
    cdef CaptureArguments* capture = <CaptureArguments*>worker.argument
    (<PixelObserver>capture.observer).slots.insist(worker, observe_pixels_task)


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
        self.camera_ids = self.context._camera_ids(cameras)
        self.cameras = Cameras(<int*>cnp.PyArray_DATA(self.camera_ids), len(cameras))

        width, height = options.pixels
        check_size(width, height, &self.raw)
        self.group = self.slots.threads
        if not self.context.is_native:
            fitting = SERIAL_PIXELS // (width * height * len(cameras))
            self.group = min(self.slots.count, fitting or 1)
        self.scratch = make_frames(
            width, height, self.group * len(cameras), options.depth, False, None, &self.raw
        )
        self.stacks = {}
        self.colour = self.add_stack("pixels", 1 if options.grayscale else 3, np.uint8)
        if options.depth:
            self.depth = self.add_stack("depth", 1, np.float32)

    cdef FrameStack add_stack(self, str key, int channels, dtype) except *:
        shape = [self.raw.height, self.raw.width]
        shape.insert(0 if self.channels_first else 2, self.stack * self.cameras.count * channels)
        array = self.stacks[key] = np.zeros([self.slots.count, *shape], dtype)
        return FrameStack(<char*>cnp.PyArray_DATA(array), NULL, array[0].nbytes, channels)

    cdef dict new_outputs(self, cnp.ndarray ids, bint batched):
        """Returns the new arrays that `observe`, `copy_out` and `capture` write to next."""
        cdef dict arrays = {}
        for key, stacked in self.stacks.items():
            shape = stacked.shape[1:]
            arrays[key] = np.empty((len(ids), *shape) if batched else shape, stacked.dtype)
        self.colour.out = <char*>cnp.PyArray_DATA(arrays["pixels"])
        if self.depth.stacked:
            self.depth.out = <char*>cnp.PyArray_DATA(arrays["depth"])
        self.context.prepare()
        return arrays

    cdef void observe(self, Worker* worker, bint began) noexcept nogil:
        """Observes the state in the worker's data with the CPU renderer, inside an error trap."""
        cdef Frames raw = frame_at(&self.raw, worker.index * self.cameras.count)
        if not self.slots.flags[worker.sim]:  # a failed simulation repeats its last pictures
            self.context.draw(worker, self.cameras, &raw)
            self.push_frames(worker.sim, &raw, began)
        self.copy_out(worker.sim, worker.row)

    cdef void push_frames(self, int sim, const Frames* raw, bint began) noexcept nogil:
        cdef Py_ssize_t area = raw.width * raw.height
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

    cdef void copy_out(self, int sim, int row) noexcept nogil:
        cdef Py_ssize_t size = self.colour.size
        memcpy(self.colour.out + row * size, self.colour.stacked + sim * size, size)
        size = self.depth.size
        if size:
            memcpy(self.depth.out + row * size, self.depth.stacked + sim * size, size)

    cdef int capture(self, cnp.ndarray ids, const char* began) except -1:
        """Observes `ids` in a pass of its own, on any back end. `began` is indexed by id."""
        cdef CaptureArguments capture = CaptureArguments(<void*>self, began)
        cdef Frames raw
        cdef int row, sim
        if self.context.is_native:
            return self.slots.each(ids, observe_pixels_visit, &capture)
        healthy = ids[~self.slots.failed[ids]]
        for first in range(0, len(healthy), self.group):
            part = healthy[first : first + self.group]
            self.context.paint_serially(part, self.cameras, &self.raw)
            for row, sim in enumerate(part):
                raw = frame_at(&self.raw, row * self.cameras.count)
                self.push_frames(sim, &raw, began[sim])
        for row, sim in enumerate(ids):
            self.copy_out(sim, row)
        return 0
