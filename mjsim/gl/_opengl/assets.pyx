"""Keeps an `mjrContext` true to a model that is edited in place.

`mjr_makeContext` bakes in much that users edit, and also uploads every mesh and texture. So a
stale part is built again in a spare context, from a model stripped to that part, and moved over.
Every method calls MuJoCo, and runs inside the error trap.
"""

from libc.stdlib cimport free, malloc
from libc.string cimport memcmp, memcpy

from mjsim._core cimport capi
from mjsim.gl._model.faults cimport check_asset, check_assets
from mjsim.gl._opengl cimport api

cdef enum:
    COMMON_KEYS = 9
    PLANE_KEYS = 5
    MAX_DETAIL = 512  # slices, stacks or quads of one shape, as in the CPU renderer


cdef double* allocate(size_t count) noexcept nogil:
    cdef double* values = <double*>malloc((count + 1) * sizeof(double))
    if not values:
        capi.mju_error("There is no memory left for rendering.")
    return values


cdef mjModel capped(const mjModel* m) noexcept nogil:
    """Returns a shallow copy whose shapes take a bounded time to build."""
    cdef mjModel part = m[0]
    cdef int slices = m.vis.quality.numslices, stacks = m.vis.quality.numstacks
    cdef int quads = m.vis.quality.numquads, most = MAX_DETAIL
    part.vis.quality.numslices = max(3, min(slices, most))
    part.vis.quality.numstacks = max(2, min(stacks, most))
    part.vis.quality.numquads = max(1, min(quads, most))
    return part


cdef void check_texture_size(const Gl* gl, const mjModel* m, int index) noexcept nogil:
    """The driver would leave a larger one black."""
    cdef bint flat = m.tex_type[index] == capi.mjTEXTURE_2D
    cdef int limit = 0, side = max(m.tex_width[index], m.tex_height[index] if flat else 0)
    gl.GetIntegerv(api.GL_MAX_TEXTURE_SIZE if flat else api.GL_MAX_CUBE_MAP_TEXTURE_SIZE, &limit)
    if side > limit:
        capi.mju_error(
            "Texture %d has a side of %d (model.tex_width, tex_height), and this device takes up "
            "to %d. Use a smaller one.", index, side, limit,
        )


cdef mjModel stripped(const mjModel* m, bint assets, bint shapes) noexcept nogil:
    """Returns a shallow copy that has no shadow map, a token framebuffer, and the parts named."""
    cdef mjModel part = capped(m)
    part.vis.global_.offwidth = part.vis.global_.offheight = 1
    part.vis.quality.offsamples = part.vis.quality.shadowsize = 0
    if not assets:
        part.ntex = part.nmat = part.nmesh = part.nhfield = part.nskin = 0
    if not shapes:
        part.ngeom = 0
        part.vis.quality.numslices = part.vis.quality.numstacks = part.vis.quality.numquads = 4
    return part


cdef int shapes_key(const mjModel* m, double* key) noexcept nogil:
    """Writes all that the planes and primitives are built from, and returns how many values."""
    cdef int count = COMMON_KEYS, geom, material, k
    key[0], key[1] = m.vis.quality.numslices, m.vis.quality.numstacks
    key[2], key[3], key[4] = m.vis.quality.numquads, m.vis.map.haze, m.vis.map.zfar * m.stat.extent
    for k in range(4):
        key[5 + k] = m.vis.rgba.haze[k]
    for geom in range(m.ngeom):
        if m.geom_type[geom] != capi.mjGEOM_PLANE:
            continue
        material = m.geom_matid[geom]
        memcpy(key + count, m.geom_size + 3 * geom, 3 * sizeof(double))
        for k in range(2):  # an infinite plane's grid follows its texture
            key[count + 3 + k] = 0
            if material >= 0 and key[count + k] <= 0:
                key[count + 3 + k] = m.mat_texrepeat[2 * material + k]
        count += PLANE_KEYS
    return count


