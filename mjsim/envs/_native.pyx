"""Episodes of a built-in task: action, physics, reward, observation and pixels in one visit."""

cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport isfinite
from libc.string cimport memset

from mjsim._batch.inputs cimport Actions, copy_action
from mjsim._batch.slots cimport Slots, Worker
from mjsim._core cimport capi
from mjsim._core.engine cimport call, data_pointer
from mjsim._core.stepping cimport advance, divergence
from mjsim.batch cimport MjSimBatch
from mjsim.envs._episodes cimport Episodes

import numpy as np

from mjsim.envs._twister import legacy_generator

cnp.import_array()


cdef extern from "mjsim/envs/tasks/tasks.h" nogil:
    ctypedef struct bitgen_t:
        pass

    ctypedef struct mjsim_notes:
        pass

    ctypedef struct mjsim_sim:
        capi.mjModel* m
        capi.mjData* d
        bitgen_t* bits
        mjsim_notes* notes
        int (*advance)(const capi.mjModel*, capi.mjData*, int) noexcept nogil
        int substeps
        bint thorough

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


cdef struct Job:
    void* episodes
    const Actions* actions
    bint thorough
    bint looks


cdef void visit(Worker* worker) noexcept nogil:
    (<NativeEpisodes>(<Job*>worker.argument).episodes).visit(worker)


cdef void start_task(void* worker) noexcept nogil:
    (<NativeEpisodes>(<Job*>(<Worker*>worker).argument).episodes).start(<Worker*>worker)


cdef void step_task(void* worker) noexcept nogil:
    (<NativeEpisodes>(<Job*>(<Worker*>worker).argument).episodes).take_step(<Worker*>worker)


