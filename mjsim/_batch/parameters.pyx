"""Model parameters that differ between simulations, and the constants that follow from them."""

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcmp, memcpy

from mjsim._batch.columns cimport Column, Columns, attach, locate
from mjsim._batch.state cimport BatchState
from mjsim._core cimport capi
from mjsim._core.engine cimport call, data_pointer, model_pointer

import difflib
import warnings

import numpy as np

from mjsim._batch.structure import NOT_EXPANDED
from mjsim._core.release.members import MODEL_MEMBERS, set_const_outputs


def expand(BatchState batch_state, name):
    if not isinstance(name, str):
        raise TypeError(f"A model field is chosen by name, such as 'geom_rgba', not by {name!r}.")
    if name not in MODEL_MEMBERS:
        close = difflib.get_close_matches(name, MODEL_MEMBERS, n=5, cutoff=0.5)
        raise ValueError(
            f"MjModel has no field {name!r}. Use a name such as: "
            f"{', '.join(close or ['body_mass', 'geom_rgba', 'opt.gravity'])}."
        )
    if NOT_EXPANDED.match(name):
        raise ValueError(f"All simulations share {name}. Edit it in batch.model.")
    name = str(name)  # NumPy's strings are a subclass
    if batch_state.variants.count > 1 and (mismatch := batch_state.parameters.mismatch(name)):
        remedy = "Edit it in each of batch.models."
        if name == "tex_data":
            remedy = "Use set_texture."
        raise ValueError(f"{mismatch}, so it cannot be expanded. {remedy}")
    is_new = name not in batch_state.parameters.arrays
    if name == "geom_dataid" and is_new and batch_state.m.nmesh > 1:
        warnings.warn(
            "A geom that gets another mesh through geom_dataid keeps the old mesh's mass, inertia, "
            "bounds and frame, so the new one shows turned and collides wrongly. For different "
            "objects, pass MjSimBatch a list of models.",
            stacklevel=1,
        )
    rows = batch_state.parameters.add(name)
    if name == "tex_data":
        batch_state.textures.move_to_rows()
    return rows


def copy_parameters(BatchState batch_state, int sim, model):
    """Writes the parameters of simulation `sim` into a copy of its variant.

    Returns the ids of the textures that this changed.
    """
    cdef capi.mjModel* m = model_pointer(model)
    cdef const Column* column = batch_state.parameters.items
    for name in batch_state.parameters.arrays:
        if name != "tex_data":
            size = batch_state.parameters.template(name, batch_state.variants.of[sim]).nbytes
            memcpy(locate(column, m), column.rows + sim * column.stride, size)
        column += 1
    return batch_state.textures.copy_to(sim, model)


cdef struct Scratch:
    capi.mjModel m
    capi.mjData* d


cdef void run_set_const(void* argument) noexcept nogil:
    cdef Scratch* work = <Scratch*>argument
    capi.mj_setConst(&work.m, work.d)


def set_const(BatchState batch_state, ids):
    """Runs `mj_setConst` on scratch copies, and expands only the fields that it changes."""
    variants = batch_state.variants
    for variant, sims in variants.groups(ids):
        set_const_of(batch_state, variants.models[variant], variants.datas[variant], sims)


cdef int set_const_of(BatchState batch_state, model, data, ids) except -1:
    cdef Columns constants = Columns((model,), np.zeros(1, np.int32))
    cdef Scratch work
    cdef capi.mjModel before
    cdef Column* column
    cdef Column target
    cdef int i, sim
    work.d = data_pointer(data, model)
    names = set_const_outputs()
    for name in names:
        constants.add(name)
    for sim in ids:
        PyErr_CheckSignals()
        batch_state.require_steppable(sim)
        batch_state.apply_parameters(&before, sim)
        work.m = before
        for i in range(constants.count):
            column = constants.items + i
            memcpy(column.rows, locate(column, &before), column.size)
            attach(column, &work.m, 0)
        call(None, run_set_const, &work, work.d)
        for i in range(constants.count):
            column = constants.items + i
            if memcmp(locate(column, &work.m), locate(column, &before), column.size):
                name = names[i]
                target = batch_state.parameters.describe(name, batch_state.parameters.add(name))
                memcpy(target.rows + sim * target.stride, locate(column, &work.m), column.size)
    return 0