cdef void size_shadow_map(const Gl* gl, const mjrContext* con, int size) noexcept nogil:
    """Gives it MuJoCo's 24 bits of depth without the unused stencil, which slows each clear."""
    gl.BindFramebuffer(api.GL_FRAMEBUFFER, con.shadowFBO)
    gl.BindTexture(api.GL_TEXTURE_2D, con.shadowTex)
    gl.TexImage2D(
        api.GL_TEXTURE_2D, 0, api.GL_DEPTH_COMPONENT24, size, size, 0, api.GL_DEPTH_COMPONENT,
        api.GL_FLOAT, NULL,
    )
    gl.BindTexture(api.GL_TEXTURE_2D, 0)
    cdef unsigned int status = gl.CheckFramebufferStatus(api.GL_FRAMEBUFFER)
    cdef unsigned int error = api.take_errors(gl)
    if error and error != api.GL_OUT_OF_MEMORY:
        api.fail(error, "make the shadow map")
    if error or status != api.GL_FRAMEBUFFER_COMPLETE:
        capi.mju_error("The device has no memory for the shadow map. Lower vis.quality.shadowsize.")


cdef class Assets:
    def __dealloc__(self):
        for i in range(MAX_SHAPES):
            free(self.shapes[i].key)
        free(self.key)
        free(self.hfield_size)

    cdef void load(self, const mjModel* m, int font_scale) noexcept nogil:
        """Uploads the textures, meshes, height fields, skins and fonts."""
        cdef mjModel part = stripped(m, True, False)
        cdef int i
        check_assets(m)
        for i in range(m.ntex):
            check_texture_size(self.gl, m, i)
        self.font_scale = font_scale
        self.key = allocate(COMMON_KEYS + PLANE_KEYS * m.ngeom)
        self.hfield_size = allocate(4 * m.nhfield)
        memcpy(self.hfield_size, m.hfield_size, 4 * m.nhfield * sizeof(double))
        capi.mjr_makeContext(&part, &self.con, font_scale)
        api.check_mujocos_calls(self.gl, "take the model's assets")
        self.con.currentBuffer = capi.mjFB_OFFSCREEN
        self.uploads += 1

        # `follow_shapes` lends `con` these lists, and keeps their ownership.
        self.gl.DeleteLists(self.con.basePlane, self.con.rangePlane)
        self.gl.DeleteLists(self.con.baseBuiltin, self.con.rangeBuiltin)
        self.con.rangePlane = self.con.rangeBuiltin = 0

    cdef void follow(self, const mjModel* m, bint shadows) noexcept nogil:
        """Makes `con` what `mjr_makeContext` would now give, but for texels and vertices."""
        cdef mjrContext* con = &self.con
        cdef int i
        self.follow_shapes(m)
        if shadows and self.shadow_size != m.vis.quality.shadowsize:
            self.follow_shadow(m)
        for i in range(m.nhfield):
            if memcmp(self.hfield_size + 4 * i, m.hfield_size + 4 * i, 4 * sizeof(double)):
                self.upload(m, capi.mjOBJ_HFIELD, i)

        memcpy(con.mat_texid, m.mat_texid, m.nmat * <int>capi.mjNTEXROLE * sizeof(int))
        memcpy(con.mat_texrepeat, m.mat_texrepeat, 2 * m.nmat * sizeof(float))
        for i in range(m.nmat):
            con.mat_texuniform[i] = m.mat_texuniform[i]
        con.lineWidth = m.vis.global_.linewidth
        con.shadowClip = m.stat.extent * m.vis.map.shadowclip
        con.shadowScale = m.vis.map.shadowscale
        con.fogStart = m.stat.extent * m.vis.map.fogstart
        con.fogEnd = m.stat.extent * m.vis.map.fogend
        memcpy(con.fogRGBA, m.vis.rgba.fog, sizeof(con.fogRGBA))
        self.gl.Fogfv(api.GL_FOG_START, &con.fogStart)
        self.gl.Fogfv(api.GL_FOG_END, &con.fogEnd)
        self.gl.Fogfv(api.GL_FOG_COLOR, con.fogRGBA)
        api.check_own_calls(self.gl, "follow the model")

    cdef void follow_shapes(self, const mjModel* m) noexcept nogil:
        """Several sets are kept, since each simulation of a batch may have its own floor."""
        cdef int count = shapes_key(m, self.key), i
        cdef Shapes* shapes = NULL
        cdef Shapes* slot = self.shapes
        cdef mjModel part
        for i in range(MAX_SHAPES):
            if not self.shapes[i].key:
                slot = self.shapes + i
            elif self.shapes[i].nkey == count and not memcmp(
                self.shapes[i].key, self.key, count * sizeof(double)
            ):
                shapes = self.shapes + i
                break
        if not shapes:
            shapes = slot
            self.drop(shapes)
            part = stripped(m, False, True)
            capi.mjr_makeContext(&part, &self.spare, self.font_scale)
            api.check_mujocos_calls(self.gl, "take the shapes")
            shapes[0] = Shapes(
                allocate(count), count, self.spare.basePlane, self.spare.baseBuiltin,
                self.spare.rangePlane, self.spare.rangeBuiltin, True,
            )
            memcpy(shapes.key, self.key, count * sizeof(double))
            self.spare.rangePlane = self.spare.rangeBuiltin = 0
            capi.mjr_freeContext(&self.spare)
            self.uploads += 1
        shapes.used = True
        self.con.basePlane, self.con.baseBuiltin = shapes.base_plane, shapes.base_builtin

    cdef void follow_shadow(self, const mjModel* m) noexcept nogil:
        cdef mjModel part = stripped(m, False, False)
        cdef int size = m.vis.quality.shadowsize, limit = 0
        self.gl.GetIntegerv(api.GL_MAX_TEXTURE_SIZE, &limit)
        if not 0 <= size <= limit:
            capi.mju_error(
                "vis.quality.shadowsize is %d. This device takes 0 to %d.", size, limit
            )
        part.vis.quality.shadowsize = min(size, 1)
        capi.mjr_makeContext(&part, &self.spare, self.font_scale)
        api.check_mujocos_calls(self.gl, "make the shadow map")
        if size:
            size_shadow_map(self.gl, &self.spare, size)
        self.con.shadowFBO, self.spare.shadowFBO = self.spare.shadowFBO, self.con.shadowFBO
        self.con.shadowTex, self.spare.shadowTex = self.spare.shadowTex, self.con.shadowTex
        self.con.shadowSize = self.shadow_size = size
        capi.mjr_freeContext(&self.spare)
        self.uploads += 1

    cdef void upload(self, const mjModel* m, int objtype, int index) noexcept nogil:
        cdef mjModel part
        check_asset(m, objtype, index)
        api.take_errors(self.gl)
        if objtype == capi.mjOBJ_TEXTURE:
            check_texture_size(self.gl, m, index)
            capi.mjr_uploadTexture(m, &self.con, index)
        elif objtype == capi.mjOBJ_MESH:
            capi.mjr_uploadMesh(m, &self.con, index)
        else:
            part = capped(m)
            capi.mjr_uploadHField(&part, &self.con, index)
            memcpy(self.hfield_size + 4 * index, m.hfield_size + 4 * index, 4 * sizeof(double))
        api.check_own_calls(self.gl, "take an asset")
        self.uploads += 1

    cdef void drop(self, Shapes* shapes) noexcept nogil:
        if shapes.key:
            self.gl.DeleteLists(shapes.base_plane, shapes.range_plane)
            self.gl.DeleteLists(shapes.base_builtin, shapes.range_builtin)
            free(shapes.key)
            shapes.key = NULL

    cdef void sweep(self) noexcept nogil:
        """Frees the shapes that no picture has used since the last sweep."""
        cdef int i
        for i in range(MAX_SHAPES):
            if not self.shapes[i].used:
                self.drop(self.shapes + i)
            self.shapes[i].used = False

    cdef void release(self) noexcept nogil:
        """Frees MuJoCo's side. What OpenGL holds goes with its context."""
        capi.mjr_freeContext(&self.spare)
        capi.mjr_freeContext(&self.con)
