"""What all contexts share: the settings of their pictures, and the path of a frame."""

cimport numpy as cnp

from mjsim._core cimport capi
from mjsim._core.engine cimport data_pointer, model_pointer
from mjsim.gl._frames cimport check_size
from mjsim.gl._scene cimport Scene
from mjsim.gl._request cimport Shot
from mjsim.gl._view cimport NativeLens

import types

import numpy as np

from mjsim._core import names
from mjsim.gl import _camera
from mjsim.gl._choice import require_feature

cnp.import_array()

cdef enum:
    CAMERA_FIELDS = 25


cdef void note_camera(void* cameras, void* request, int thread, int row) noexcept nogil:
    """Fills a row for `_camera.matrices`."""
    cdef Shot shot
    (<RenderRequest>request).stage(thread, row, 0, &shot)
    cdef capi.mjvScene* scn = &(<Scene>shot.scene).scn
    cdef capi.mjvGLCamera eye = capi.mjv_averageCamera(&scn.camera[0], &scn.camera[1])
    cdef const NativeLens* lens = &(<Scene>shot.scene).lens
    cdef double* out = <double*>cameras + CAMERA_FIELDS * row
    cdef int i
    for i in range(3):
        out[i], out[3 + i], out[6 + i] = eye.pos[i], eye.forward[i], eye.up[i]
    out[9], out[10] = eye.frustum_center, eye.frustum_width
    out[11], out[12] = eye.frustum_bottom, eye.frustum_top
    for i in range(4 if lens.window[1] else 0):
        out[9 + i] = <float>(lens.window[i] * eye.frustum_near)
    out[13], out[14], out[15] = eye.frustum_near, eye.frustum_far, eye.orthographic
    out[16] = lens.fisheye
    for i in range(8):
        out[17 + i] = lens.distortion[i]


