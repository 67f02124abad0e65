"""Draws pictures with `mjr_render`. Its context is current, and it runs inside the error trap.

Every view is drawn at the origin of a framebuffer and then copied into a strip, since drawing
at an offset would round differently and make a picture depend on its place in the batch.
"""

from mjsim._core cimport capi
from mjsim._core.engine cimport Report, trap
from mjsim.gl._model.faults cimport check_scene
from mjsim.gl._frames cimport frame_at
from mjsim.gl._opengl cimport api, framebuffers, readback

cdef enum:
    STRIP_PIXELS = 1 << 20


cdef struct Probe:
    const api.Gl* gl
    capi.mjrContext* con
    bint seen


cdef void run_probe(void* argument) noexcept nogil:
    """Has MuJoCo make its font, and looks for that through mjsim's own functions."""
    cdef Probe* probe = <Probe*>argument
    capi.mjr_makeContext(NULL, probe.con, capi.mjFONTSCALE_100)
    probe.seen = probe.gl.IsList(probe.con.baseFontNormal + <unsigned int>c"A")
    capi.mjr_freeContext(probe.con)


cdef void keep_to_font(char* text) noexcept nogil:
    """MuJoCo would run whichever display list lies past its ASCII font."""
    while text[0]:
        if <unsigned char>text[0] > 126:
            text[0] = c"?"
        text += 1


cdef bint has_mirror(const capi.mjvScene* scn) noexcept nogil:
    cdef int i
    cdef const capi.mjvGeom* geom
    for i in range(scn.ngeom):
        geom = scn.geoms + i
        if geom.reflectance > 0 and geom.type in (capi.mjGEOM_PLANE, capi.mjGEOM_BOX):
            return scn.flags[<int>capi.mjRND_REFLECTION]
    return False


cdef void upload_texture(Assets assets, const Shot* shot, int index) noexcept nogil:
    cdef mjModel m = shot.model[0]
    if shot.texels and shot.texels[index]:  # MuJoCo reads this texture's part of `tex_data` alone
        m.tex_data = <unsigned char*>(<size_t>shot.texels[index] - <size_t>m.tex_adr[index])
    assets.upload(&m, capi.mjOBJ_TEXTURE, index)


