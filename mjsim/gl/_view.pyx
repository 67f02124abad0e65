"""What a context's pictures show: the free camera, options, effects, lenses and annotations."""

from libc.stdint cimport uintptr_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport strcpy

from mjsim._core cimport capi
from mjsim._core.engine cimport model_pointer

import dataclasses

import mujoco
import numpy as np

from mjsim._core import looks
from mjsim.gl import _annotations, _lens

cdef tuple CAMERA_FIELDS = (
    "type", "fixedcamid", "trackbodyid", "lookat", "distance", "azimuth", "elevation",
    "orthographic",
)
cdef tuple OPTION_FIELDS = (
    "label", "frame", "geomgroup", "sitegroup", "jointgroup", "tendongroup", "actuatorgroup",
    "flexgroup", "skingroup", "flags", "bvh_depth", "flex_layer", "offset",
)


cdef char* struct_address(member, size_t offset) except NULL:
    """Finds an official struct that has no `_address`, from the view of one of its arrays."""
    return <char*><uintptr_t>member.ctypes.data - offset


cdef void* extend(void* items, int count, size_t size) except NULL:
    items = realloc(items, (count + 1) * size)
    if not items:
        raise MemoryError()
    return items


cdef bint same_camera(const mjvCamera* a, const mjvCamera* b) noexcept nogil:
    return (
        a.type == b.type and a.distance == b.distance and a.azimuth == b.azimuth
        and a.elevation == b.elevation and a.orthographic == b.orthographic
        and a.lookat[0] == b.lookat[0] and a.lookat[1] == b.lookat[1] and a.lookat[2] == b.lookat[2]
    )


cdef dict save_fields(owner, tuple fields):
    return {
        name: np.array(getattr(owner, name)).tolist() for name in fields if hasattr(owner, name)
    }


cdef list flag_names(kind, flags):
    return [kind(index).name for index in range(len(flags))]


