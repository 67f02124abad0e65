"""What mujoco-py's conventions need from C: stepping through warnings, and old rays."""

from libc.stdint cimport uintptr_t
from libc.string cimport memcpy, memset

from mjsim._core cimport capi
from mjsim._core.capi cimport mjData, mjModel
from mjsim._core.engine cimport Report, call, data_pointer, model_pointer
from mjsim._core.guard cimport Guard

import numpy as np

from mjsim._core.errors import MujocoException
from mjsim.compat import _errors, _warnings

ctypedef void (*Stage)(const mjModel* m, mjData* d) noexcept nogil


cdef struct Stages:
    mjModel* m
    mjData* d
    Stage stage
    Stage before  # the substep callback, or NULL
    int repeats


cdef void summarise_geoms(mjModel* m) noexcept nogil:
    """Collision culling now reads summaries for each body, which clients know nothing of."""
    cdef int body, geom, contype, conaffinity
    cdef double margin
    for body in range(m.nbody):
        contype, conaffinity, margin = 0, 0, 0
        for geom in range(m.body_geomadr[body], m.body_geomadr[body] + m.body_geomnum[body]):
            contype |= m.geom_contype[geom]
            conaffinity |= m.geom_conaffinity[geom]
            margin = max(margin, m.geom_margin[geom] + m.geom_gap[geom])
        # Threads may share a model, so it is written only after an edit.
        if (
            m.body_contype[body] != contype or m.body_conaffinity[body] != conaffinity
            or m.body_margin[body] != margin
        ):
            m.body_contype[body], m.body_conaffinity[body] = contype, conaffinity
            m.body_margin[body] = margin


cdef void run_stages(void* argument) noexcept nogil:
    cdef Stages* stages = <Stages*>argument
    summarise_geoms(stages.m)
    # Equalities used to be switched in the model.
    memcpy(stages.d.eq_active, stages.m.eq_active0, stages.m.neq)
    for _ in range(stages.repeats):
        if stages.before:
            stages.before(stages.m, stages.d)
        stages.stage(stages.m, stages.d)


cdef void forward(const mjModel* m, mjData* d) noexcept nogil:
    capi.mj_forward(m, d)
    memcpy(d.qacc_warmstart, d.qacc, m.nv * sizeof(double))  # as `mj_forward` used to


cdef Stage stage_named(str name) except NULL:
    if name == "mj_forward":
        return forward
    if name == "mj_step":
        return <Stage>capi.mj_step
    if name == "mj_step1":
        return <Stage>capi.mj_step1
    if name == "mj_step2":
        return <Stage>capi.mj_step2
    if name == "mj_inverse":
        return <Stage>capi.mj_inverse
    if name == "mj_resetData":
        return <Stage>capi.mj_resetData
    if name == "mj_setConst":
        return <Stage>capi.mj_setConst
    raise KeyError(name)


cdef struct Ray:
    mjModel m  # a shallow copy
    const mjData* d
    double origin[3]
    double direction[3]
    const unsigned char* groups
    bint with_world
    int excluded
    int geom
    double distance


cdef void run_ray(void* argument) noexcept nogil:
    cdef Ray* r = <Ray*>argument
    r.distance = capi.mj_ray(
        &r.m, r.d, r.origin, r.direction, r.groups, r.with_world, r.excluded, &r.geom, NULL
    )


