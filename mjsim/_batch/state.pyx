"""Many simulations of one scene, and the threads that visit them.

A simulation is a row of state and a row of each per-simulation field. A worker loads it into an
mjData that serves many, so memory grows with the threads and the variants, and hardly with the
simulations.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdio cimport snprintf
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memmove, strstr

from mjsim._batch.columns cimport Column, attach, locate
from mjsim._batch.replay cimport MJSIM_NO_PASS, MJSIM_REFRESH
from mjsim._batch.state_parts cimport Part, get_state
from mjsim._core cimport capi
from mjsim._core.checks cimport copy_action, whole
from mjsim._core.engine cimport check, data_pointer, merge_report, trap
from mjsim._core.pool cimport Pool, destroy_pool, start_pool
from mjsim._core.stepping cimport refresh

import ctypes

import mujoco
import numpy as np

from mjsim._batch import state_layout
from mjsim._batch.async_guard import AsyncGuard
from mjsim._batch.references import BatchReferences
from mjsim._batch.structure import Structure
from mjsim._batch.variants import read_models
from mjsim._core import cpus, references
from mjsim._core.checks import read_ids
from mjsim._core.engine import new_data
from mjsim._core.errors import MujocoException
from mjsim._core.release import require

cnp.import_array()


cdef extern from "mjsim/_batch/callbacks.h" nogil:
    bint mjsim_skips_clock
    bint mjsim_has_callbacks()
    void mjsim_borrow_clock()
    void mjsim_return_clock()

MAX_SIMULATIONS = 1 << 20
MAX_THREADS = 1024
CALLBACKS = ("control", "passive", "sensor", "contactfilter", "act_dyn", "act_gain", "act_bias")


cdef struct Loop:
    void* batch_state
    const int* ids
    const int* order  # of the rows, or NULL for their own
    Visit visit
    void* argument


cdef void visit_row(void* argument, int thread, int turn) noexcept nogil:
    global mjsim_skips_clock
    cdef Loop* loop = <Loop*>argument
    cdef int row = loop.order[turn] if loop.order else turn
    cdef Worker* worker = (<BatchState>loop.batch_state).workers + thread
    worker.row, worker.argument = row, loop.argument
    (<BatchState>loop.batch_state).assign(worker, loop.ids[row])
    mjsim_skips_clock = True
    loop.visit(worker)
    mjsim_skips_clock = False


cdef cnp.ndarray order_by_variant(Variants variants, Ids ids):
    """Sorts the rows, so that a thread keeps one variant's model and assets in its caches."""
    cdef cnp.ndarray result = np.zeros(ids.count + variants.count + 1, np.intc)
    cdef int* order = <int*>cnp.PyArray_DATA(result)
    cdef int* starts = order + ids.count
    cdef int row, variant
    for row in range(ids.count):
        starts[variants.of[ids.values[row]] + 1] += 1
    for variant in range(variants.count):
        starts[variant + 1] += starts[variant]
    for row in range(ids.count):
        variant = variants.of[ids.values[row]]
        order[starts[variant]] = row
        starts[variant] += 1
    return result


