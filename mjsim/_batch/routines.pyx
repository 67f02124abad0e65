"""The physics that a batch's threads run for each simulation.

The caller holds the guard, and `ids` are as `BatchState.select` returns them.
"""

from libc.string cimport memcpy

from mjsim._batch.columns cimport Column, locate
from mjsim._batch.replay cimport MJSIM_FORWARD, MJSIM_STEP1, advance
from mjsim._batch.state cimport Worker, ids_in
from mjsim._core cimport capi, stepping
from mjsim._core.engine cimport Routine
from mjsim._core.stepping cimport divergence, reset_data

cnp.import_array()


cdef struct Request:  # the arguments of a routine; each reads those that concern it
    void* batch_state
    Routine routine
    int substeps
    bint observe
    const Actions* actions
    const int* keyframes  # by variant, or NULL for the initial state
    const Column* column


cdef void run_and_save(Worker* worker) noexcept nogil:
    cdef Request* request = <Request*>worker.argument
    if (<BatchState>request.batch_state).run_or_fail(worker, request.routine):
        (<BatchState>request.batch_state).save(worker)


cdef void run_step(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Request* request = <Request*>worker.argument
    (<BatchState>request.batch_state).begin_trail(worker, request.actions)
    if advance(&worker.m, worker.d, &worker.trail, request.substeps) < 0 and request.observe:
        capi.mj_step1(&worker.m, worker.d)
        worker.trail.last_pass = MJSIM_STEP1
    (<BatchState>request.batch_state).fail_if_diverged(worker, divergence(worker.d))


cdef void run_forward(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    (<BatchState>(<Request*>worker.argument).batch_state).begin_trail(worker, NULL)
    capi.mj_forward(&worker.m, worker.d)
    worker.trail.last_pass = MJSIM_FORWARD


cdef void run_refresh(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    (<BatchState>(<Request*>worker.argument).batch_state).load(worker)
    stepping.refresh(&worker.m, worker.d)


cdef void run_reset(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Request* request = <Request*>worker.argument
    (<BatchState>request.batch_state).flags[worker.sim] = False
    reset_data(&worker.m, worker.d, request.keyframes[worker.variant] if request.keyframes else -1)


cdef void run_replay(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef void* state = (<Request*>worker.argument).batch_state
    (<BatchState>state).load(worker)
    (<BatchState>state).replay.run(worker.sim, &worker.m, worker.d)
    worker.report.nwarning = 0  # the call itself has issued them


cdef void fill_output(Worker* worker) noexcept nogil:
    """Fills a new output's row, and leaves the state and the other outputs as they are."""
    cdef Request* request = <Request*>worker.argument
    cdef const Column* column = request.column
    cdef void* state = request.batch_state
    if (<BatchState>state).datas or (<BatchState>state).run_or_fail(worker, run_replay):
        memcpy(column.rows + worker.sim * column.size, locate(column, worker.d), column.size)


cdef Request request_for(BatchState batch_state, Routine routine) noexcept:
    return Request(<void*>batch_state, routine, 0, False, NULL, NULL, NULL)


cdef int step(
    BatchState batch_state, cnp.ndarray ids, const Actions* actions, int substeps, bint observe
) except -1:
    cdef Request request = request_for(batch_state, run_step)
    request.actions, request.substeps, request.observe = actions, substeps, observe
    return batch_state.each(ids_in(ids), run_and_save, &request)


cdef int forward(BatchState batch_state, cnp.ndarray ids) except -1:
    cdef Request request = request_for(batch_state, run_forward)
    return batch_state.each(ids_in(ids), run_and_save, &request)


cdef int refresh(BatchState batch_state, cnp.ndarray ids) except -1:
    cdef Request request = request_for(batch_state, run_refresh)
    return batch_state.each(ids_in(ids), run_and_save, &request)


cdef int reset(BatchState batch_state, cnp.ndarray ids, cnp.ndarray keyframes) except -1:
    cdef Request request = request_for(batch_state, run_reset)
    if keyframes is not None:
        request.keyframes = <int*>cnp.PyArray_DATA(keyframes)
    return batch_state.each(ids_in(ids), run_and_save, &request)


cdef cnp.ndarray add_output(BatchState batch_state, str name):
    """Has every later call copy a derived field out, and returns it as the last calls left it."""
    cdef Request request = request_for(batch_state, NULL)
    rows = batch_state.outputs.add(name)
    if rows.dtype.kind == "f":  # integers may be constants that only a reset writes
        rows[...] = 0
    cdef Column column = batch_state.outputs.describe(name, rows)
    request.column = &column
    batch_state.each(ids_in(batch_state.everyone), fill_output, &request)
    return rows
