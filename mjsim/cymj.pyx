"""MjSim: one MuJoCo simulation."""

from cpython.buffer cimport (
    PyBUF_RECORDS_RO,
    PyBuffer_Release,
    PyObject_CheckBuffer,
    PyObject_GetBuffer,
)
from libc.math cimport fabs
from libc.string cimport memmove

from mjsim._core cimport capi
from mjsim._core.engine cimport Report, check, data_pointer, model_pointer, trap
from mjsim._core.stepping cimport advance, checked_substeps, recover, refresh

import copy

import mujoco
import numpy as np

from mjsim import _binary
from mjsim._core import names
from mjsim._core.errors import MujocoException
from mjsim._state import MjSimState
from mjsim._stored import FORMATS, check_format
from mjsim.gl._choice import check_backend

cdef double MAX_CONTROL = mujoco.mjMAXVAL


cdef struct Job:
    const mjModel* m
    mjData* d
    int number  # substeps, or a keyframe
    int divergence


cdef void step_task(void* argument) noexcept nogil:
    cdef Job* job = <Job*>argument
    job.divergence = advance(job.m, job.d, job.number)


cdef void forward_task(void* argument) noexcept nogil:
    cdef Job* job = <Job*>argument
    capi.mj_forward(job.m, job.d)


cdef void refresh_task(void* argument) noexcept nogil:
    cdef Job* job = <Job*>argument
    refresh(job.m, job.d)


cdef void reset_task(void* argument) noexcept nogil:
    cdef Job* job = <Job*>argument
    if job.number < 0:
        capi.mj_resetData(job.m, job.d)
    else:
        capi.mj_resetDataKeyframe(job.m, job.d, job.number)
    refresh_task(job)


cdef bint read_vector(values, double* out, int size) except -1:
    """Copies `values` if it is a packed float64 vector of `size` usable controls."""
    cdef Py_buffer view
    cdef int i
    if not PyObject_CheckBuffer(values):
        return False
    PyObject_GetBuffer(values, &view, PyBUF_RECORDS_RO)
    cdef bint fits = (
        view.ndim == 1 and view.shape[0] == size and view.format[0] == b"d"
        and (size < 2 or view.strides[0] == sizeof(double))
    )
    for i in range(size):
        fits = fits and fabs((<double*>view.buf)[i]) <= MAX_CONTROL
    if fits:
        memmove(out, view.buf, size * sizeof(double))
    PyBuffer_Release(&view)
    return fits