cdef class ViewSettings:
    """Drawing only reads it, so one serves all the threads of a batch."""

    def __cinit__(self, model):
        cdef mjvCamera camera
        cdef mjvOption option
        self.model, self.look, self.lenses = model, looks.INSTALLED, {}
        self.cam, self.vopt = mujoco.MjvCamera(), mujoco.MjvOption()
        self.camera = <mjvCamera*>struct_address(
            self.cam.lookat, <char*>camera.lookat - <char*>&camera
        )
        self.option = <mjvOption*>struct_address(
            self.vopt.geomgroup, <char*>option.geomgroup - <char*>&option
        )
        capi.mjv_defaultFreeCamera(model_pointer(model), self.camera)
        self.default_camera = self.camera[0]
        self.flags = np.array([default == "1" for _, default, _ in mujoco.mjRNDSTRING], np.uint8)
        self.render_flags = <unsigned char*><uintptr_t>self.flags.ctypes.data

    def __dealloc__(self):
        free(self.markers)
        free(self.overlays)
        free(self.native_lenses)
        free(self.has_lens)

    cdef int use_look(self, str look) except -1:
        asked, installed = looks.switches(look), looks.switches(looks.INSTALLED)
        self.look = look
        self.flip_principal = asked["flipped_principal"] != installed["flipped_principal"]
        self.untint_limits = asked["untinted_limits"] and not installed["untinted_limits"]
        return 0

    cdef int use_lenses(self, lenses) except -1:
        cdef int count = self.model.ncam + 1
        lenses = _lens.read_lenses(self.model, lenses)
        if lenses and not self.has_lens:
            self.native_lenses = <NativeLens*>extend(self.native_lenses, count, sizeof(NativeLens))
            self.has_lens = <char*>calloc(count, 1)
            if not self.has_lens:
                raise MemoryError()
        for camera in self.lenses:
            self.has_lens[camera + 1] = False
        self.lenses = lenses
        for camera, lens in lenses.items():
            self.native_lenses[camera + 1] = _lens.native_fields(lens)
            self.has_lens[camera + 1] = True
        return 0

    cdef void follow_model(self, const mjModel* m) noexcept:
        """Until the user moves it, `cam` follows the model's settings."""
        if same_camera(self.camera, &self.default_camera):
            capi.mjv_defaultFreeCamera(m, self.camera)
            self.default_camera = self.camera[0]

    cdef void aim(self, const mjModel* m, int camera_id, mjvCamera* out) noexcept nogil:
        """Gives the camera `camera_id` of this model, or its free camera for -1."""
        out[0] = self.camera[0]
        if camera_id >= 0:
            out.type = capi.mjCAMERA_FIXED
            out.fixedcamid = camera_id
        elif same_camera(self.camera, &self.default_camera):
            capi.mjv_defaultFreeCamera(m, out)

    def add_marker(self, **fields):
        marker = _annotations.marker(self.model, **fields)
        cdef mjvGeom geom
        if self.nmarker >= _annotations.MAX_MARKERS:
            raise ValueError(f"A frame holds {_annotations.MAX_MARKERS:,} markers. Render first.")
        capi.mjv_initGeom(&geom, marker.type, NULL, NULL, NULL, NULL)
        geom.size, geom.pos, geom.mat, geom.rgba = marker.size, marker.pos, marker.mat, marker.rgba
        geom.emission, geom.specular = marker.emission, marker.specular
        geom.shininess, geom.dataid = marker.shininess, marker.dataid
        geom.objtype, geom.objid, geom.category = capi.mjOBJ_UNKNOWN, -1, capi.mjCAT_DECOR
        strcpy(geom.label, marker.label)
        self.markers = <mjvGeom*>extend(self.markers, self.nmarker, sizeof(mjvGeom))
        self.markers[self.nmarker] = geom
        self.nmarker += 1

    def add_overlay(self, gridpos, left, right):
        cdef int place = _annotations.grid_position(gridpos)
        cdef int i = 0
        # Text added to one place stacks up in lines.
        while i < self.noverlay and self.overlays[i].gridpos != place:
            i += 1
        if i < self.noverlay:
            left = f"{self.overlays[i].left.decode()}\n{left}"
            right = f"{self.overlays[i].right.decode()}\n{right}"
        left, right = [_annotations.text(column, OVERLAY_CHARS) for column in (left, right)]
        if i == self.noverlay:
            self.overlays = <Overlay*>extend(self.overlays, i, sizeof(Overlay))
            self.noverlay += 1
        self.overlays[i].gridpos = place
        strcpy(self.overlays[i].left, left)
        strcpy(self.overlays[i].right, right)

    def save(self):
        """Returns the camera, options, effects and lenses as plain values."""
        self.follow_model(model_pointer(self.model))
        return {
            "cam": save_fields(self.cam, CAMERA_FIELDS),
            "vopt": save_fields(self.vopt, OPTION_FIELDS),
            "flags": self.flags.tolist(),
            "flag_names": self._flag_names(),
            "lenses": {camera: dataclasses.asdict(lens) for camera, lens in self.lenses.items()},
        }

    def _flag_names(self):
        options = flag_names(mujoco.mjtVisFlag, self.vopt.flags)
        return options, flag_names(mujoco.mjtRndFlag, self.flags)

    def load(self, saved):
        self.use_lenses(saved.get("lenses"))
        for part in ("cam", "vopt"):
            for name, value in saved[part].items():
                if name != "flags":
                    setattr(getattr(self, part), name, value)
        # Format 1 has no names, and opens only on the release whose order it has.
        options, effects = saved.get("flag_names") or self._flag_names()
        for name, value in zip(options, saved["vopt"]["flags"]):
            self.vopt.flags[int(getattr(mujoco.mjtVisFlag, name))] = value
        for name, value in zip(effects, saved["flags"]):
            self.flags[int(getattr(mujoco.mjtRndFlag, name))] = value