cdef class Runner:
    """Runs MuJoCo on a `PyMjModel` and a `PyMjData`, keeping their old-layout copies in step."""

    cdef readonly object model
    cdef readonly object data
    cdef readonly Guard _guard
    cdef public dict udd_state
    cdef public object _udd_callback
    cdef public object _substep_function  # a Python substep callback
    cdef public uintptr_t substep_callback_ptr
    cdef mjModel* m
    cdef mjData* d
    cdef int substeps
    cdef list mirrors
    cdef list followers

    def __cinit__(self):
        self._guard = Guard()
        self._guard.closed = True  # until there is a model

    def __init__(self, model, data):
        if self.model is not None:
            raise RuntimeError("This simulation has a model already. Make a new MjSim.")
        self.m, self.d = model_pointer(model), data_pointer(data, model)
        self.model, self.data = model, data
        self.mirrors, self.followers = model._mirrors, data._followers
        self.substeps = 1
        self._guard.closed = False

    @property
    def nsubsteps(self):
        """Physics steps in one `step`."""
        return self.substeps

    @nsubsteps.setter
    def nsubsteps(self, value):
        if value != int(value) or not 0 <= value <= 1_000_000:
            raise ValueError(f"nsubsteps must be a whole number up to 1,000,000, not {value}.")
        self.substeps = int(value)

    cdef int run(self, Stage stage, Stage before, int repeats) except -1:
        cdef Stages stages = Stages(self.m, self.d, stage, before, repeats)
        cdef Report report
        cdef int i
        try:
            with self._guard:
                for mirror in self.mirrors:
                    mirror.push()
                call(None, run_stages, &stages, self.d, &report)
                for follower in self.followers:
                    follower()
        except MujocoException as error:
            _errors.report(error)
            raise
        for i in range(report.nwarning):
            message = <bytes>report.warnings[i]
            if b" in CTRL " in message:
                memset(self.d.ctrl, 0, self.m.nu * sizeof(double))
            _warnings.get_warning_callback()(message)
        return 0

    def _run(self, str name):
        """Calls the stage of MuJoCo's pipeline that has this name."""
        self.run(stage_named(name), NULL, 1)
        if name == "mj_setConst":
            self.model._constants_changed()

    def forward(self):
        """Computes the derived fields of `data` for the current state."""
        self.run(forward, NULL, 1)

    def step(self, bint with_udd=True):
        """Calls the udd callback, then `nsubsteps` times the substep callback and `mj_step`."""
        if with_udd and (self._udd_callback is not None or self.udd_state):
            self.step_udd()
        if self._substep_function is None:
            self.run(<Stage>capi.mj_step, <Stage>self.substep_callback_ptr, self.substeps)
            return
        for _ in range(self.substeps):
            self._substep_function(self.model, self.data)
            self.run(<Stage>capi.mj_step, NULL, 1)

    def substep_callback(self):
        """Calls the substep callback once."""
        if self._substep_function is not None:
            self._substep_function(self.model, self.data)
        elif self.substep_callback_ptr:
            self.run(<Stage>self.substep_callback_ptr, NULL, 1)

    def ray(self, pnt, vec, include_static_geoms=True, exclude_body=-1, group_filter=None):
        """Returns the distance to the first geom along a ray and its id, or (-1.0, -1).

        The static geoms are those of the world body itself.
        """
        cdef Ray ray
        cdef bytes groups
        cdef int[::1] welds
        if len(pnt) != 3 or len(vec) != 3:
            raise ValueError(f"pnt and vec must have 3 numbers each, not {pnt} and {vec}.")
        ray.m, ray.d, ray.excluded = self.m[0], self.d, exclude_body
        ray.groups = NULL
        ray.origin, ray.direction, ray.with_world = pnt, vec, include_static_geoms
        if group_filter is not None:
            if len(group_filter) != capi.mjNGROUP:
                raise ValueError(f"The group filter must have {capi.mjNGROUP} flags.")
            groups = bytes([bool(flag) for flag in group_filter])
            ray.groups = groups
        if not ray.with_world:
            # MuJoCo now also skips what is welded to the world.
            welds = np.arange(self.m.nbody, dtype=np.intc)
            ray.m.body_weldid = &welds[0]
        call(self._guard, run_ray, &ray, self.d)
        return ray.distance, ray.geom


def copy_signature(target, source):
    """Lets `target` pass for a model compiled from the same spec as `source`."""
    model_pointer(target).signature = model_pointer(source).signature
