"""MuJoCo's pipeline, without the stages that would only repeat themselves.

robosuite calls `mj_forward` once for a substep and once for each arm, and then `mj_step`. Only the
controls change in between, so positions and velocities are computed once. A controller reads no
acceleration, so that stage is put off, and `mj_step2` usually makes it needless.

That holds only while all the code that runs is recognised. Any other may read or edit anything, so
`release` comes before it, which finishes what was put off and forgets what was known.

MuJoCo is called through its official bindings, whose errors and warnings the program expects.
"""

from libc.math cimport fabs
from libc.stdint cimport uintptr_t
from libc.string cimport memcmp

from mjsim._accelerate.robosuite.recognition cimport forget, has_method, method_of, note_python
from mjsim._core cimport capi

import mujoco
from mujoco import _functions

from mjsim._accelerate import report


cdef extern from "mjsim/_accelerate/robosuite/repeats.h" namespace "mjsim::repeats":
    Memory* current
    void install()


install()

cdef dict OFFICIAL = vars(_functions)
cdef object MjModel = mujoco.MjModel, MjData = mujoco.MjData
cdef object mj_forward = _functions.mj_forward, mj_step = _functions.mj_step
cdef object mj_step1 = _functions.mj_step1, mj_step2 = _functions.mj_step2
cdef object mj_forwardSkip = report.spending(report.PHYSICS, _functions.mj_forwardSkip)
cdef object mj_fwdActuation = report.spending(report.PHYSICS, _functions.mj_fwdActuation)
cdef object mj_fwdAcceleration = report.spending(report.PHYSICS, _functions.mj_fwdAcceleration)
cdef object mj_fwdConstraint = report.spending(report.PHYSICS, _functions.mj_fwdConstraint)
cdef object mj_sensorAcc = report.spending(report.PHYSICS, _functions.mj_sensorAcc)
cdef object VELOCITY_STAGE = int(mujoco.mjtStage.mjSTAGE_VEL)
cdef double LARGEST = mujoco.mjMAXVAL


def _values(enumeration, *names):
    return {int(getattr(enumeration, name)) for name in names if hasattr(enumeration, name)}


# With these, mj_step is mj_step1 and then mj_step2, and neither keeps anything for the next call.
cdef set INTEGRATORS = _values(
    mujoco.mjtIntegrator, "mjINT_EULER", "mjINT_IMPLICIT", "mjINT_IMPLICITFAST"
)
cdef int HARMLESS_FLAGS = sum(
    _values(mujoco.mjtEnableBit, "mjENBL_OVERRIDE", "mjENBL_MULTICCD", "mjENBL_NATIVECCD")
)

cdef int solver_moves_warm_start = -1  # as it does before MuJoCo 3.3.6; -1 until it is tried


cdef bint try_warm_start(model) except -1:
    # A model of our own would replace the program's as the one that mj_saveLastXML writes.
    data = MjData(model)
    data.qacc_warmstart[:] = 1
    _functions.mj_fwdConstraint(model, data)
    return not data.qacc_warmstart.all()


cdef bint calls_mujoco(owner, str name, str function) except -1:
    """Whether the method is recognised, and the function of MuJoCo's that it calls is unpatched."""
    if not has_method(owner, name):
        return False
    module = method_of(owner, name).__globals__.get("mujoco")
    return getattr(module, function, None) is OFFICIAL[function] or note_python(owner, name)


cdef bint has_callback() noexcept:
    return (
        capi.mjcb_control or capi.mjcb_passive or capi.mjcb_sensor or capi.mjcb_contactfilter
        or capi.mjcb_act_dyn or capi.mjcb_act_gain or capi.mjcb_act_bias
    )


cdef bint are_sane(const double* values, int n) noexcept:
    cdef int i
    for i in range(n):
        if not fabs(values[i]) < LARGEST:
            return False
    return True


cdef bint equal(const double* a, const double* b, int n) noexcept:
    return n == 0 or memcmp(a, b, n * sizeof(double)) == 0


cdef void swap(double* a, double* b, int n) noexcept:
    cdef int i
    for i in range(n):
        a[i], b[i] = b[i], a[i]


