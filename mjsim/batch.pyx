"""MjSimBatch: many simulations of one model, stepped and rendered on a pool of threads."""

from cpython.object cimport PyObject_GenericSetAttr
from libc.string cimport memcpy

from mjsim._batch.columns cimport Column, locate
from mjsim._batch.inputs cimport Actions, copy_action, read_actions
from mjsim._batch.slots cimport Worker
from mjsim._core cimport capi
from mjsim._core.stepping cimport advance, checked_substeps, divergence, refresh

import copy
import difflib
import operator

import mujoco
import numpy as np

from mjsim import _binary
from mjsim._batch import parameters
from mjsim._batch.columns import DATA_MEMBERS
from mjsim._core import names
from mjsim._state import _PARTS, MjSimState
from mjsim._stored import FORMATS, check_format
from mjsim.cymj import MjSim
from mjsim.gl._choice import check_backend


cdef struct Job:
    void* slots
    Task task
    int number  # substeps, or a keyframe
    bint observe
    const Actions* actions
    const Column* column


cdef void visit(Worker* worker) noexcept nogil:
    cdef Job* job = <Job*>worker.argument
    if (<Slots>job.slots).attempt(worker, job.task):
        (<Slots>job.slots).save(worker)


cdef void step_task(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Job* job = <Job*>worker.argument
    (<Slots>job.slots).load(worker)
    if job.actions:
        copy_action(job.actions, worker.row, worker.d.ctrl)
    if advance(&worker.m, worker.d, job.number) < 0 and job.observe:
        capi.mj_step1(&worker.m, worker.d)
    (<Slots>job.slots).fail_if_diverged(worker, divergence(worker.d))


cdef void forward_task(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    (<Slots>(<Job*>worker.argument).slots).load(worker)
    capi.mj_forward(&worker.m, worker.d)


cdef void refresh_task(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    (<Slots>(<Job*>worker.argument).slots).load(worker)
    refresh(&worker.m, worker.d)


cdef void reset_task(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Job* job = <Job*>worker.argument
    (<Slots>job.slots).flags[worker.sim] = False
    if job.number < 0:
        capi.mj_resetData(&worker.m, worker.d)
    else:
        capi.mj_resetDataKeyframe(&worker.m, worker.d, job.number)
    refresh(&worker.m, worker.d)


cdef void bind_visit(Worker* worker) noexcept nogil:
    """Fills a new output's row, and leaves the state and the other outputs as they are."""
    cdef Job* job = <Job*>worker.argument
    cdef const Column* column = job.column
    if (<Slots>job.slots).datas or (<Slots>job.slots).attempt(worker, refresh_task):
        memcpy(column.rows + worker.sim * column.size, locate(column, worker.d), column.size)


cdef object read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view


cdef class MjSimBatch:
    """`count` simulations of `model`, each equal bit for bit to a lone `MjSim`.

    The fields of `mujoco.MjData` are attributes with a leading axis of `count`: writeable views
    for the state (`qpos`, `qvel`, `ctrl`, ...), read-only ones for derived fields (`xpos`,
    `sensordata`, ...). `threads` defaults to the cores that the process may use. Wherever `ids`
    is taken, it is a list of distinct indices or a boolean mask, and None means all.
    """

    def __init__(self, model, count, nsubsteps=1, threads=None, backend="cpu", device_id=None):
        if self.slots is not None:
            raise RuntimeError("This batch has a model already. Make a new MjSimBatch.")
        self.nsubsteps = nsubsteps
        self.backend, self.device_id = check_backend(backend), device_id
        self.slots, self.threads_asked = Slots(model, count, threads), threads
        self.views = {}
        start = 0
        for name, bit in _PARTS.items():
            end = start + mujoco.mj_stateSize(model, bit)
            shape = np.shape(getattr(self.slots.data, name))
            self.views[name] = self.slots.state[:, start:end].reshape(count, *shape)
            start = end
        if mujoco.mjtSensor.mjSENS_RANGEFINDER in model.sensor_type:
            self.bind_output("sensordata")  # pictures show the rays

    cdef Slots open(self):
        if self.slots is None:
            raise RuntimeError("This batch has no model. Make it with MjSimBatch(model, count).")
        return self.slots

    def __len__(self):
        return self.open().count

    @property
    def model(self):
        """The model that was given. An edit shows in every simulation, except where expanded."""
        return self.open().model

    @property
    def threads(self):
        """The number of threads at work, the caller's included."""
        return self.open().threads

    @property
    def nsubsteps(self):
        """Physics steps in one `step`."""
        return self.substeps

    @nsubsteps.setter
    def nsubsteps(self, value):
        self.substeps = checked_substeps(value)

    @property
    def state(self):
        """A writeable row for each simulation, laid out as `MjSimState.flatten()`."""
        return self.open().state.view()

    @property
    def failed(self):
        """Which simulations have diverged or met an error since their last reset or `set_state`."""
        return read_only(self.open().failed)

    @property
    def errors(self):
        """MuJoCo's message for each failed simulation, in a dict by id."""
        return self.open().errors()

    def __getattr__(self, name):
        if self.views is not None:
            if name in self.views:
                return self.views[name]
            if name in DATA_MEMBERS:
                return self.bind_output(name)
        close = difflib.get_close_matches(name, [*DATA_MEMBERS, "time"])
        if name in parameters.MODEL_MEMBERS:
            close = [f"expand({name!r})"]
        elif name == "contact" or name.startswith("efc_"):  # their sizes vary
            close = [f"get_sim(i).data.{name}"]
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise AttributeError(f"MjSimBatch has no attribute {name!r}.{hint}")

    def __setattr__(self, name, value):
        if name in _PARTS or name == "state":
            getattr(self, name)[...] = value
        elif name in DATA_MEMBERS:
            raise AttributeError(f"MuJoCo computes {name}. Write the state, then call forward().")
        elif name in parameters.MODEL_MEMBERS:
            raise AttributeError(f"{name} belongs to the model. Write to expand({name!r}).")
        else:
            PyObject_GenericSetAttr(self, name, value)

    def __dir__(self):
        return sorted({*dir(type(self)), *vars(self), *_PARTS, *DATA_MEMBERS})

    cdef object bind_output(self, str name):
        cdef Job job
        cdef Column column
        self.slots.enter()
        try:
            rows = self.slots.outputs.add(name)
            rows[...] = 0
            column = self.slots.outputs.describe(name, rows)
            job.slots, job.column = <void*>self.slots, &column
            self.slots.each(self.slots.everyone, bind_visit, &job)
        finally:
            self.slots._guard.leave()
        return self.views.setdefault(name, read_only(rows))

    def expand(self, name):
        """Gives each simulation its own values of a model field, and returns them to be edited.

        `name` is as in `mujoco.MjModel`: "body_mass", "geom_rgba", "opt.gravity",
        "vis.headlight.diffuse". The array has a leading axis for the simulations, and begins as
        copies of the model's value.
        """
        self.open().enter()
        try:
            return parameters.expand(self.slots, name).view()
        finally:
            self.slots._guard.leave()

    def set_const(self, ids=None):
        """Runs `mj_setConst` for each simulation, as edits of masses, sizes and frames need."""
        self.open().enter()
        try:
            parameters.set_const(self.slots, self.slots.select(ids))
        finally:
            self.slots._guard.leave()

    cdef int run(self, Task task, ids, int number) except -1:
        cdef Job job = Job(<void*>self.slots, task, number, False, NULL, NULL)
        return self.open().each(self.slots.select(ids), visit, &job)

    def step(self, actions=None, *, ids=None, observe=False):
        """Advances `nsubsteps` physics steps, after copying `actions`, if given, to `ctrl`.

        `actions` has a row for each of `ids`. As after `mj_step`, derived fields are one substep
        old; `observe` brings those that depend on position and velocity up to date. A simulation
        that diverges raises nothing: see `failed`.
        """
        cdef Actions controls
        cdef Job job = Job(<void*>self.slots, step_task, self.substeps, observe, NULL, NULL)
        ids = self.open().select(ids)
        if actions is not None:
            actions = read_actions(actions, ids, self.slots.m.nu, True, &controls)
            job.actions = &controls
        self.slots.each(ids, visit, &job)

    def forward(self, ids=None):
        """Computes the derived fields for the current state."""
        self.run(forward_task, ids, 0)

    def reset(self, ids=None, *, keyframe=None):
        """Returns to the model's initial state, or to the keyframe of this name or id."""
        key = -1 if keyframe is None else names.find(self.model, "keyframe", keyframe)
        self.run(reset_task, ids, key)

    cdef object data_of(self, index):
        """Returns a data, not to be kept, that holds the state of one simulation."""
        cdef int sim = self.slots.select([operator.index(index)])[0]
        data = self.slots.own_data[sim] if self.slots.datas else self.slots.data
        mujoco.mj_setState(self.model, data, self.slots.state[sim], capi.mjSTATE_INTEGRATION)
        return data

    def get_state(self, index):
        """Returns one simulation's `MjSimState`, which also serves a lone `MjSim`."""
        self.open().enter()
        try:
            return MjSimState(self.model, self.data_of(index))
        finally:
            self.slots._guard.leave()

    def set_state(self, states, ids=None):
        """Restores one `MjSimState` to all of `ids`, or a list with a state for each."""
        ids = self.open().select(ids)
        if isinstance(states, MjSimState):
            states = [states] * len(ids)
        if not isinstance(states, (list, tuple)) or not all(
            [isinstance(state, MjSimState) for state in states]
        ):
            raise TypeError("set_state needs what get_state returns, or a list of those.")
        if len(states) != len(ids):
            raise ValueError(f"set_state needs one state or {len(ids)}, not {len(states)}.")
        self.slots.enter()
        try:
            vectors = {}
            for state in states:  # refuses another model's state before any is changed
                if id(state) not in vectors:
                    vectors[id(state)] = state._restore(self.model, self.slots.data)
            for sim, state in zip(ids, states):
                if self.slots.datas:
                    state._restore(self.model, self.slots.own_data[sim])
                self.slots.state[sim] = vectors[id(state)]
            self.slots.failed[ids] = False
            self.run(refresh_task, ids, 0)
        finally:
            self.slots._guard.leave()

    def get_sim(self, index):
        """Returns an independent `MjSim` with one simulation's parameters and state."""
        state = self.get_state(index)
        model = copy.copy(self.model)
        self._impose(index, model)
        sim = MjSim(model, nsubsteps=self.substeps, backend=self.backend)
        sim.set_state(state)
        return sim

    def _impose(self, int index, model):
        parameters.impose(self.slots, index, model)

    cdef BatchRenderContext get_context(self):
        if self.context is None:
            self.context = BatchRenderContext(self.open(), self.backend, self.device_id)
        return self.context

    @property
    def render_context(self):
        """The settings of all pictures: `cam`, `vopt`, `flags`, markers, overlays and uploads."""
        return self.get_context()

    def render(
        self, width, height, *, camera_name=None, camera_id=None, depth=False,
        segmentation=False, ids=None, out=None,
    ):
        """As `MjSim.render`, but each result has a leading axis with a picture for each id."""
        return self.get_context()._render(
            width, height, camera_name, camera_id, ids, depth, segmentation, out
        )

    def render_cameras(
        self, width, height, cameras, *, depth=False, segmentation=False, ids=None, out=None
    ):
        """As `render`, for a list of camera names or ids: results begin `(ids, cameras)`."""
        return self.get_context()._render_cameras(
            width, height, cameras, ids, depth, segmentation, out
        )

    def close(self):
        """Ends the threads and frees the renderers. Views already taken stay readable."""
        if self.slots is None or self.slots._guard.closed:
            return
        self.slots._guard.enter()
        try:
            if self.context is not None:
                self.context.close()
            self.slots.close()
        finally:
            self.slots._guard.leave()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def __reduce__(self):
        self.open()._guard.enter()
        self.slots._guard.leave()
        stored = {
            "format": FORMATS["MjSimBatch"],
            "guard": _binary.guard("MjSimBatch", self.model, self.slots.own_data or ()),
            "arguments": (
                self.model, len(self), self.substeps, self.threads_asked, self.backend,
                self.device_id,
            ),
            "state": self.slots.state,
            "parameters": self.slots.parameters.arrays,
            "outputs": self.slots.outputs.arrays,
            "failed": self.slots.failed,
            "errors": self.errors,
            "own_data": self.slots.own_data,
            "view": None if self.context is None else self.context._settings(),
            "attributes": vars(self),
        }
        return _unpickle, (type(self),), stored

    def __setstate__(self, stored):
        check_format("MjSimBatch", stored)
        if "guard" not in stored:
            for data in stored["own_data"] or ():
                _binary.mend(data)
        MjSimBatch.__init__(self, *stored["arguments"])
        self.slots.state[...] = stored["state"]
        self.slots.failed[...] = stored["failed"]
        for sim, message in stored["errors"].items():
            self.slots.messages[sim] = message.encode()
        for name, rows in stored["parameters"].items():
            self.slots.parameters.add(name)[...] = rows
        for name, rows in stored["outputs"].items():
            self.slots.outputs.add(name)[...] = rows
            self.views[name] = read_only(self.slots.outputs.arrays[name])
        for data, original in zip(self.slots.own_data or (), stored["own_data"] or ()):
            mujoco.mj_copyData(data, self.model, original)
        vars(self).update(stored["attributes"])
        if stored["view"] is not None:
            self.get_context()._apply_settings(stored["view"])


def _unpickle(cls):
    return MjSimBatch.__new__(cls)