cdef void look_task(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef void* episodes = (<Job*>worker.argument).episodes
    (<Episodes>episodes).eyes.look(worker, (<Episodes>episodes).b.began[worker.sim])


cdef struct Survey:
    const void* task
    mjsim_sim sim
    int[PARTS] counts
    mjsim_key[PARTS][MJSIM_MAX_KEYS] keys


cdef void survey_task(void* argument) noexcept nogil:
    cdef Survey* survey = <Survey*>argument
    cdef int part
    for part in range(PARTS):
        survey.counts[part] = mjsim_task_describe(survey.task, &survey.sim, part, survey.keys[part])


cdef bint keep_finite(double* values, Py_ssize_t count) noexcept nogil:
    """Replaces what is not finite by zero. Returns whether all was."""
    cdef bint finite = True
    cdef Py_ssize_t i
    for i in range(count):
        if not isfinite(values[i]):
            values[i], finite = 0, False
    return finite


cdef class NativeEpisodes(Episodes):
    """`task` is a `Recipe`, and the batch has the fields that it names."""

    cdef void* native
    cdef cnp.ndarray notes
    cdef cnp.ndarray bit_pointers
    cdef mjsim_notes* all_notes
    cdef bitgen_t** all_bits
    cdef int own_outputs
    cdef bint has_terrain

    def __init__(self, MjSimBatch batch not None, task, options, layout=None):
        cdef Slots slots = batch.open()
        self.make_task(slots, task)
        self.notes = np.zeros((slots.count, sizeof(mjsim_notes) // sizeof(double)))
        self.bit_pointers = np.zeros(slots.count, np.uintp)
        self.all_notes = <mjsim_notes*>cnp.PyArray_DATA(self.notes)
        self.all_bits = <bitgen_t**>cnp.PyArray_DATA(self.bit_pointers)
        self.own_outputs, self.has_terrain = len(task.outputs), "hfield_data" in task.expanded
        Episodes.__init__(self, batch, task, options, self.survey(slots), slots.m.nu)

    def __dealloc__(self):
        mjsim_task_delete(self.native)

    cdef int make_task(self, Slots slots, task) except -1:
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
            task.kind.encode(), slots.m, settings, len(numbers), error, ERROR_CHARS
        )
        if not self.native:
            raise ValueError(error.decode(errors="replace"))
        return 0

    cdef list survey(self, Slots slots):
        """Returns the layout, which the task gives by a dry run."""
        cdef Survey survey
        cdef mjsim_key key
        cdef int part, i
        survey.task = self.native
        survey.sim = mjsim_sim(
            <capi.mjModel*>slots.m, data_pointer(slots.data, slots.model), NULL, self.all_notes,
            advance, 1, False,
        )
        call(survey_task, &survey)
        layout = [{}, {}, {}]
        for part in range(PARTS):
            for i in range(survey.counts[part]):
                key = survey.keys[part][i]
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

    def set_generator(self, int sim, generator, seed):
        Episodes.set_generator(self, sim, generator, seed)
        capsule = generator.bit_generator.capsule
        self.all_bits[sim] = <bitgen_t*>PyCapsule_GetPointer(capsule, "BitGenerator")

    def _arrays(self):
        return {**Episodes._arrays(self), "notes": self.notes}

    cdef int play(self, cnp.ndarray ids, array, const Actions* actions) except -1:
        # Once the user reads a derived field of the batch, they all have to be right.
        cdef bint thorough = self.slots.outputs.count > self.own_outputs
        cdef bint looks = self.eyes is not None and self.eyes.context.is_native
        cdef Job job = Job(<void*>self, actions, thorough, looks)
        self.slots.each(ids, visit, &job)
        return 0 if looks or self.eyes is None else self.eyes.capture(ids, self.b.began)

    cdef void visit(self, Worker* worker) noexcept nogil:
        cdef int sim = worker.sim
        self.b.reward[sim], self.b.terminated[sim] = 0, False
        self.b.began[sim] = self.b.pending[sim]
        if self.b.pending[sim]:
            self.slots.flags[sim] = self.b.truncated[sim] = False
            if not self.slots.insist(worker, start_task):
                return
            self.b.steps[sim] = self.b.pending[sim] = self.b.seeded[sim] = 0
            if self.has_terrain and self.batch.context is not None:
                self.batch.context.reload(sim, capi.mjOBJ_HFIELD, 0)
        else:
            memset(
                self.step_info.rows + sim * self.step_info.width, 0,
                self.step_info.width * sizeof(double),
            )
            if not self.slots.flags[sim]:
                self.slots.attempt(worker, step_task)
            self.b.truncated[sim] = self.slots.flags[sim] or self.b.steps[sim] >= self.limit
        if not self.slots.flags[sim]:
            self.slots.save(worker)
        if (<Job*>worker.argument).looks:
            self.slots.insist(worker, look_task)

    cdef mjsim_sim view(self, Worker* worker) noexcept nogil:
        return mjsim_sim(
            &worker.m, worker.d, self.all_bits[worker.sim], self.all_notes + worker.sim, advance,
            self.batch.substeps, (<Job*>worker.argument).thorough,
        )

    cdef void start(self, Worker* worker) noexcept nogil:
        cdef mjsim_sim sim = self.view(worker)
        mjsim_task_start(self.native, &sim, self.b.seeded[worker.sim])
        self.slots.fail_if_diverged(worker, divergence(worker.d))
        self.observe(worker, &sim)

    cdef void take_step(self, Worker* worker) noexcept nogil:
        cdef mjsim_sim sim = self.view(worker)
        cdef mjsim_outcome outcome
        cdef int i = worker.sim
        cdef double* info = self.step_info.rows + i * self.step_info.width
        self.slots.load(worker)
        copy_action((<Job*>worker.argument).actions, worker.row, worker.d.ctrl)
        for _ in range(self.repeat):
            if not mjsim_task_step(self.native, &sim, &outcome, info):
                self.slots.fail_if_diverged(worker, divergence(worker.d))
                return
            if not (keep_finite(info, self.step_info.width) and isfinite(outcome.reward)):
                self.slots.fail(worker, "The reward is NaN or infinite.")
                return
            self.b.steps[i] += 1
            self.b.reward[i] += outcome.reward
            self.b.terminated[i] = outcome.terminated
            if outcome.terminated or self.b.steps[i] >= self.limit:
                break
        self.observe(worker, &sim)

    cdef void observe(self, Worker* worker, mjsim_sim* sim) noexcept nogil:
        cdef double* values = self.observations.rows + worker.sim * self.observations.width
        cdef double* info = self.start_info.rows + worker.sim * self.start_info.width
        mjsim_task_observe(self.native, sim, values, info)
        if not (
            keep_finite(values, self.observations.width) & keep_finite(info, self.start_info.width)
        ):
            self.slots.fail(worker, "The observation is NaN or infinite.")