cdef class Pipeline:
    """Lives for one call from Python. One that `is_lazy` must be released at the end of it."""

    def __cinit__(self, bint is_lazy):
        self.is_lazy = is_lazy
        self.kept = {}
        forget()

    def __dealloc__(self):
        forget()  # as the caller may be any code

    cdef bint attach(self, sim) except -1:
        """Returns whether native code may use this sim's arrays, until the next `release`."""
        if sim is self.sim:
            return sim is not None
        if self.sim is not None:
            self.release()
        model, data = getattr(sim, "model", None), getattr(sim, "data", None)
        self.model, self.data = getattr(model, "_model", None), getattr(data, "_data", None)
        if not (isinstance(self.model, MjModel) and isinstance(self.data, MjData)):
            return False
        if getattr(data, "model", None) is not model:
            return False
        self.m = <mjModel*><uintptr_t>self.model._address
        self.d = <mjData*><uintptr_t>self.data._address

        # A callback is the user's code, in the middle of the pipeline.
        cdef bint is_closed = not has_callback()
        self.has_forward = is_closed and calls_mujoco(sim, "forward", "mj_forward")
        self.has_actuators = has_method(model, "actuator_name2id")
        self.has_sites = (
            has_method(model, "site_name2id")
            and calls_mujoco(data, "get_site_jacp", "mj_jacSite")
            and calls_mujoco(data, "get_site_jacr", "mj_jacSite")
            and has_method(data, "get_site_xvelp")
            and has_method(data, "get_site_xvelr")
        )
        if self.is_lazy:
            self.has_step = is_closed and calls_mujoco(sim, "step", "mj_step")
            self.has_halves = (
                is_closed
                and hasattr(sim, "step1")
                and calls_mujoco(sim, "step1", "mj_step1")
                and calls_mujoco(sim, "step2", "mj_step2")
            )
            self.may_skip = (
                is_closed
                and not self.m.nplugin
                and not self.m.opt.enableflags & ~HARMLESS_FLAGS
                and self.model.opt.integrator in INTEGRATORS
            )
            if not self.may_skip:
                effect = "a callback, plugin, enabled flag or RK4 needs all of MuJoCo's stages"
                report.note_patch("robosuite", effect, False)
        self.memory.reset(self.m, self.d)
        self.sim = sim
        return True

    cdef int release(self) except -1:
        self.finish()
        self.sim = None
        self.has_positions = False
        self.kept.clear()
        forget()
        return 0

    cdef int call(self, function) except -1:
        """Runs one of MuJoCo's stages, which may then use what `repeats.h` remembers."""
        global current
        current = &self.memory
        try:
            function(self.model, self.data)
        finally:
            current = NULL
        return 0

    cdef int skip_to_acceleration(self) except -1:
        mj_forwardSkip(self.model, self.data, VELOCITY_STAGE, 0)
        return 0

    cdef int finish(self) except -1:
        """Computes what the last `forward` put off, under the controls that it had."""
        if not self.is_unfinished:
            return 0
        self.is_unfinished = False
        swap(self.d.ctrl, self.ctrl.data(), self.m.nu)
        try:
            if solver_moves_warm_start:
                mj_sensorAcc(self.model, self.data)
            else:
                self.skip_to_acceleration()
        finally:
            swap(self.d.ctrl, self.ctrl.data(), self.m.nu)
        return 0

    cdef bint is_healthy(self) noexcept:
        """Unlike `mj_forward`, `mj_step1` resets a bad state. And each pass counts a warning."""
        cdef int i
        for i in range(capi.mjWARN_BADCTRL + 1):
            if self.d.warning[i].number:
                return False
        return (
            are_sane(self.d.qpos, self.m.nq)
            and are_sane(self.d.qvel, self.m.nv)
            and are_sane(self.d.ctrl, self.m.nu)
        )

    cdef bint compute_positions(self) except -1:
        """Returns whether a second pass would give the same.

        Older releases normalise the state's quaternions in place, which may move them each time.
        """
        cdef int nq = self.m.nq, nquat = 4 * self.m.nmocap
        cdef double* qpos = self.d.qpos
        cdef double* quat = self.d.mocap_quat
        self.pose.assign(qpos, qpos + nq)
        self.pose.insert(self.pose.end(), quat, quat + nquat)
        self.call(mj_step1)
        return (
            equal(qpos, self.pose.data(), nq)
            and equal(quat, self.pose.data() + nq, nquat)
            and self.is_healthy()
        )

    cdef int forward(self, sim) except -1:
        """`sim.forward()`."""
        global solver_moves_warm_start
        if not (self.attach(sim) and self.has_forward):
            self.release()
            sim.forward()
            return 0
        self.is_unfinished = False
        if not (self.may_skip and self.is_healthy()):
            self.has_positions = False
            return self.call(mj_forward)
        if solver_moves_warm_start < 0:
            solver_moves_warm_start = try_warm_start(self.model)
        if not self.has_positions:
            self.has_solved = False
            self.has_positions = self.compute_positions()
            if not self.has_positions:
                return self.skip_to_acceleration()
        cdef double* ctrl = self.d.ctrl
        cdef int nu = self.m.nu
        if solver_moves_warm_start:  # so each solve leaves its mark on the next
            if not (self.has_solved and equal(ctrl, self.ctrl.data(), nu)):
                mj_fwdActuation(self.model, self.data)
                mj_fwdAcceleration(self.model, self.data)
            self.call(mj_fwdConstraint)
            self.has_solved = True
        self.ctrl.assign(ctrl, ctrl + nu)
        self.is_unfinished = True
        return 0

    cdef int step(self, sim, bint is_last) except -1:
        """`sim.step()`."""
        if not (self.attach(sim) and self.has_step):
            self.release()
            sim.step()
            return 0
        if is_last and self.has_positions and self.has_solved and self.d.ncon:
            self.data.contact.H[:] = 0  # as collision leaves it, and an earlier solve does not
        function = mj_step2 if self.has_positions else mj_step
        self.is_unfinished = self.has_positions = False
        return self.call(function)

    cdef int half_step(self, sim, str name) except -1:
        """`sim.step1()` or `sim.step2()`."""
        if not (self.attach(sim) and self.has_halves):
            self.release()
            getattr(sim, name)()
            return 0
        self.finish()
        self.has_positions = False
        return self.call(mj_step1 if name == "step1" else mj_step2)

    cdef object action_dim(self, owner):
        """A robot builds its bounds anew to count them."""
        size = self.kept.get(<size_t><void*>owner)
        if size is None:
            size = self.kept[<size_t><void*>owner] = owner.action_dim
        return size
