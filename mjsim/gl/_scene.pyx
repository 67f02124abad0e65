"""Turns a state into MuJoCo's abstract scene, which every back end draws."""

cimport numpy as cnp
from libc.math cimport isfinite
from libc.string cimport memcpy, memset

from mjsim._core cimport capi
from mjsim._core.capi cimport mjvGLCamera
from mjsim._core.engine cimport call, clear_stack, model_pointer

import mujoco

from mjsim._core.release import members

cnp.import_array()

cdef bint COPY_KEEPS_ARENA = members.COPY_KEEPS_ARENA
cdef object TRANSLATE = mujoco.MjvScene.translate.fget

cdef enum:
    MAX_GEOMS = 1 << 20
    POSING_ARENA = 256 << 20  # bytes; ample without contacts, for which models ask for gigabytes


cdef mjvScene* scene_pointer(scene) except NULL:
    """An `MjvScene` has no `_address`, but its arrays are views into the struct."""
    cdef mjvScene sample
    if not isinstance(scene, mujoco.MjvScene):
        raise TypeError(f"The scene must be a mujoco.MjvScene, not {type(scene).__name__}.")
    cdef char* member = <char*>cnp.PyArray_DATA(<cnp.ndarray?>TRANSLATE(scene))
    return <mjvScene*>(member - (<char*>sample.translate - <char*>&sample))


def fields_shown(model):
    """Names the derived fields of `MjData` that pictures show without computing them."""
    # The rays of rangefinders that report the past.
    return ["sensordata"] if mujoco.mjtSensor.mjSENS_RANGEFINDER in model.sensor_type else []


cdef struct Setup:
    const mjModel* m
    mjvScene* scn


cdef void make_scene(void* argument) noexcept nogil:
    cdef Setup* setup = <Setup*>argument
    capi.mjv_makeScene(setup.m, setup.scn, setup.m.ngeom + setup.m.nsite + 32)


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


cdef void untint_limits(const mjModel* m, mjvScene* scn) noexcept nogil:
    """Takes the tint of a limit off joints, and off tendons of the default grey."""
    cdef mjvGeom* geom
    cdef const float* own
    cdef int i
    for i in range(scn.ngeom):
        geom = &scn.geoms[i]
        if geom.objtype == capi.mjOBJ_JOINT:
            memcpy(geom.rgba, &m.vis.rgba.joint[0], 4 * sizeof(float))
        elif geom.objtype == capi.mjOBJ_TENDON and geom.category != capi.mjCAT_DECOR:
            own = m.tendon_rgba + 4 * geom.objid
            if m.tendon_matid[geom.objid] < 0 and own[0] == own[1] == own[2] == 0.5:
                memcpy(geom.rgba, own, 3 * sizeof(float))


cdef void flip_principal(mjvGLCamera* eye) noexcept nogil:
    eye.frustum_top, eye.frustum_bottom = -eye.frustum_bottom, -eye.frustum_top


cdef void apply_look(
    ViewSettings view, const mjModel* m, mjvScene* scn, bint islands
) noexcept nogil:
    if view.untint_limits and not islands:
        untint_limits(m, scn)
    if view.flip_principal:
        flip_principal(&scn.camera[0])
        flip_principal(&scn.camera[1])


def adapt_to_look(model, scene, option, str look):
    """Turns what `mjv_updateScene` has just put in a scene into what another release would."""
    cdef ViewSettings view = ViewSettings(model)
    view.use_look(look)
    apply_look(
        view, model_pointer(model), scene_pointer(scene),
        capi.mjVIS_ISLAND >= 0 and option.flags[capi.mjVIS_ISLAND],
    )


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
        if m.sensor_type[i] == capi.mjSENS_RANGEFINDER and not (
            m.sensor_history and m.sensor_history[2 * i]
        ):
            stages[i], found = capi.mjSTAGE_POS, True
    if found:
        rays = m[0]
        rays.sensor_needstage, rays.nplugin = stages, 0
        capi.mj_sensorPos(&rays, d)
    capi.mj_freeStack(d)


