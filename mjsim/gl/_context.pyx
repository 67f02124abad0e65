"""What offscreen and window contexts share: a view of one simulation, and what is added to it."""

from mjsim._core cimport capi
from mjsim._core.engine cimport data_pointer, model_pointer

import numpy as np

from mjsim._core import names

_CAMERA_FIELDS = (
    "type", "fixedcamid", "trackbodyid", "lookat", "distance", "azimuth", "elevation",
    "orthographic",
)
_OPTION_FIELDS = (
    "label", "frame", "geomgroup", "sitegroup", "jointgroup", "tendongroup", "actuatorgroup",
    "flexgroup", "skingroup", "flags", "bvh_depth", "flex_layer", "offset",
)


cdef int camera_index(model, const mjModel* m, camera_name, camera_id) except -2:
    """Returns the id of the camera asked for, or -1 for the free camera."""
    cdef bytes name
    cdef int index
    if camera_name is None:
        if camera_id is None or camera_id == -1:
            return -1
        if isinstance(camera_id, str):
            raise TypeError(f"camera_id takes a number. Use camera_name={camera_id!r}.")
        if type(camera_id) is int and 0 <= camera_id < m.ncam:
            return camera_id
        return names.find(model, "camera", camera_id)
    if camera_id is not None:
        raise ValueError("Give camera_name or camera_id, not both.")
    if not isinstance(camera_name, str):
        raise TypeError(f"camera_name takes a string. Use camera_id={camera_name!r}.")
    name = camera_name.encode()
    index = capi.mj_name2id(m, capi.mjOBJ_CAMERA, name)
    return index if index >= 0 else names.find(model, "camera", camera_name)


cdef class RenderContext:
    cdef int bind(self, sim, bint go_fast, bint shadows, bint reflections) except -1:
        """Attaches to anything with a `model` and a `data`. The subclass then sets `backend`."""
        if self.scene is not None:
            raise RuntimeError("This context has a simulation already. Make a new one.")
        if not (hasattr(sim, "model") and hasattr(sim, "data")):
            raise TypeError(f"A render context needs an MjSim, not {type(sim).__name__}.")
        self.model, self.data = sim.model, sim.data
        self.m, self.d = model_pointer(self.model), data_pointer(self.data, self.model)
        self.guard = getattr(sim, "_guard", None) or Guard()
        self.go_fast = go_fast
        self.guard.enter()
        try:
            self.scene = Scene(self.model)
        finally:
            self.guard.leave()
        self.scene.render_flags[<int>capi.mjRND_SHADOW] = shadows
        self.scene.render_flags[<int>capi.mjRND_REFLECTION] = reflections
        return 0

    cdef int enter(self) except -1:
        """Claims the simulation until `guard.leave()`."""
        if self.backend is None:
            raise RuntimeError("The render context is closed. Make a new one.")
        return self.guard.enter()

    @property
    def cam(self):
        """The `mujoco.MjvCamera` that is drawn when no camera is named."""
        return self._open_scene().cam

    @property
    def vopt(self):
        """The `mujoco.MjvOption` that chooses what is drawn: groups, decorations and labels."""
        return self._open_scene().vopt

    @property
    def flags(self):
        """The rendering effects, an array indexed by `mujoco.mjtRndFlag`."""
        return self._open_scene().flags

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
    def info(self):
        """A dict that names the "backend" and the "device" that really draws."""
        self._open_scene()
        return self.backend.info()

    def _open_scene(self):
        self.enter()
        self.guard.leave()
        return self.scene

    def add_marker(self, **fields):
        """Adds a shape to the next frame.

        Takes `pos`, `type` (a name or `mujoco.mjtGeom`), `size` (one number, or the half-extents
        along x, y and z), `mat`, `rgba`, `label`, `emission`, `specular`, `shininess`, and `asset`
        for a mesh or height field.
        """
        self._open_scene().add_marker(**fields)

    def add_overlay(self, gridpos, text1, text2=""):
        """Adds two columns of text to the next frame, at "topleft" or a `mujoco.mjtGridPos`."""
        self._open_scene().add_overlay(gridpos, text1, text2)

    def _skip_frame(self):
        """Drops the markers and overlays of a frame that will not be drawn."""
        (<Scene>self._open_scene()).clear_annotations()

    cdef int upload(self, str kind, int objtype, key) except -1:
        self.enter()
        try:
            return self.backend.upload(self.m, objtype, names.find(self.model, kind, key))
        finally:
            self.guard.leave()

    def upload_texture(self, texture):
        """Shows edits of `model.tex_data` for the texture of this name or id."""
        self.upload("texture", capi.mjOBJ_TEXTURE, texture)

    def upload_mesh(self, mesh):
        """Shows edits of the vertices, normals or faces of the mesh of this name or id."""
        self.upload("mesh", capi.mjOBJ_MESH, mesh)

    def upload_hfield(self, hfield):
        """Shows edits of `model.hfield_data` for the height field of this name or id."""
        self.upload("height field", capi.mjOBJ_HFIELD, hfield)

    def close(self):
        """Frees the renderer. Any later use but another `close` raises."""
        if self.backend is None:
            return
        if not self.guard.closed:
            self._open_scene()
        backend, self.backend = self.backend, None
        backend.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def _settings(self):
        """Returns the camera, options and flags as plain values, or None when closed."""
        cdef mjvCamera unused
        if self.backend is None:
            return None
        self.scene.aim(self.m, -1, &unused)
        return {
            "cam": {name: np.array(getattr(self.cam, name)).tolist() for name in _CAMERA_FIELDS},
            "vopt": {name: np.array(getattr(self.vopt, name)).tolist() for name in _OPTION_FIELDS},
            "flags": self.flags.tolist(),
        }

    def _apply_settings(self, settings):
        for part in ("cam", "vopt"):
            for name, value in settings[part].items():
                setattr(getattr(self, part), name, value)
        self.flags[:] = settings["flags"]
