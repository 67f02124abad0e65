"""Many simulations of one model, and the threads that visit them.

A simulation is a row of state and a row of each per-simulation field. A worker loads it into an
mjData that serves many, so memory grows with the threads and hardly with the simulations.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdio cimport snprintf
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from mjsim._batch.columns cimport Column, attach, locate
from mjsim._core cimport capi
from mjsim._core.engine cimport check, data_pointer, model_pointer, trap
from mjsim._core.stepping cimport recover, refresh

import ctypes
import numbers

import mujoco
import numpy as np

from mjsim._batch import cpus
from mjsim._batch.inputs import read_ids
from mjsim._core.errors import MujocoException

cnp.import_array()


cdef extern from "mjsim/_batch/pool.h" nogil:
    ctypedef struct mjsim_pool:
        int threads

    ctypedef void (*mjsim_job)(void*, int, int) noexcept nogil
    void mjsim_pool_setup()
    bint mjsim_pool_start(mjsim_pool* pool, const mjModel* empty, char* error, int size)
    void mjsim_pool_stop(mjsim_pool* pool)
    int mjsim_pool_run(mjsim_pool* pool, mjsim_job job, void* argument, int first, int count)
    bint mjsim_has_callbacks()

mjsim_pool_setup()

MAX_SIMULATIONS = 1 << 20
CALLBACKS = ("control", "passive", "sensor", "contactfilter", "act_dyn", "act_gain", "act_bias")
cdef object empty_model = mujoco.MjModel.from_xml_string('<mujoco><size memory="64K"/></mujoco>')
cdef const mjModel* EMPTY = model_pointer(empty_model)


cdef struct Round:
    void* slots
    const int* ids
    Visit visit
    void* argument


cdef void run_job(void* argument, int index, int row) noexcept nogil:
    cdef Round* round = <Round*>argument
    cdef Worker* worker = (<Slots>round.slots).workers + index
    worker.row, worker.argument = row, round.argument
    (<Slots>round.slots).assign(worker, round.ids[row])
    round.visit(worker)


cdef void move_in_task(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    (<Slots>worker.argument).load(worker)
    refresh(&worker.m, worker.d)


cdef void move_in(Worker* worker) noexcept nogil:
    (<Slots>worker.argument).attempt(worker, move_in_task)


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


cdef class Slots:
    def __cinit__(self, model, count, threads):
        self.m = model_pointer(model)
        if isinstance(count, bool) or not isinstance(count, numbers.Integral):
            raise TypeError(f"The number of simulations must be a whole number, not {count!r}.")
        if not 1 <= count <= MAX_SIMULATIONS:
            raise ValueError(f"A batch holds 1 to {MAX_SIMULATIONS:,} simulations, not {count}.")
        self.model, self.count, self.threads = model, count, cpus.choose(threads, count)
        self._guard = Guard()
        self.data = mujoco.MjData(model)  # for work on the calling thread
        self.parameters, self.outputs = Columns(model, count), Columns(self.data, count)
        self.everyone = np.arange(count, dtype=np.int32)

        self.nstate = capi.mj_stateSize(self.m, capi.mjSTATE_INTEGRATION)
        self.state = np.empty((count, self.nstate))
        self.rows = <double*>cnp.PyArray_DATA(self.state)
        cdef mjData* fresh = data_pointer(self.data, model)
        capi.mj_getState(self.m, fresh, self.rows, capi.mjSTATE_INTEGRATION)
        self.state[1:] = self.state[0]
        self.failed, self.messages = np.zeros(count, bool), np.zeros(count, f"S{MESSAGE_CHARS}")
        self.flags = <char*>cnp.PyArray_DATA(self.failed)
        self.texts = <char*>cnp.PyArray_DATA(self.messages)

        self.pool = allocate(1, sizeof(mjsim_pool))
        (<mjsim_pool*>self.pool).threads = self.threads
        self.workers = <Worker*>allocate(self.threads, sizeof(Worker))
        self.scratch = [mujoco.MjData(model) for _ in range(self.threads)]
        for i, data in enumerate(self.scratch):
            self.workers[<int>i].index = i
            self.workers[<int>i].scratch = data_pointer(data, model)
        self.enter()
        self._guard.leave()

    def __dealloc__(self):
        if self.pool:
            mjsim_pool_stop(<mjsim_pool*>self.pool)
        free(self.pool)
        free(self.workers)
        free(self.datas)

    def close(self):
        mjsim_pool_stop(<mjsim_pool*>self.pool)
        self._guard.closed = True

    cpdef cnp.ndarray select(self, ids):
        return self.everyone if ids is None else read_ids(ids, self.count)

    cdef int enter(self) except -1:
        """Claims the batch until `_guard.leave()`."""
        cdef int bookkeeping = <int>capi.mjENBL_SLEEP | <int>capi.mjENBL_IPC
        if mjsim_has_callbacks():
            refuse_python_callbacks()
        # These keep books outside the state, so simulations cannot share a data.
        if not self.datas and (self.m.nplugin or self.m.opt.enableflags & bookkeeping):
            self._separate()
        return self._guard.enter()

    def _separate(self):
        """Gives each simulation a data of its own."""
        self._guard.enter()
        try:
            self.own_data = [mujoco.MjData(self.model) for _ in range(self.count)]
            self.datas = <mjData**>allocate(self.count, sizeof(mjData*))
            for i, data in enumerate(self.own_data):
                self.datas[<int>i] = data_pointer(data, self.model)
            self.each(self.everyone, move_in, <void*>self)
        finally:
            self._guard.leave()

    cdef int each(self, cnp.ndarray ids, Visit visit, void* argument) except -1:
        """Calls `visit` for each of `ids`, on all threads and without the GIL."""
        cdef Round round = Round(<void*>self, <int*>cnp.PyArray_DATA(ids), visit, argument)
        cdef int i, done = 0, count = cnp.PyArray_SIZE(ids)
        cdef mjsim_pool* pool = <mjsim_pool*>self.pool
        cdef char[MESSAGE_CHARS] error
        cdef Report* verdict = &self.workers[0].verdict
        self.enter()
        try:
            if count > 1 and self.threads > 1:
                if not mjsim_pool_start(pool, EMPTY, error, MESSAGE_CHARS):
                    raise MujocoException(f"The batch's threads did not start: {error.decode()}")
            for i in range(self.threads):
                self.workers[i].verdict.failed = self.workers[i].verdict.warned = False
            while done < count:
                if done:
                    PyErr_CheckSignals()
                with nogil:
                    done = mjsim_pool_run(pool, run_job, &round, done, count)
            for i in range(1, self.threads):
                if not verdict.failed and (
                    self.workers[i].verdict.failed or self.workers[i].verdict.warned
                ):
                    verdict = &self.workers[i].verdict
            return check(verdict)
        finally:
            self._guard.leave()

    cdef void assign(self, Worker* worker, int sim) noexcept nogil:
        worker.sim = sim
        worker.d = self.datas[sim] if self.datas else worker.scratch
        self.dress(&worker.m, sim)

    cdef void dress(self, mjModel* m, int sim) noexcept nogil:
        """Makes `m` the model of simulation `sim`."""
        cdef int i
        m[0] = self.m[0]
        for i in range(self.parameters.count):
            attach(self.parameters.items + i, m, sim)

    cdef void fill(self, mjData* d, int sim) noexcept nogil:
        """Gives `d` the state of simulation `sim`."""
        cdef const Column* column
        cdef int i
        capi.mj_setState(self.m, d, self.rows + sim * self.nstate, capi.mjSTATE_INTEGRATION)
        # A field that a call does not compute must not be left with another simulation's value.
        for i in range(0 if self.datas else self.outputs.count):
            column = self.outputs.items + i
            if column.is_pointer:
                memcpy(locate(column, d), column.rows + sim * column.size, column.size)

    cdef void load(self, Worker* worker) noexcept nogil:
        self.fill(worker.d, worker.sim)

    cdef void save(self, Worker* worker) noexcept nogil:
        cdef const Column* column
        cdef int i
        capi.mj_getState(
            self.m, worker.d, self.rows + worker.sim * self.nstate, capi.mjSTATE_INTEGRATION
        )
        for i in range(self.outputs.count):
            column = self.outputs.items + i
            memcpy(column.rows + worker.sim * column.size, locate(column, worker.d), column.size)

    cdef bint attempt(self, Worker* worker, Task task) noexcept nogil:
        """Runs `task(worker)` in the error trap. An error fails this simulation alone."""
        trap(task, worker, &worker.report)
        if worker.report.failed:
            self.dress(&worker.m, worker.sim)  # the task may have been changing it
            recover(worker.d)
            self.fail(worker, worker.report.error)
        elif worker.report.warned and not worker.verdict.failed:
            worker.verdict = worker.report
        return not worker.report.failed

    cdef bint insist(self, Worker* worker, Task task) noexcept nogil:
        """As `attempt`, but an error is raised when the other simulations are done."""
        trap(task, worker, &worker.report)
        if worker.report.failed:
            recover(worker.d)
        if worker.report.failed or (worker.report.warned and not worker.verdict.failed):
            worker.verdict = worker.report
        return not worker.report.failed

    cdef void fail(self, Worker* worker, const char* message) noexcept nogil:
        self.flags[worker.sim] = True
        snprintf(self.texts + <size_t>worker.sim * MESSAGE_CHARS, MESSAGE_CHARS, "%.255s", message)

    cdef void fail_if_diverged(self, Worker* worker, int kind) noexcept nogil:
        """Inside a task, turns the warning for an `mjWARN_BAD*` into a failure."""
        if kind >= 0:
            self.fail(worker, capi.mju_warningText(kind, worker.d.warning[kind].lastinfo))
            worker.report.warned = False

    def errors(self):
        """Returns the message of each failed simulation, by id."""
        texts = {i: self.messages[i].partition(b"\0")[0] for i in np.flatnonzero(self.failed)}
        return {int(i): text.decode(errors="replace") for i, text in texts.items()}