cdef class MjSim:
    """A model and its data, stepped and rendered without the GIL.

    `model` and `data` are the official `mujoco` objects. `step` advances `nsubsteps` physics
    steps. `backend` names the renderer behind `render`. One thread may use a sim at a time.
    """

    def __cinit__(self):
        self._guard = Guard()
        self._guard.closed = True  # until there is a model

    def __init__(self, model, data=None, nsubsteps=1, backend="cpu"):
        self.bind(model, data, nsubsteps, backend)
        self.run(refresh_task, 0)

    cdef int bind(self, model, data, nsubsteps, backend) except -1:
        if self.model is not None:
            raise RuntimeError("This simulation has a model already. Make a new MjSim.")
        self.m = model_pointer(model)
        if data is None:
            data = mujoco.MjData(model)
        self.d = data_pointer(data, model)
        self.nsubsteps = nsubsteps
        self.backend = check_backend(backend)
        self.model, self.data = model, data
        self._guard.closed = False
        return 0

    @property
    def nsubsteps(self):
        """Physics steps in one `step`."""
        return self.substeps

    @nsubsteps.setter
    def nsubsteps(self, value):
        self.substeps = checked_substeps(value)

    cdef int run(self, Task task, int number) except -1:
        cdef Job job = Job(self.m, self.d, number, -1)
        cdef Report report
        self._guard.enter()
        with nogil:
            trap(task, &job, &report)
        self._guard.leave()
        if report.failed:
            recover(self.d)
        elif job.divergence == capi.mjWARN_BADCTRL:
            raise MujocoException(
                f"data.ctrl[{self.d.warning[job.divergence].lastinfo}] is NaN, infinite or huge, "
                "so MuJoCo took one substep with no control. Check the policy's output."
            )
        elif job.divergence >= 0:
            cause = report.warning.decode(errors="replace") if report.warned else ""
            raise MujocoException(
                f"The simulation diverged. {cause} Call reset() or set_state() to go on; "
                "a smaller timestep or smaller forces may prevent it."
            )
        return check(&report)

    cdef int set_control(self, action) except -1:
        if read_vector(action, self.d.ctrl, self.m.nu):
            return 0
        action = np.array(action, dtype=np.float64)
        if action.shape != (self.m.nu,):
            raise ValueError(f"The action must have shape ({self.m.nu},), not {action.shape}.")
        if not read_vector(action, self.d.ctrl, self.m.nu):
            raise ValueError(f"The action has a NaN, infinite or huge value: {action}.")
        return 0

    def step(self, action=None):
        """Advances `nsubsteps` physics steps, after copying `action`, if given, to `data.ctrl`.

        Raises `MujocoException` on an engine error or when the simulation diverges.
        """
        if action is not None:
            self._guard.enter()
            try:
                self.set_control(action)
            finally:
                self._guard.leave()
        self.run(step_task, self.substeps)

    def forward(self):
        """Computes the derived fields of `data` for the current state."""
        self.run(forward_task, 0)

    def reset(self, keyframe=None):
        """Returns to the model's initial state, or to the keyframe of this name or id."""
        key = -1 if keyframe is None else names.find(self.model, "keyframe", keyframe)
        self.run(reset_task, key)

    def get_state(self):
        """Returns a copy of all that an exact replay needs."""
        self._guard.enter()
        try:
            return MjSimState(self.model, self.data)
        finally:
            self._guard.leave()

    def set_state(self, state):
        """Restores a state from `get_state`, and makes the derived fields current."""
        if not isinstance(state, MjSimState):
            raise TypeError(f"set_state needs what get_state returns, not {type(state).__name__}.")
        self._guard.enter()
        try:
            state._restore(self.model, self.data)
            self.run(refresh_task, 0)
        finally:
            self._guard.leave()

    cdef MjRenderContextOffscreen get_context(self):
        if self.context is None:
            self.context = MjRenderContextOffscreen(self, backend=self.backend)
        return self.context

    @property
    def render_context(self):
        """The `MjRenderContextOffscreen` behind `render`: its options, markers and uploads."""
        return self.get_context()

    def render(
        self, width, height, *, camera_name=None, camera_id=None, depth=False,
        segmentation=False, out=None,
    ):
        """Draws the current state. See `MjRenderContextOffscreen.render`."""
        return self.get_context().render_one(
            width, height, camera_name, camera_id, depth, segmentation, out
        )

    def render_cameras(self, width, height, cameras, *, depth=False, segmentation=False, out=None):
        """Draws several cameras in one call. See `MjRenderContextOffscreen.render_cameras`."""
        return self.get_context().render_many(width, height, cameras, depth, segmentation, out)

    def close(self):
        """Frees the renderer. Stepping and rendering then raise; `data` stays readable."""
        if self._guard.closed:
            return
        self._guard.enter()
        try:
            if self.context is not None:
                self.context.close()
            self._guard.closed = True
        finally:
            self._guard.leave()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def __copy__(self):
        # Two sims on one data would step each other.
        return copy.deepcopy(self)

    def __reduce__(self):
        self._guard.enter()
        self._guard.leave()
        stored = {
            "format": FORMATS["MjSim"],
            "guard": _binary.guard("MjSim", self.model, [self.data]),
            "data": self.data,
            "model": _binary.model_apart(self.model),
            "nsubsteps": self.substeps,
            "backend": self.backend,
            "view": None if self.context is None else self.context._settings(),
            "attributes": vars(self),
        }
        return _unpickle, (type(self),), stored

    def __setstate__(self, stored):
        check_format("MjSim", stored)
        data = stored["data"]
        if "guard" not in stored:
            _binary.mend(data)
        self.bind(stored.get("model") or data.model, data, stored["nsubsteps"], stored["backend"])
        vars(self).update(stored["attributes"])
        if stored["view"] is not None:
            self.get_context()._apply_settings(stored["view"])


def _unpickle(cls):
    return MjSim.__new__(cls)
