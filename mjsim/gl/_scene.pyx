"""Turns a state into MuJoCo's abstract scene, which every back end draws."""

from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, strcpy

from mjsim._core cimport capi
from mjsim._core.engine cimport call, model_pointer
from mjsim._core.stepping cimport recover

import mujoco
import numpy as np

from mjsim.gl import _annotations

cdef enum:
    MAX_GEOMS = 1 << 20


cdef char* struct_address(member, size_t offset) except NULL:
    """Finds an official struct that has no `_address`, from the view of one of its arrays."""
    if member.flags.owndata:
        raise RuntimeError("This mujoco copies the arrays of its structs. Use the pinned version.")
    return <char*><uintptr_t>member.ctypes.data - offset


cdef void* extend(void* items, int count, size_t size) except NULL:
    items = realloc(items, (count + 1) * size)
    if not items:
        raise MemoryError()
    return items


cdef struct Setup:
    const mjModel* m
    mjvScene* scn
    mjData** posed


cdef void setup_task(void* argument) noexcept nogil:
    cdef Setup* setup = <Setup*>argument
    capi.mjv_makeScene(setup.m, setup.scn, setup.m.ngeom + setup.m.nsite + 32)
    setup.posed[0] = capi.mj_makeData(setup.m)


cdef bint shows_dynamics(const mjModel* m, const mjvOption* option) noexcept nogil:
    """Whether the scene reads more of the data than `Scene.pose` copies or computes."""
    return (
        m.nplugin or option.label or option.frame == capi.mjFRAME_CONTACT
        or option.flags[<int>capi.mjVIS_CONTACTPOINT] or option.flags[<int>capi.mjVIS_CONTACTFORCE]
        or option.flags[<int>capi.mjVIS_ISLAND] or option.flags[<int>capi.mjVIS_CONSTRAINT]
        or option.flags[<int>capi.mjVIS_ACTUATOR] or option.flags[<int>capi.mjVIS_BODYBVH]
        or option.flags[<int>capi.mjVIS_MESHBVH]
    )


cdef bint shows_tendon_limits(const mjModel* m) noexcept nogil:
    """MuJoCo tints a tendon of the default grey as it pulls against its limit."""
    cdef int i
    for i in range(m.ntendon):
        if (
            m.tendon_limited[i] and m.tendon_matid[i] < 0 and m.tendon_rgba[4 * i] == 0.5
            and m.wrap_type[m.tendon_adr[i]] != capi.mjWRAP_JOINT
        ):
            return True
    return False


cdef void measure_ranges(const mjModel* m, mjData* d) noexcept nogil:
    """Brings up to date the rangefinders, whose rays are drawn, and calls no other sensor."""
    cdef mjModel rays
    cdef int i
    cdef bint found = False
    capi.mj_markStack(d)
    cdef int* stages = capi.mj_stackAllocInt(d, m.nsensor)
    for i in range(m.nsensor):
        stages[i] = capi.mjSTAGE_NONE
        # A sensor with a history reports the past.
        if m.sensor_type[i] == capi.mjSENS_RANGEFINDER and not m.sensor_history[2 * i]:
            stages[i], found = capi.mjSTAGE_POS, True
    if found:
        rays = m[0]
        rays.sensor_needstage, rays.nplugin = stages, 0
        capi.mj_sensorPos(&rays, d)
    capi.mj_freeStack(d)


cdef bint same_camera(const mjvCamera* a, const mjvCamera* b) noexcept nogil:
    return (
        a.type == b.type and a.distance == b.distance and a.azimuth == b.azimuth
        and a.elevation == b.elevation and a.orthographic == b.orthographic
        and a.lookat[0] == b.lookat[0] and a.lookat[1] == b.lookat[1] and a.lookat[2] == b.lookat[2]
    )