cdef class Painter:
    def __cinit__(self):
        self.assets, self.buffers = Assets(), Framebuffers()

    cdef bint reaches_mujoco(self) except -1:
        """Whether MuJoCo's OpenGL calls arrive in the same context as those through `gl`."""
        cdef Report report
        cdef Probe probe = Probe(&self.gl, &self.assets.spare, False)
        capi.mjr_defaultContext(&self.assets.spare)
        with nogil:
            trap(run_probe, &probe, NULL, &report)
        return probe.seen and not report.failed

    cdef void start(self, const mjModel* m, int font_scale) noexcept nogil:
        self.assets.gl = &self.gl
        api.take_errors(&self.gl)
        self.buffers.start(&self.gl)
        self.assets.load(m, font_scale)

    cdef int strip_views(self, int width, int height) noexcept nogil:
        cdef int views = min(STRIP_PIXELS // (width * height), self.buffers.max_size // height)
        return max(1, min(views, <int>readback.MAX_VIEWS))

    cdef void paint(
        self, RenderRequest request, int first_row, int rows, bint overlap
    ) noexcept nogil:
        """With `overlap`, each strip is on its way back while the next is drawn."""
        cdef Frames out = request.target(first_row, 0)
        cdef int cameras = request.cameras.count, count = rows * cameras, first = 0, view, index
        cdef int views = min(count, self.strip_views(out.width, out.height))
        cdef Shot shot
        cdef Strip* strip = self.strips
        cdef Strip* pending = NULL
        while first < count:
            strip.out, strip.count = frame_at(&out, first), min(views, count - first)
            for view in range(strip.count):
                index = first + view
                self.stage(request, first_row + index // cameras, index % cameras, &shot)
                self.paint_view(<Scene>shot.scene, strip, view, views)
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
        self.assets.sweep()

    cdef void stage(self, RenderRequest request, int row, int camera, Shot* shot) noexcept nogil:
        """Reads the model, data and annotations, which drawing then leaves alone."""
        cdef int i
        api.take_errors(&self.gl)  # of a frame that failed, or of the holder of the window
        self.met_lens = False
        request.stage(0, row, camera, shot)
        if (<Scene>shot.scene).lens.in_use:
            # The viewer's keys visit every camera, and an error there would end the user's run.
            if not self.in_window:
                self.met_lens, self.lens_camera = True, (<Scene>shot.scene).camera_id
                capi.mju_error("OpenGL cannot draw a lens.")
            capi.mju_warning("A window cannot draw a camera's lens, and shows a pinhole instead.")
        cdef const mjModel* m = shot.model
        cdef capi.mjvScene* scn = &(<Scene>shot.scene).scn
        check_scene(m, scn)
        if request.own_hfields and not shot.same_state:
            for i in range(m.nhfield):
                self.assets.upload(m, capi.mjOBJ_HFIELD, i)
        for i in range(0 if shot.same_state else <int>m.ntex):
            if request.own_textures or (request.replaced and request.replaced[i]):
                upload_texture(self.assets, shot, i)
        self.assets.follow(m, scn.flags[<int>capi.mjRND_SHADOW])
        self.samples = m.vis.quality.offsamples
        self.noverlay = min(request.scene.view.noverlay, <int>MAX_OVERLAYS)
        for i in range(self.noverlay):
            self.overlays[i] = request.scene.view.overlays[i]
            keep_to_font(self.overlays[i].left)
            keep_to_font(self.overlays[i].right)
        for i in range(scn.ngeom):
            keep_to_font(scn.geoms[i].label)

    cdef void paint_window(self, RenderRequest request) noexcept nogil:
        cdef int width = request.out.width, height = request.out.height
        # Samples can be resolved only into their own format, which the window may not have.
        cdef unsigned int resolved = self.buffers.fit(framebuffers.COLOUR_STRIP, width, height, 0)
        cdef unsigned int drawn = self.paint_colour(request.scene, width, height)
        self.buffers.copy(drawn, resolved, width, height, 0, api.GL_COLOR_BUFFER_BIT)
        self.gl.BindFramebuffer(api.GL_FRAMEBUFFER, 0)
        self.gl.DrawBuffer(api.GL_BACK)
        self.buffers.copy(resolved, 0, width, height, 0, api.GL_COLOR_BUFFER_BIT)
        self.assets.sweep()

    cdef void paint_view(self, Scene scene, Strip* strip, int view, int views) noexcept nogil:
        """Draws a view of a strip of `views`. A lone one is read from where it is, if it can be."""
        cdef int width = strip.out.width, height = strip.out.height, mask = 0
        cdef capi.mjvGLCamera* eye = &scene.scn.camera[0]
        cdef unsigned int drawn = self.paint_colour(scene, width, height) if strip.out.rgb else 0
        strip.colour, strip.ids = drawn, 0
        if strip.out.rgb and (views > 1 or self.samples > 0):
            strip.colour = self.buffers.fit(framebuffers.COLOUR_STRIP, width, views * height, 0)
            self.buffers.copy(
                drawn, strip.colour, width, height, view * height, api.GL_COLOR_BUFFER_BIT
            )
        if strip.out.depth:
            mask |= api.GL_DEPTH_BUFFER_BIT
        if strip.out.segmentation:
            mask |= api.GL_COLOR_BUFFER_BIT
        if not mask:
            return
        strip.depth_ranges[view] = readback.DepthRange(
            eye.frustum_near, eye.frustum_far, eye.orthographic
        )
        strip.ids = drawn = self.paint_ids(scene, &strip.out)
        if views > 1:
            strip.ids = self.buffers.fit(framebuffers.ID_STRIP, width, views * height, 0)
            self.buffers.copy(drawn, strip.ids, width, height, view * height, mask)

    cdef unsigned int paint_colour(self, Scene scene, int width, int height) noexcept nogil:
        """Returns the framebuffer that holds the picture."""
        cdef int i
        cdef framebuffers.Role role
        if has_mirror(&scene.scn):
            role = framebuffers.SMOOTH_MIRROR if self.samples > 0 else framebuffers.SHARP_MIRROR
        else:
            role = framebuffers.SMOOTH if self.samples > 0 else framebuffers.SHARP
        cdef unsigned int target = self.buffers.fit(role, width, height, self.samples)
        self.draw(scene, target, width, height)
        for i in range(self.noverlay):
            capi.mjr_overlay(
                capi.mjFONT_NORMAL, self.overlays[i].gridpos, capi.mjrRect(0, 0, width, height),
                self.overlays[i].left, self.overlays[i].right, &self.assets.con,
            )
            api.check_mujocos_calls(&self.gl, "draw text")
        return target

    cdef unsigned int paint_ids(self, Scene scene, const Frames* out) noexcept nogil:
        """One flat pass with one sample a pixel gives both depth and segmentation."""
        cdef unsigned int target = self.buffers.fit(framebuffers.IDS, out.width, out.height, 0)
        scene.scn.flags[<int>capi.mjRND_SEGMENT] = scene.scn.flags[<int>capi.mjRND_IDCOLOR] = True
        scene.scn.flags[<int>capi.mjRND_DEPTH] = False
        if out.segmentation:
            readback.encode_ids(&scene.scn)
        self.draw(scene, target, out.width, out.height)
        return target

    cdef void draw(self, Scene scene, unsigned int target, int width, int height) noexcept nogil:
        self.assets.con.offFBO = target  # where `mjr_render` returns after a shadow map
        capi.mjr_restoreBuffer(&self.assets.con)
        api.check_own_calls(&self.gl, "use a framebuffer")
        capi.mjr_render(capi.mjrRect(0, 0, width, height), &scene.scn, &self.assets.con)
        api.check_mujocos_calls(&self.gl, "draw")
        self.passes += 1
