"""Framebuffers that are made once, grow on demand, and are reused.

`mjr_render` clears the stencil of the whole framebuffer, so a small view must not be drawn into
one that a large view has grown. Each factor of four in area therefore has its own.
"""

from mjsim._core.capi cimport mju_error
from mjsim.gl._opengl cimport api


cdef int size_class(long area) noexcept nogil:
    cdef int index = 0
    while area >= 4 and index < SIZE_CLASSES - 1:
        area //= 4
        index += 1
    return index


cdef class Framebuffers:
    cdef void start(self, const Gl* gl) noexcept nogil:
        self.gl = gl
        gl.GetIntegerv(api.GL_MAX_SAMPLES, &self.max_samples)
        gl.GetIntegerv(api.GL_MAX_RENDERBUFFER_SIZE, &self.max_size)
        api.check_own_calls(gl, "state its limits")

    cdef unsigned int fit(self, Role role, int width, int height, int samples) noexcept nogil:
        """Returns a framebuffer of at least this size. It fails through `mju_error`."""
        cdef long area = <long>width * height
        cdef Framebuffer* buffer = &self.kept[<int>role][size_class(area)]
        cdef int wide = max(width, buffer.width), tall = max(height, buffer.height)
        samples = max(0, min(samples, self.max_samples))
        if wide == buffer.width and tall == buffer.height and samples == buffer.samples:
            return buffer.name
        if <long>wide * tall > 16 * area:  # a thin picture after a flat one
            wide, tall = width, height
        if not self.allocate(buffer, wide, tall, samples, role):
            self.allocate(buffer, 1, 1, 0, role)
            mju_error(
                "The device has no memory for a %dx%d picture with %d samples. Choose a smaller "
                "size, or lower model.vis.quality.offsamples.", width, height, samples,
            )
        return buffer.name

    cdef bint allocate(
        self, Framebuffer* buffer, int width, int height, int samples, Role role
    ) noexcept nogil:
        cdef const Gl* gl = self.gl
        if not buffer.name:
            gl.GenFramebuffers(1, &buffer.name)
            gl.GenRenderbuffers(1, &buffer.colour)
            gl.GenRenderbuffers(1, &buffer.depth)
        buffer.width, buffer.height, buffer.samples = width, height, samples
        self.allocations += 1
        gl.BindFramebuffer(api.GL_FRAMEBUFFER, buffer.name)
        attach(gl, buffer, buffer.colour, api.GL_RGBA8, api.GL_COLOR_ATTACHMENT0)
        if role == SMOOTH_MIRROR or role == SHARP_MIRROR:
            attach(
                gl, buffer, buffer.depth, api.GL_DEPTH32F_STENCIL8, api.GL_DEPTH_STENCIL_ATTACHMENT
            )
        elif role != COLOUR_STRIP:
            attach(gl, buffer, buffer.depth, api.GL_DEPTH_COMPONENT32F, api.GL_DEPTH_ATTACHMENT)
        cdef unsigned int status = gl.CheckFramebufferStatus(api.GL_FRAMEBUFFER)
        cdef unsigned int error = api.take_errors(gl)
        if error and error != api.GL_OUT_OF_MEMORY:
            buffer.width = buffer.height = 0
            api.fail(error, "make a framebuffer")
        return not error and status == api.GL_FRAMEBUFFER_COMPLETE

    cdef void copy(
        self, unsigned int source, unsigned int target, int width, int height, int row, int mask
    ) noexcept nogil:
        """Copies a view, resolving its samples, to start at `row` of the target."""
        self.gl.BindFramebuffer(api.GL_READ_FRAMEBUFFER, source)
        self.gl.BindFramebuffer(api.GL_DRAW_FRAMEBUFFER, target)
        self.gl.BlitFramebuffer(
            0, 0, width, height, 0, row, width, row + height, mask, api.GL_NEAREST
        )
        api.check_own_calls(self.gl, "copy a picture")


cdef void attach(
    const Gl* gl, const Framebuffer* buffer, unsigned int storage, int format, int attachment
) noexcept nogil:
    gl.BindRenderbuffer(api.GL_RENDERBUFFER, storage)
    gl.RenderbufferStorageMultisample(
        api.GL_RENDERBUFFER, buffer.samples, format, buffer.width, buffer.height
    )
    gl.FramebufferRenderbuffer(api.GL_FRAMEBUFFER, attachment, api.GL_RENDERBUFFER, storage)