cdef class Scene:
    """An `mjvScene`, for one thread. Its methods call MuJoCo, so they run inside the error trap."""

    def __cinit__(self, model, ViewSettings view not None):
        cdef Setup setup = Setup(model_pointer(model), &self.scn)
        self.view = view
        capi.mjv_defaultScene(&self.scn)
        call(None, make_scene, &setup, NULL)

    def __dealloc__(self):
        capi.mjv_freeScene(&self.scn)
        capi.mj_deleteData(self.posed)

    cdef mjData* scratch_data(self, const mjModel* m, bint whole_arena) noexcept nogil:
        cdef mjModel sized
        if self.posed and whole_arena and self.posed.narena != m.narena:
            capi.mj_deleteData(self.posed)
            self.posed = NULL
        if not self.posed:
            sized = m[0]
            if not whole_arena and m.narena > POSING_ARENA:
                sized.narena = POSING_ARENA
            self.posed = capi.mj_makeData(&sized)
        clear_stack(self.posed)
        return self.posed

    cdef void pose(self, const mjModel* m, mjData* d) noexcept nogil:
        """Points `shown` at a data whose poses match the state in `d`."""
        cdef mjModel awake
        if self.view.stored_poses:
            self.shown = d
            return
        cdef bint dynamics = shows_dynamics(m, self.view.option)
        cdef mjData* posed = self.scratch_data(m, dynamics)
        self.shown = posed
        if dynamics:
            capi.mjv_copyData(posed, m, d)
            if not COPY_KEEPS_ARENA:
                capi.mj_forward(m, posed)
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
            if shows_tendon_limits(m) and not dynamics:
                posed.ncon = 0
                capi.mj_makeConstraint(m, posed)
        if m.nsensor and self.view.option.flags[<int>capi.mjVIS_RANGEFINDER]:
            measure_ranges(m, posed)

    cdef void show(
        self, const mjModel* m, mjData* d, int camera_id, bint same_state
    ) noexcept nogil:
        """Fills `scn`. With `same_state`, only the camera differs from the last call."""
        cdef const mjvOption* option = self.view.option
        cdef mjvCamera camera
        cdef int i
        self.view.aim(m, camera_id, &camera)
        if not same_state:
            self.pose(m, d)
        memcpy(self.scn.flags, self.view.render_flags, capi.mjNRNDFLAG)

        # Infinite planes are centred on the camera, so it moves first.
        capi.mjv_updateCamera(m, self.shown, &camera, &self.scn)
        while True:
            # MuJoCo warns of a full buffer only the first time, so say that it has.
            self.scn.status = 1
            if capi.has_mjWARN_VGEOMFULL and self.shown == self.posed:
                self.posed.warning[capi.mjWARN_VGEOMFULL].number = 1
            if same_state and not m.nplugin:
                self.scn.ngeom = 0
                capi.mjv_addGeoms(m, self.shown, option, NULL, capi.mjCAT_ALL, &self.scn)
                capi.mjv_makeLights(m, self.shown, &self.scn)
            else:
                capi.mjv_updateScene(
                    m, self.shown, option, NULL, &camera, capi.mjCAT_ALL, &self.scn
                )
            if self.scn.ngeom + self.view.nmarker < self.scn.maxgeom:
                break
            self.grow(2 * self.scn.maxgeom + self.view.nmarker)

        apply_look(self.view, m, &self.scn, option.flags[<int>capi.mjVIS_ISLAND])
        self.camera_id = camera.fixedcamid if camera.type == capi.mjCAMERA_FIXED else -1
        self.choose_lens()

        for i in range(self.view.nmarker):
            self.scn.geoms[self.scn.ngeom] = self.view.markers[i]
            self.scn.geoms[self.scn.ngeom].segid = self.scn.ngeom
            self.scn.ngeom += 1

    cdef void choose_lens(self) noexcept nogil:
        """Takes the keyword's lens, or else the one that MuJoCo has put in the scene."""
        cdef const mjvGLCamera* eye = &self.scn.camera[0]
        cdef NativeLens* lens = &self.lens
        cdef int i
        if self.view.has_lens and self.view.has_lens[self.camera_id + 1]:
            lens[0] = self.view.native_lenses[self.camera_id + 1]
        else:
            memset(lens, 0, sizeof(NativeLens))
            lens.in_use = lens.fisheye = eye.projection == capi.mjPROJ_FISHEYE
            for i in range(4 if lens.fisheye else 8):
                lens.distortion[i] = eye.distortion[i]
                lens.in_use |= lens.distortion[i] != 0
                if not isfinite(lens.distortion[i]):
                    capi.mju_error("model.cam_distortion[%d] must be finite.", self.camera_id)
        if lens.in_use and eye.orthographic:
            capi.mju_error(
                "Camera %d is orthographic, so it cannot have a lens. Clear its distortion, and "
                "leave it out of lenses.", self.camera_id,
            )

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
