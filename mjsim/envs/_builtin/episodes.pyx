"""Episodes of a built-in task: action, physics, reward and observation in one visit."""

cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport isfinite
from libc.string cimport memset

from mjsim._batch.replay cimport Trail, advance
from mjsim._batch.state cimport Ids, BatchState, Worker, ids_in
from mjsim._core cimport capi
from mjsim._core.checks cimport Actions
from mjsim._core.engine cimport call, data_pointer
from mjsim._core.stepping cimport divergence
from mjsim.batch cimport MjSimBatch
from mjsim.envs._episodes cimport Episodes

import numpy as np

from mjsim._core.release import FORWARD_SETS_WARM_START
from mjsim.envs._builtin.legacy_random import legacy_generator

cnp.import_array()

cdef bint forward_sets_warm_start = FORWARD_SETS_WARM_START


cdef extern from "mjsim/envs/_builtin/c_api.h" nogil:
    ctypedef struct bitgen_t:
        pass

    ctypedef struct mjsim_task_state:
        pass

    ctypedef struct mjsim_sim:
        capi.mjModel* m
        capi.mjData* d
        bitgen_t* rng
        mjsim_task_state* task_state
        Trail* trail
        int (*advance)(const capi.mjModel*, capi.mjData*, Trail*, int) noexcept nogil
        int substeps
        bint all_fields
        bint forward_sets_warm_start
        int edited_type
        int edited_id

    ctypedef struct mjsim_setting:
        const char* name
        double value

    ctypedef struct mjsim_key:
        const char* name
        int size
        int columns

    ctypedef struct mjsim_outcome:
        double reward
        bint terminated

    enum:
        MJSIM_SCALAR
        MJSIM_VECTOR
        MJSIM_MAX_KEYS

    void* mjsim_task_new(
        const char* kind, const capi.mjModel* m, const mjsim_setting* settings, int count,
        char* error, int size,
    )
    void mjsim_task_delete(void* task)
    int mjsim_task_describe(const void* task, mjsim_sim* sim, int part, mjsim_key* keys)
    void mjsim_task_start(const void* task, mjsim_sim* sim, int seeded)
    bint mjsim_task_step(const void* task, mjsim_sim* sim, mjsim_outcome* outcome, double* info)
    void mjsim_task_observe(const void* task, mjsim_sim* sim, double* observation, double* info)

cdef enum:
    MAX_SETTINGS = 32
    ERROR_CHARS = 256
    PARTS = 3  # the observation, the start's info and the step's


cdef struct StepArguments:
    void* episodes
    const Actions* actions
    bint all_fields


cdef inline void* episodes_of(void* worker) noexcept nogil:
    return (<StepArguments*>(<Worker*>worker).argument).episodes


cdef void visit(Worker* worker) noexcept nogil:
    (<BuiltinEpisodes>episodes_of(worker)).visit(worker)


cdef void run_start(void* worker) noexcept nogil:
    (<BuiltinEpisodes>episodes_of(worker)).start(<Worker*>worker)


cdef void run_step(void* worker) noexcept nogil:
    (<BuiltinEpisodes>episodes_of(worker)).take_step(<Worker*>worker)


cdef struct Edit:  # an asset that the start of an episode has changed
    int objtype  # 0 for none
    int index


cdef struct Layout:
    const void* task
    mjsim_sim sim
    int[PARTS] counts
    mjsim_key[PARTS][MJSIM_MAX_KEYS] keys


cdef void run_describe(void* argument) noexcept nogil:
    cdef Layout* found = <Layout*>argument
    cdef int part
    for part in range(PARTS):
        found.counts[part] = mjsim_task_describe(found.task, &found.sim, part, found.keys[part])


cdef bint keep_finite(double* values, Py_ssize_t count) noexcept nogil:
    """Replaces what is not finite by zero. Returns whether all was."""
    cdef bint finite = True
    cdef Py_ssize_t i
    for i in range(count):
        if not isfinite(values[i]):
            values[i], finite = 0, False
    return finite


