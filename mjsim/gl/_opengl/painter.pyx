"""Draws shots with `mjr_render`. Its context is current, and it runs inside the error trap.

Every view is drawn at the origin of a framebuffer and then copied into a strip, since drawing
at an offset would round differently and make a picture depend on its place in the batch.
"""

from mjsim._core cimport capi
from mjsim._core.engine cimport Report, trap
from mjsim.gl._backend cimport repeats_state
from mjsim.gl._frames cimport frame_at
from mjsim.gl._opengl cimport api, readback
from mjsim.gl._opengl.framebuffers cimport COLOUR_STRIP, ID_STRIP, SHARP, SMOOTH

cdef enum:
    STRIP_PIXELS = 1 << 20


cdef void probe_task(void* con) noexcept nogil:
    capi.mjr_makeContext(NULL, <capi.mjrContext*>con, capi.mjFONTSCALE_100)
    capi.mjr_freeContext(<capi.mjrContext*>con)


cdef void keep_to_font(char* text) noexcept nogil:
    """MuJoCo would run whichever display list lies past its ASCII font."""
    while text[0]:
        if <unsigned char>text[0] > 126:
            text[0] = c"?"
        text += 1


cdef class Painter:
    def __cinit__(self):
        self.assets, self.buffers = Assets(), Framebuffers()

    cdef bint reaches_mujoco(self) except -1:
        """Whether MuJoCo's OpenGL calls arrive in the current context."""
        cdef Report report
        capi.mjr_defaultContext(&self.assets.spare)
        with nogil:
            trap(probe_task, &self.assets.spare, &report)
        return not report.failed

    cdef void start(self, const mjModel* m, int font_scale) noexcept nogil:
        self.assets.gl = &self.gl
        self.buffers.start(&self.gl)
        self.assets.load(m, font_scale)

    cdef int strip_views(self, int width, int height) noexcept nogil:
        cdef int views = min(STRIP_PIXELS // (width * height), self.buffers.max_size // height)
        return max(1, min(views, <int>readback.MAX_VIEWS))

    cdef void paint(
        self, Scene scene, const Shot* shots, int count, const Frames* out, bint overlap
    ) noexcept nogil:
        """With `overlap`, each strip is on its way back while the next is drawn."""
        cdef int width = out.width, height = out.height
        cdef int views = min(count, self.strip_views(width, height)), first = 0, view
        cdef Strip* strip = self.strips
        cdef Strip* pending = NULL
        cdef unsigned int colour = self.buffers.fit(COLOUR_STRIP, width, views * height, 0), ids = 0
        if out.depth or out.segmentation:
            ids = self.buffers.fit(ID_STRIP, width, views * height, 0)
        while first < count:
            strip.out, strip.count = frame_at(out, first), min(views, count - first)
            strip.colour, strip.ids = colour, ids
            for view in range(strip.count):
                self.stage(scene, shots + first + view, repeats_state(shots, first + view))
                self.paint_colour(scene, width, height, colour, view * height)
                if ids:
                    self.paint_ids(scene, strip, view)
            first += strip.count
            self.readbacks += 1
            if not overlap:
                readback.read_directly(&self.gl, strip)
                continue
            readback.begin_read(&self.gl, strip)
            if pending:
                readback.end_read(&self.gl, pending)
            pending, strip = strip, self.strips + (strip == self.strips)
        if pending:
            readback.end_read(&self.gl, pending)
        self.finish()

    cdef void stage(self, Scene scene, const Shot* shot, bint same_state) noexcept nogil:
        """Reads the model, data and annotations, which drawing then leaves alone."""
        cdef int i
        scene.show(shot, same_state)
        self.assets.follow(shot.model, scene.scn.flags[<int>capi.mjRND_SHADOW])
        self.samples = shot.model.vis.quality.offsamples
        self.noverlay = min(scene.noverlay, <int>MAX_OVERLAYS)
        for i in range(self.noverlay):
            self.overlays[i] = scene.overlays[i]
            keep_to_font(self.overlays[i].left)
            keep_to_font(self.overlays[i].right)
        for i in range(scene.scn.ngeom):
            keep_to_font(scene.scn.geoms[i].label)

    cdef void paint_window(self, Scene scene, int width, int height) noexcept nogil:
        # Samples can be resolved only into their own format, which the window may not have.
        cdef unsigned int resolved = self.buffers.fit(COLOUR_STRIP, width, height, 0)
        self.paint_colour(scene, width, height, resolved, 0)
        self.gl.BindFramebuffer(api.GL_FRAMEBUFFER, 0)
        self.gl.DrawBuffer(api.GL_BACK)
        self.buffers.copy(resolved, 0, width, height, 0, api.GL_COLOR_BUFFER_BIT)
        self.finish()

    cdef void paint_colour(
        self, Scene scene, int width, int height, unsigned int target, int row
    ) noexcept nogil:
        cdef int i
        cdef unsigned int view = self.buffers.fit(
            SMOOTH if self.samples > 0 else SHARP, width, height, self.samples
        )
        self.draw(scene, view, width, height)
        for i in range(self.noverlay):
            capi.mjr_overlay(
                capi.mjFONT_NORMAL, self.overlays[i].gridpos, capi.mjrRect(0, 0, width, height),
                self.overlays[i].left, self.overlays[i].right, &self.assets.con,
            )
        self.buffers.copy(view, target, width, height, row, api.GL_COLOR_BUFFER_BIT)

    cdef void paint_ids(self, Scene scene, Strip* strip, int view) noexcept nogil:
        """One flat pass with one sample a pixel gives both depth and segmentation."""
        cdef int width = strip.out.width, height = strip.out.height, mask = 0
        cdef unsigned int sharp = self.buffers.fit(SHARP, width, height, 0)
        cdef capi.mjvGLCamera* eye = scene.scn.camera
        strip.lenses[view] = readback.Lens(eye.frustum_near, eye.frustum_far, eye.orthographic)
        scene.scn.flags[<int>capi.mjRND_SEGMENT] = scene.scn.flags[<int>capi.mjRND_IDCOLOR] = True
        scene.scn.flags[<int>capi.mjRND_DEPTH] = False
        if strip.out.segmentation:
            readback.encode_ids(&scene.scn)
            mask |= api.GL_COLOR_BUFFER_BIT
        if strip.out.depth:  # with the stencil, the copy is a plain one
            mask |= <int>api.GL_DEPTH_BUFFER_BIT | <int>api.GL_STENCIL_BUFFER_BIT
        self.draw(scene, sharp, width, height)
        self.buffers.copy(sharp, strip.ids, width, height, view * height, mask)

    cdef void draw(self, Scene scene, unsigned int target, int width, int height) noexcept nogil:
        self.assets.con.offFBO = target  # where `mjr_render` returns after a shadow map
        capi.mjr_restoreBuffer(&self.assets.con)
        capi.mjr_render(capi.mjrRect(0, 0, width, height), &scene.scn, &self.assets.con)
        self.passes += 1

    cdef void finish(self) noexcept nogil:
        self.assets.sweep()
        # MuJoCo passes on values that OpenGL rejects, such as a shininess above 1, and draws well.
        cdef unsigned int error = self.gl.GetError()
        if error > api.GL_INVALID_OPERATION:
            capi.mju_error(
                "OpenGL failed with error 0x%x: the device is out of memory, or was reset. Choose "
                "a smaller size, or make a new context.", error,
            )