cdef class RenderContext:
    cdef int bind(self, sim, RenderRequest request, bint shadows, bint reflections) except -1:
        """Attaches to anything with a `model` and a `data`. The subclass provides `backend`."""
        if self.view is not None:
            raise RuntimeError("This context has a simulation already. Make a new one.")
        if not (hasattr(sim, "model") and hasattr(sim, "data")):
            raise TypeError(f"A render context needs an MjSim, not {type(sim).__name__}.")
        self.model, self.data = sim.model, sim.data
        self.m, self.d = model_pointer(self.model), data_pointer(self.data, self.model)
        self.guard = getattr(sim, "_guard", None) or Guard()
        self.guard.require_open()
        self.view = ViewSettings(self.model)
        self.view.render_flags[<int>capi.mjRND_SHADOW] = shadows
        self.view.render_flags[<int>capi.mjRND_REFLECTION] = reflections
        request.scene, request.m, request.d = Scene(self.model, self.view), self.m, self.d
        self.request = request
        return 0

    cdef Guard claim(self):
        """Returns the simulation's guard, for a `with` around each call."""
        if self.request is None:
            raise RuntimeError("The render context is closed. Make a new one.")
        return self.guard

    cdef ViewSettings settings(self):
        RenderContext.claim(self).require_open()
        return self.view

    cdef Backend open_backend(self):
        if self.backend is None:
            raise RuntimeError("The render context is closed. Make a new one.")
        return self.backend

    cdef RenderRequest aim(self, Cameras cameras, const Frames* out):
        """Returns the request for these cameras."""
        self.request.check_model()
        self.view.follow_model(self.m)
        self.request.cameras, self.request.out = cameras, out[0]
        return self.request

    cdef int check_features(self, bint normals, bint background) except -1:
        if normals:
            require_feature(self.backend_name, "normals")
        if background:
            require_feature(self.backend_name, "a background")
        return 0

    cdef int draw(self, Cameras cameras, const Frames* out) except -1:
        """Draws a frame, and ends it. The caller holds the guard."""
        try:
            self.check_features(out.normals != NULL, out.backgrounds != NULL)
            return self.open_backend().render(self.aim(cameras, out))
        finally:
            self.end_frame()

    cdef object matrices(self, width, height, int camera, bint batched):
        """Returns the camera's `CameraMatrices` in each row. The caller holds the guard."""
        cdef Frames size
        check_size(width, height, &size)
        cdef RenderRequest request = self.aim(Cameras(&camera, 1), &size)
        cdef cnp.ndarray cameras = np.empty((request.rows, CAMERA_FIELDS))
        request.each(note_camera, cnp.PyArray_DATA(cameras))
        return _camera.matrices(cameras if batched else cameras[0], size.width, size.height)

    cdef void end_frame(self) noexcept:
        """Markers and overlays last one frame, whether it is drawn, skipped or fails."""
        self.view.nmarker = self.view.noverlay = 0

    def _skip_frame(self):
        with self.claim():
            self.end_frame()

    @property
    def cam(self):
        """The `mujoco.MjvCamera` that is drawn when no camera is named."""
        return self.settings().cam

    @property
    def vopt(self):
        """The `mujoco.MjvOption` that chooses what is drawn: groups, decorations and labels."""
        return self.settings().vopt

    @property
    def flags(self):
        """The rendering effects, an array indexed by `mujoco.mjtRndFlag`."""
        return self.settings().flags

    @property
    def shadows(self):
        """Whether lights cast shadows: one of `flags`."""
        return bool(self.flags[<int>capi.mjRND_SHADOW])

    @shadows.setter
    def shadows(self, bint value):
        self.flags[<int>capi.mjRND_SHADOW] = value

    @property
    def reflections(self):
        """Whether the mirror shows: one of `flags`."""
        return bool(self.flags[<int>capi.mjRND_REFLECTION])

    @reflections.setter
    def reflections(self, bint value):
        self.flags[<int>capi.mjRND_REFLECTION] = value

    @property
    def look(self):
        """The release of MuJoCo whose picture is drawn."""
        return self.settings().look

    @property
    def lenses(self):
        """The `Lens` of each camera id whose own is replaced. Assign a dict to change them all."""
        return types.MappingProxyType(self.settings().lenses)

    @lenses.setter
    def lenses(self, lenses):
        with self.claim():
            self.view.use_lenses(lenses)

    @property
    def info(self):
        """A dict that names the "backend" and the "device" that really draws."""
        self.settings()
        return self.open_backend().info()

    def add_marker(self, **fields):
        """Adds a shape to the next frame.

        Takes `pos`, `type` (a name or `mujoco.mjtGeom`), `size` (one number, or the half-extents
        along x, y and z), `mat`, `rgba`, `label`, `emission`, `specular`, `shininess`, and `asset`
        for a mesh or height field.
        """
        with self.claim():
            self.view.add_marker(**fields)

    def add_overlay(self, gridpos, text1, text2=""):
        """Adds two columns of text to the next frame, at "topleft" or a `mujoco.mjtGridPos`."""
        with self.claim():
            self.view.add_overlay(gridpos, text1, text2)

    cdef int upload(self, str kind, int objtype, key, sims) except -1:
        with self.claim():
            self.reload(objtype, names.find(self.model, kind, key), sims)
        return 0

    cdef int reload(self, int objtype, int index, sims) except -1:
        if self.backend is None:  # one that opens later reads everything then
            return 0
        return self.backend.upload(self.m, objtype, index, sims)

    def upload_texture(self, texture):
        """Shows edits of `model.tex_data` for the texture of this name or id."""
        self.upload("texture", capi.mjOBJ_TEXTURE, texture, None)

    def upload_mesh(self, mesh):
        """Shows edits of the vertices, normals or faces of the mesh of this name or id."""
        self.upload("mesh", capi.mjOBJ_MESH, mesh, None)

    def upload_hfield(self, hfield):
        """Shows edits of `model.hfield_data` for the height field of this name or id."""
        self.upload("height field", capi.mjOBJ_HFIELD, hfield, None)

    def close(self):
        """Frees the renderer, as soon as no call is using it. Any later use but `close` raises."""
        if self.request is not None:
            self.guard.when_idle(self._free)

    def _free(self):
        backend, self.backend, self.request = self.backend, None, None
        if backend is not None:
            backend.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def _settings(self):
        """Returns the camera, options, flags and lenses as plain values, or None when closed."""
        return None if self.request is None else self.view.save()

    def _apply_settings(self, settings):
        self.settings().load(settings)