cdef class BuiltinEpisodes(Episodes):
    """`task` is a `TaskSpec`, and the batch has the fields that it names."""

    cdef void* native
    cdef cnp.ndarray task_state_array
    cdef cnp.ndarray rng_pointers
    cdef mjsim_task_state* task_states
    cdef bitgen_t** rngs
    cdef int own_outputs
    cdef cnp.ndarray edit_array
    cdef Edit* edits

    def __init__(self, MjSimBatch batch not None, task, options, layout=None):
        cdef BatchState batch_state = batch.open()
        self.make_task(batch_state, task)
        self.task_state_array = np.zeros((len(batch), sizeof(mjsim_task_state) // sizeof(double)))
        self.rng_pointers = np.zeros(batch_state.count, np.uintp)
        self.task_states = <mjsim_task_state*>cnp.PyArray_DATA(self.task_state_array)
        self.rngs = <bitgen_t**>cnp.PyArray_DATA(self.rng_pointers)
        self.edit_array = np.zeros((batch_state.count, 2), np.intc)
        self.edits = <Edit*>cnp.PyArray_DATA(self.edit_array)
        self.own_outputs = len(task.outputs)
        layout = self.describe_layout(batch_state)
        Episodes.__init__(self, batch, task, options, layout, batch_state.m.nu)

    def __dealloc__(self):
        mjsim_task_delete(self.native)

    cdef int make_task(self, BatchState batch_state, task) except -1:
        cdef mjsim_setting[MAX_SETTINGS] settings
        cdef char[ERROR_CHARS] error
        cdef int i
        numbers = [
            (name.encode(), number) for name, value in task.settings.items()
            for number in np.ravel(value).tolist()
        ][:MAX_SETTINGS]
        for i, (name, number) in enumerate(numbers):
            settings[i] = mjsim_setting(name, number)
        self.native = mjsim_task_new(
            task.kind.encode(), batch_state.m, settings, len(numbers), error, ERROR_CHARS
        )
        if not self.native:
            raise ValueError(error.decode(errors="replace"))
        return 0

    cdef list describe_layout(self, BatchState batch_state):
        """Returns the layout, which the task gives by a dry run."""
        cdef Layout found
        cdef mjsim_key key
        cdef int part, i
        found.task = self.native
        found.sim = mjsim_sim(
            <capi.mjModel*>batch_state.m, data_pointer(batch_state.data, batch_state.model), NULL,
            self.task_states, NULL, NULL, 1, False, forward_sets_warm_start, capi.mjOBJ_UNKNOWN, 0,
        )
        call(batch_state._guard, run_describe, &found, found.sim.d)
        layout = [{}, {}, {}]
        for part in range(PARTS):
            for i in range(found.counts[part]):
                key = found.keys[part][i]
                shape = [] if key.columns == MJSIM_SCALAR else [key.size]
                if key.columns > MJSIM_VECTOR:
                    shape = [key.size // key.columns, key.columns]
                layout[part][key.name.decode()] = tuple(shape)
        return layout

    @property
    def max_seed(self):
        return 2**32 - 1 if self.task.legacy_random else Episodes.max_seed

    def new_generator(self, seed):
        if not self.task.legacy_random:
            return Episodes.new_generator(self, seed)
        return legacy_generator(seed), -1 if seed is None else seed

    cdef int assign_generator(self, int sim, generator, seed) except -1:
        capsule = generator.bit_generator.capsule
        self.rngs[sim] = <bitgen_t*>PyCapsule_GetPointer(capsule, "BitGenerator")
        return Episodes.assign_generator(self, sim, generator, seed)

    def _arrays(self):
        return {**Episodes._arrays(self), "task_state": self.task_state_array}

    cdef int step_or_reset(self, cnp.ndarray ids, array, const Actions* actions) except -1:
        # Once the user reads a derived field of the batch, they all have to be right. A first read
        # takes the field from a simulation's own data as it is.
        cdef bint all_fields = (
            self.batch_state.outputs.count > self.own_outputs or self.batch_state.datas != NULL
        )
        cdef StepArguments arguments = StepArguments(<void*>self, actions, all_fields)
        try:
            return self.batch_state.each(ids_in(ids), visit, &arguments)
        finally:
            self.upload_edits(ids_in(ids))

    cdef int upload_edits(self, Ids ids) except -1:
        cdef int row, sim
        cdef Edit edit
        for row in range(ids.count):
            sim = ids.values[row]
            if self.edits[sim].objtype:
                edit, self.edits[sim].objtype = self.edits[sim], 0
                if self.batch.context is not None:
                    self.batch.context.reload(edit.objtype, edit.index, (sim,))
        return 0

    cdef void visit(self, Worker* worker) noexcept nogil:
        cdef int sim = worker.sim
        self.counters.reward[sim], self.counters.terminated[sim] = 0, False
        self.counters.began[sim] = self.counters.pending[sim]
        if self.counters.pending[sim]:
            self.batch_state.flags[sim] = self.counters.truncated[sim] = False
            if not self.batch_state.run_or_raise(worker, run_start):
                return
            self.counters.steps[sim] = self.counters.pending[sim] = self.counters.seeded[sim] = 0
        else:
            memset(
                self.step_info.rows + sim * self.step_info.width, 0,
                self.step_info.width * sizeof(double),
            )
            if not self.batch_state.flags[sim]:
                self.batch_state.run_or_fail(worker, run_step)
            self.counters.truncated[sim] = (
                self.batch_state.flags[sim] or self.counters.steps[sim] >= self.limit
            )
        if not self.batch_state.flags[sim]:
            self.batch_state.save(worker)

    cdef mjsim_sim view(self, Worker* worker) noexcept nogil:
        return mjsim_sim(
            &worker.m, worker.d, self.rngs[worker.sim], self.task_states + worker.sim,
            &worker.trail, advance, self.batch.substeps,
            (<StepArguments*>worker.argument).all_fields, forward_sets_warm_start,
            capi.mjOBJ_UNKNOWN, 0,
        )

    cdef void start(self, Worker* worker) noexcept nogil:
        cdef mjsim_sim sim = self.view(worker)
        mjsim_task_start(self.native, &sim, self.counters.seeded[worker.sim])
        worker.trail.steps = 0  # those that let it settle came before the last pass
        self.edits[worker.sim] = Edit(sim.edited_type, sim.edited_id)
        self.batch_state.fail_if_diverged(worker, divergence(worker.d))
        self.observe(worker, &sim)

    cdef void take_step(self, Worker* worker) noexcept nogil:
        cdef mjsim_sim sim = self.view(worker)
        cdef mjsim_outcome outcome
        cdef int i = worker.sim
        cdef double* info = self.step_info.rows + i * self.step_info.width
        self.batch_state.begin_trail(worker, (<StepArguments*>worker.argument).actions)
        for _ in range(self.repeat):
            if not mjsim_task_step(self.native, &sim, &outcome, info):
                self.batch_state.fail_if_diverged(worker, divergence(worker.d))
                return
            if not (keep_finite(info, self.step_info.width) and isfinite(outcome.reward)):
                self.batch_state.fail(worker, "The reward is NaN or infinite.")
                return
            self.counters.steps[i] += 1
            self.counters.reward[i] += outcome.reward
            self.counters.terminated[i] = outcome.terminated
            if outcome.terminated or self.counters.steps[i] >= self.limit:
                break
        self.observe(worker, &sim)

    cdef void observe(self, Worker* worker, mjsim_sim* sim) noexcept nogil:
        cdef double* values = self.observations.rows + worker.sim * self.observations.width
        cdef double* info = self.start_info.rows + worker.sim * self.start_info.width
        mjsim_task_observe(self.native, sim, values, info)
        if not (
            keep_finite(values, self.observations.width) & keep_finite(info, self.start_info.width)
        ):
            self.batch_state.fail(worker, "The observation is NaN or infinite.")