cdef class Scene:
    """An `mjvScene` with its camera, options, markers and overlays.

    `pose` and `show` call MuJoCo, so they run inside the error trap.
    """

    def __cinit__(self, model):
        cdef Setup setup = Setup(model_pointer(model), &self.scn, &self.posed)
        cdef mjvCamera camera
        cdef mjvOption option
        self.model = model
        capi.mjv_defaultScene(&self.scn)
        call(setup_task, &setup)
        self.cam, self.vopt = mujoco.MjvCamera(), mujoco.MjvOption()
        self.camera = <mjvCamera*>struct_address(
            self.cam.lookat, <char*>camera.lookat - <char*>&camera
        )
        self.option = <mjvOption*>struct_address(
            self.vopt.geomgroup, <char*>option.geomgroup - <char*>&option
        )
        capi.mjv_defaultFreeCamera(setup.m, self.camera)
        self.default_camera = self.camera[0]
        self.flags = np.array([self.scn.flags[i] for i in range(<int>capi.mjNRNDFLAG)], np.uint8)
        self.render_flags = <unsigned char*><uintptr_t>self.flags.ctypes.data

    def __dealloc__(self):
        capi.mjv_freeScene(&self.scn)
        capi.mj_deleteData(self.posed)
        free(self.markers)
        free(self.overlays)

    cdef void aim(self, const mjModel* m, int camera_id, mjvCamera* out) noexcept nogil:
        """Gives the model's camera `camera_id`, or `cam` for -1."""
        # Until the user moves it, the free camera follows the model's settings.
        if camera_id < 0 and same_camera(self.camera, &self.default_camera):
            capi.mjv_defaultFreeCamera(m, self.camera)
            self.default_camera = self.camera[0]
        out[0] = self.camera[0]
        if camera_id >= 0:
            out.type = capi.mjCAMERA_FIXED
            out.fixedcamid = camera_id

    cdef void pose(self, const mjModel* m, mjData* d) noexcept nogil:
        """Points `shown` at a data whose poses match the state in `d`."""
        cdef mjModel awake
        cdef mjData* posed = self.posed
        self.shown = d if self.stored_poses else posed
        if self.stored_poses:
            return
        recover(posed)
        if shows_dynamics(m, self.option):
            capi.mjv_copyData(posed, m, d)
        else:
            capi.mj_copyState(m, d, posed, <int>capi.mjSTATE_PHYSICS | <int>capi.mjSTATE_USER)
            memcpy(posed.sensordata, d.sensordata, m.nsensordata * sizeof(double))

        # With sleep on, MuJoCo skips the poses of static and sleeping bodies.
        if m.opt.enableflags & capi.mjENBL_SLEEP:
            awake = m[0]
            awake.opt.enableflags &= ~capi.mjENBL_SLEEP
            m = &awake
        capi.mj_kinematics(m, posed)
        capi.mj_comPos(m, posed)
        capi.mj_camlight(m, posed)
        if m.nflex:
            capi.mj_flex(m, posed)
        if m.ntendon:
            capi.mj_tendon(m, posed)
            if shows_tendon_limits(m) and not shows_dynamics(m, self.option):
                posed.ncon = 0
                capi.mj_makeConstraint(m, posed)
        if m.nsensor and self.option.flags[<int>capi.mjVIS_RANGEFINDER]:
            measure_ranges(m, posed)

    cdef void show(self, const Shot* shot, bint same_state) noexcept nogil:
        """Fills `scn`. With `same_state`, only the camera differs from the last call."""
        cdef mjvCamera camera = shot.camera
        cdef const mjModel* m = shot.model
        cdef int i
        if not same_state:
            self.pose(m, shot.data)
        memcpy(self.scn.flags, self.render_flags, sizeof(self.scn.flags))

        # Infinite planes are centred on the camera, so it moves first.
        capi.mjv_updateCamera(m, self.shown, &camera, &self.scn)
        while True:
            self.scn.status = 1  # keeps MuJoCo from warning when the buffer is full
            if same_state and not m.nplugin:
                self.scn.ngeom = 0
                capi.mjv_addGeoms(m, self.shown, self.option, NULL, capi.mjCAT_ALL, &self.scn)
                capi.mjv_makeLights(m, self.shown, &self.scn)
            else:
                capi.mjv_updateScene(
                    m, self.shown, self.option, NULL, &camera, capi.mjCAT_ALL, &self.scn
                )
            if self.scn.ngeom + self.nmarker < self.scn.maxgeom:
                break
            self.grow(2 * self.scn.maxgeom + self.nmarker)

        for i in range(self.nmarker):
            self.scn.geoms[self.scn.ngeom] = self.markers[i]
            self.scn.geoms[self.scn.ngeom].segid = self.scn.ngeom
            self.scn.ngeom += 1

    cdef void grow(self, int count) noexcept nogil:
        if self.scn.maxgeom >= MAX_GEOMS:
            capi.mju_error("The scene has over a million geoms. Switch off some of vopt's flags.")
        cdef mjvGeom* geoms = <mjvGeom*>capi.mju_malloc(count * sizeof(mjvGeom))
        capi.mju_free(self.scn.geoms)
        self.scn.geoms = geoms
        cdef int* order = <int*>capi.mju_malloc(count * sizeof(int))
        capi.mju_free(self.scn.geomorder)
        self.scn.geomorder = order
        self.scn.maxgeom = count

    cdef void clear_annotations(self) noexcept nogil:
        self.nmarker = self.noverlay = 0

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
