"""The physics that a batch's threads run for each simulation.

The caller holds the guard, and `ids` are as `Slots.select` returns them.
"""

from libc.string cimport memcpy

from mjsim._batch.columns cimport Column, locate
from mjsim._batch.slots cimport Worker, ids_in
from mjsim._core cimport capi, stepping
from mjsim._core.checks cimport copy_action
from mjsim._core.engine cimport Routine
from mjsim._core.stepping cimport advance, divergence, reset_data

cnp.import_array()


cdef struct Request:  # the arguments of a routine; each reads those that concern it
    void* slots
    Routine routine
    int substeps
    bint observe
    const Actions* actions
    const int* keyframes  # by variant, or NULL for the initial state
    const Column* column


cdef void run_and_save(Worker* worker) noexcept nogil:
    cdef Request* request = <Request*>worker.argument
    if (<Slots>request.slots).run_or_fail(worker, request.routine):
        (<Slots>request.slots).save(worker)


cdef void run_step(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Request* request = <Request*>worker.argument
    (<Slots>request.slots).load(worker)
    if request.actions:
        copy_action(request.actions, worker.row, worker.d.ctrl)
    if advance(&worker.m, worker.d, request.substeps) < 0 and request.observe:
        capi.mj_step1(&worker.m, worker.d)
    (<Slots>request.slots).fail_if_diverged(worker, divergence(worker.d))


cdef void run_forward(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    (<Slots>(<Request*>worker.argument).slots).load(worker)
    capi.mj_forward(&worker.m, worker.d)


cdef void run_refresh(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    (<Slots>(<Request*>worker.argument).slots).load(worker)
    stepping.refresh(&worker.m, worker.d)


cdef void run_reset(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Request* request = <Request*>worker.argument
    (<Slots>request.slots).flags[worker.sim] = False
    reset_data(&worker.m, worker.d, request.keyframes[worker.variant] if request.keyframes else -1)


cdef void fill_output(Worker* worker) noexcept nogil:
    """Fills a new output's row, and leaves the state and the other outputs as they are."""
    cdef Request* request = <Request*>worker.argument
    cdef const Column* column = request.column
    if (<Slots>request.slots).datas or (<Slots>request.slots).run_or_fail(worker, run_refresh):
        memcpy(column.rows + worker.sim * column.size, locate(column, worker.d), column.size)


cdef Request request_for(Slots slots, Routine routine) noexcept:
    return Request(<void*>slots, routine, 0, False, NULL, NULL, NULL)


cdef int step(
    Slots slots, cnp.ndarray ids, const Actions* actions, int substeps, bint observe
) except -1:
    cdef Request request = request_for(slots, run_step)
    request.actions, request.substeps, request.observe = actions, substeps, observe
    return slots.each(ids_in(ids), run_and_save, &request)


cdef int forward(Slots slots, cnp.ndarray ids) except -1:
    cdef Request request = request_for(slots, run_forward)
    return slots.each(ids_in(ids), run_and_save, &request)


cdef int refresh(Slots slots, cnp.ndarray ids) except -1:
    cdef Request request = request_for(slots, run_refresh)
    return slots.each(ids_in(ids), run_and_save, &request)


cdef int reset(Slots slots, cnp.ndarray ids, cnp.ndarray keyframes) except -1:
    cdef Request request = request_for(slots, run_reset)
    if keyframes is not None:
        request.keyframes = <int*>cnp.PyArray_DATA(keyframes)
    return slots.each(ids_in(ids), run_and_save, &request)


cdef cnp.ndarray add_output(Slots slots, str name):
    """Has every later call copy a derived field out, and returns its rows for the current state."""
    cdef Request request = request_for(slots, NULL)
    rows = slots.outputs.add(name)
    if rows.dtype.kind == "f":  # integers may be constants that only a reset writes
        rows[...] = 0
    cdef Column column = slots.outputs.describe(name, rows)
    request.column = &column
    slots.each(ids_in(slots.everyone), fill_output, &request)
    return rows