cdef void load_and_refresh(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    (<BatchState>worker.argument).load(worker)
    refresh(&worker.m, worker.d)


cdef void fill_own_data(Worker* worker) noexcept nogil:
    (<BatchState>worker.argument).run_or_fail(worker, load_and_refresh)


cdef void* allocate(size_t count, size_t size) except NULL:
    cdef void* memory = calloc(count, size)
    if not memory:
        raise MemoryError()
    return memory


cdef int refuse_python_callbacks() except -1:
    for name in CALLBACKS:
        callback = getattr(mujoco, f"get_mjcb_{name}")()
        if callback is not None and not isinstance(callback, ctypes._CFuncPtr):
            raise ValueError(
                f"A batch cannot call the Python function in mjcb_{name}. Remove it with "
                f"mujoco.set_mjcb_{name}(None), or install a C function through ctypes."
            )
    return 0


cdef class BatchState:
    def __cinit__(self, models, count, threads):
        require("batches")
        models = read_models(models)
        count = whole("The number of simulations", count)
        if not 1 <= count <= MAX_SIMULATIONS:
            raise ValueError(f"A batch holds 1 to {MAX_SIMULATIONS:,} simulations, not {count}.")
        if threads is None:
            threads = min(cpus.available(), MAX_THREADS)
        self.count = count
        self.threads = min(whole("threads", threads, 1, MAX_THREADS, bools=True), count)
        self._guard = AsyncGuard()
        self.variants = variants = Variants(models, count)
        self.model, self.data, self.m = models[0], variants.datas[0], self.variants.m[0]
        self.parameters = Columns(models, variants.assignment)
        self.outputs = Columns(variants.datas, variants.assignment, variants.datas.distinct)
        self.textures = Textures(variants, self.parameters)
        self.everyone = np.arange(count, dtype=np.int32)

        self.nstate = capi.mj_stateSize(self.m, capi.mjSTATE_INTEGRATION)
        self.state = np.empty((count, self.nstate))
        self.rows = <double*>cnp.PyArray_DATA(self.state)
        for variant, sims in variants.groups(self.everyone):
            first = self.state[sims[0]]
            mujoco.mj_getState(
                models[variant], variants.datas[variant], first, capi.mjSTATE_INTEGRATION
            )
            self.state[sims] = first
        self.replay = Replay(self.state)
        self.parts = state_layout.parts(self.model, self.data)
        self.ctrl_start = state_layout.spans(self.model)["ctrl"].start
        self.failed, self.messages = np.zeros(count, bool), np.zeros(count, f"S{MESSAGE_CHARS}")
        self.flags = <char*>cnp.PyArray_DATA(self.failed)
        self.texts = <char*>cnp.PyArray_DATA(self.messages)

        self.workers = <Worker*>allocate(self.threads, sizeof(Worker))
        cdef int i
        for i in range(self.threads):
            self.workers[i].index = i
            self.workers[i].scratch = <mjData**>allocate(len(models), sizeof(mjData*))
            self.workers[i].trail.parts = cnp.PyArray_DATA(self.parts)
            self.workers[i].trail.checkpoint = <double*>allocate(self.nstate, sizeof(double))
        self.scratch, self.browsed = {}, {}
        self.provide_scratch(variants.assignment)
        self.claim()

    def __dealloc__(self):
        destroy_pool(<Pool*>self.pool)
        for i in range(self.threads if self.workers else 0):
            free(self.workers[i].scratch)
            free(self.workers[i].trail.checkpoint)
        free(self.workers)
        free(self.datas)

    def close(self):
        destroy_pool(<Pool*>self.pool)
        self.pool = NULL
        self._guard.close()

    cpdef cnp.ndarray select(self, ids):
        return self.everyone if ids is None else read_ids(ids, self.count)

    cdef Guard claim(self):
        """Returns the guard, for a `with` around each call, once the batch is fit to run."""
        if mjsim_has_callbacks():
            refuse_python_callbacks()
        if self.parameters.count:
            self.check_parameters()
        if self.browsed and not self._guard.depth:
            for name in [name for name, view in self.browsed.items() if view() is None]:
                del self.browsed[name]
                self.outputs.remove(name)
        if not self.datas and self.variants.needs_own_data():
            self._separate()
        return self._guard

    cdef int provide_scratch(self, chosen) except -1:
        cdef int variant, i
        for variant in set(chosen.tolist()) - self.scratch.keys():
            model = self.variants.models[variant]
            datas = [new_data(model) for _ in range(self.threads)]
            for i in range(self.threads):
                self.workers[i].scratch[variant] = data_pointer(datas[i], model)
            self.scratch[variant] = datas
        return 0

    def set_variant(self, cnp.ndarray ids, cnp.ndarray chosen):
        """Gives `ids` the models and all the parameters of these variants, and leaves the state."""
        cdef int sim
        models, own = self.variants.models, {}
        self.provide_scratch(chosen)  # what can fail comes first
        for sim, variant in zip(ids.tolist(), chosen.tolist()) if self.datas else ():
            if variant != self.variants.of[sim]:
                own[sim] = new_data(models[variant]), models[variant]
        for sim, (data, model) in own.items():
            self.datas[sim], self.own_data[sim] = data_pointer(data, model), data
        self.variants.assign(ids, chosen)
        self.textures.restore(ids)
        self.parameters.restore(ids)

    cdef int check_parameters(self) except -1:
        """Refuses a changed structure, and notes the simulations whose ids lead nowhere."""
        self._guard.require_available()
        if self.watched != self.parameters.count:
            expanded = self.parameters.unpadded()
            rules = references.concerning(references.STEPPING, expanded)
            self.references = BatchReferences(rules, expanded, self.variants)
            self.structure = Structure(self.variants, expanded)
            self.watched = self.parameters.count
        self.structure.update()
        if self.structure.count and self.structure.fault is not None:
            raise ValueError(self.structure.fault)
        if self.references.update():
            self.fault_texts = NULL
            if found := self.references.faults:
                common = found.get(references.SHARED, "")
                self.faults = np.full(self.count, common, self.messages.dtype)
                for sim in found.keys() - {references.SHARED}:
                    self.faults[sim] = found[sim]
                self.fault_texts = cnp.PyArray_BYTES(self.faults)
        return 0

    cdef int require_steppable(self, int sim) except -1:
        if self.fault_texts and self.faults[sim]:
            raise MujocoException(self.faults[sim].decode())
        return 0

    def _separate(self):
        """Gives each simulation a data of its own."""
        with self._guard:
            models = [self.variants.model_of(sim) for sim in range(self.count)]
            self.own_data = [new_data(model) for model in models]
            self.datas = <mjData**>allocate(self.count, sizeof(mjData*))
            for i, data in enumerate(self.own_data):
                self.datas[<int>i] = data_pointer(data, models[i])
            self.each(ids_in(self.everyone), fill_own_data, <void*>self)

    cdef int each(self, Ids ids, Visit visit, void* argument) except -1:
        """Calls `visit` for each of `ids`, on all threads. The caller holds the guard."""
        cdef Loop loop = Loop(<void*>self, ids.values, NULL, visit, argument)
        cdef Report* summary = &self.workers[0].summary
        cdef int i, done = 0
        self.browsing = False
        if self.variants.count > 1:
            order = order_by_variant(self.variants, ids)
            loop.order = <const int*>cnp.PyArray_DATA(order)
        if not (self.pool and (<Pool*>self.pool).survives()):
            self.pool = start_pool(self.threads)
        for i in range(self.threads):
            self.workers[i].summary.failed = self.workers[i].summary.nwarning = 0
        while done < ids.count:
            if done:
                PyErr_CheckSignals()
            mjsim_borrow_clock()
            with nogil:
                done = (<Pool*>self.pool).run(visit_row, &loop, done, ids.count)
            mjsim_return_clock()
        for i in range(1, self.threads):
            merge_report(summary, &self.workers[i].summary)
        return check(summary)

    cdef void assign(self, Worker* worker, int sim) noexcept nogil:
        worker.sim, worker.variant = sim, self.variants.of[sim]
        worker.d = self.datas[sim] if self.datas else worker.scratch[worker.variant]
        worker.trail.steps, worker.trail.last_pass = 0, MJSIM_REFRESH
        self.apply_parameters(&worker.m, sim)

    cdef void apply_parameters(self, mjModel* m, int sim) noexcept nogil:
        """Makes `m` the model of simulation `sim`."""
        cdef int i
        m[0] = self.variants.m[self.variants.of[sim]][0]
        for i in range(self.parameters.count):
            attach(self.parameters.items + i, m, sim)

    cdef void load(self, Worker* worker) noexcept nogil:
        """Gives the worker's data the state of its simulation."""
        cdef mjData* d = worker.d
        cdef Py_ssize_t sim = worker.sim
        cdef const Column* column
        cdef int i
        capi.mj_setState(&worker.m, d, self.rows + sim * self.nstate, capi.mjSTATE_INTEGRATION)
        # A field that a call does not compute must not be left with another simulation's value.
        for i in range(0 if self.datas else self.outputs.count):
            column = self.outputs.items + i
            if column.is_pointer:
                memcpy(locate(column, d), column.rows + sim * column.size, column.size)

    cdef void begin_trail(self, Worker* worker, const Actions* actions) noexcept nogil:
        """Loads the simulation, applies its action unless NULL, and makes that the checkpoint."""
        cdef double* checkpoint = worker.trail.checkpoint
        self.load(worker)
        memcpy(checkpoint, self.rows + worker.sim * self.nstate, self.nstate * sizeof(double))
        if actions:
            copy_action(actions, worker.row, worker.d.ctrl)
            memcpy(checkpoint + self.ctrl_start, worker.d.ctrl, actions.width * sizeof(double))
        worker.trail.last_pass = MJSIM_NO_PASS

    cdef void save(self, Worker* worker) noexcept nogil:
        cdef double* row = self.rows + worker.sim * self.nstate
        cdef const Column* column
        cdef int i
        get_state(<const Part*>worker.trail.parts, &worker.m, worker.d, row)
        if not self.datas:  # a simulation's own data keeps all the derived fields
            self.replay.record(worker.sim, &worker.trail, row)
        for i in range(self.outputs.count):
            column = self.outputs.items + i
            memcpy(column.rows + worker.sim * column.size, locate(column, worker.d), column.size)

    cdef void run(self, Worker* worker, Routine routine) noexcept nogil:
        cdef size_t place = <size_t>worker.sim * MESSAGE_CHARS
        if self.fault_texts and self.fault_texts[place]:
            worker.report.failed, worker.report.nwarning = True, 0
            snprintf(worker.report.error, MESSAGE_CHARS, "%.255s", self.fault_texts + place)
        else:
            trap(routine, worker, worker.d, &worker.report)

    cdef bint run_or_fail(self, Worker* worker, Routine routine) noexcept nogil:
        """Runs `routine(worker)` in the error trap. An error fails this simulation alone."""
        self.run(worker, routine)
        if worker.report.failed:
            self.apply_parameters(&worker.m, worker.sim)  # the routine may have changed the copy
            self.fail(worker, worker.report.error)
        else:
            merge_report(&worker.summary, &worker.report)
        return not worker.report.failed

    cdef bint run_or_raise(self, Worker* worker, Routine routine, bint physics=True) noexcept nogil:
        """As `run_or_fail`, but an error is raised when the other simulations are done."""
        if physics:
            self.run(worker, routine)
        else:
            trap(routine, worker, worker.d, &worker.report)
        merge_report(&worker.summary, &worker.report)
        return not worker.report.failed

    cdef void fail(self, Worker* worker, const char* message) noexcept nogil:
        self.flags[worker.sim] = True
        snprintf(self.texts + <size_t>worker.sim * MESSAGE_CHARS, MESSAGE_CHARS, "%.255s", message)

    cdef void fail_if_diverged(self, Worker* worker, int kind) noexcept nogil:
        """Inside a routine, turns the warning for an `mjWARN_BAD*` into a failure."""
        cdef Report* report = &worker.report
        cdef int i
        if kind < 0:
            return
        self.fail(worker, capi.mju_warningText(kind, worker.d.warning[kind].lastinfo))
        for i in reversed(range(report.nwarning)):
            if strstr(report.warnings[i], "Nan, Inf or huge"):
                report.nwarning -= 1
                memmove(
                    report.warnings[i], report.warnings[report.nwarning], sizeof(report.warnings[i])
                )

    def errors(self):
        """Returns the message of each failed simulation, by id."""
        texts = {i: self.messages[i].partition(b"\0")[0] for i in np.flatnonzero(self.failed)}
        return {int(i): text.decode(errors="replace") for i, text in texts.items()}
