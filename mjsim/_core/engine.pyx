"""Safe entry to MuJoCo: checked pointers, and calls whose errors are trapped."""

from cpython.exc cimport PyErr_Occurred
from libc.stdint cimport uintptr_t

from mjsim._core.capi cimport mj_copyData

import threading
import warnings

import mujoco

from mjsim._core.errors import MujocoWarning, exception_for
from mjsim._core.release import belongs


cdef extern from "mjsim/_core/trap.h" nogil:
    ctypedef struct mjsim_hooks:
        pass

    void mjsim_run_trapped(Routine routine, void* argument, Report* report)
    mjsim_hooks mjsim_listen(void (*listener)(const char*) noexcept nogil)
    void mjsim_unhook(mjsim_hooks previous)


cdef mjModel* model_pointer(model) except NULL:
    if not isinstance(model, mujoco.MjModel):
        if isinstance(getattr(model, "ptr", None), mujoco.MjModel):
            raise TypeError("model is dm_control's wrapper. Pass the MjModel in it: model.ptr.")
        raise TypeError(
            f"model must be a mujoco.MjModel, not {type(model).__name__}. "
            "Load one with mjsim.load_model_from_path."
        )
    return <mjModel*><uintptr_t>model._address


cdef mjData* data_pointer(data, model) except NULL:
    if not isinstance(data, mujoco.MjData):
        if isinstance(getattr(data, "ptr", None), mujoco.MjData):
            raise TypeError("data is dm_control's wrapper. Pass the MjData in it: data.ptr.")
        raise TypeError(f"data must be a mujoco.MjData, not {type(data).__name__}.")
    if not belongs(data, model):
        raise ValueError("This data belongs to another model. Make it with mujoco.MjData(model).")
    return <mjData*><uintptr_t>data._address


def new_data(model):
    """Returns `mujoco.MjData(model)`, with mjsim's errors."""
    try:
        return mujoco.MjData(model)
    except mujoco.FatalError as error:
        raise exception_for(str(error)) from None


cdef struct Copy:
    mjData* target
    const mjModel* m
    const mjData* source


cdef void run_copy(void* argument) noexcept nogil:
    cdef Copy* copy = <Copy*>argument
    mj_copyData(copy.target, copy.m, copy.source)


def copy_data(target, model, source):
    """`mj_copyData`, which Python lacks in older releases. `source` may be a copy's of `model`."""
    if not isinstance(source, mujoco.MjData):
        raise TypeError(f"Only a mujoco.MjData can be copied, not {type(source).__name__}.")
    cdef Copy copy = Copy(
        data_pointer(target, model), model_pointer(model), <mjData*><uintptr_t>source._address
    )
    call(None, run_copy, &copy, copy.target)


cdef void trap(Routine routine, void* argument, mjData* d, Report* report) noexcept nogil:
    """Runs `routine` on this thread, and records what MuJoCo says.

    An error abandons the routine, and leaves `d`, unless NULL, usable with the state that it has.
    """
    mjsim_run_trapped(routine, argument, report)
    if report.failed and d:
        clear_stack(d)


cdef int raise_error(const Report* report) except -1:
    if not report.failed:
        return 0
    if PyErr_Occurred():  # a Python callback that raised has left its exception set
        return -1
    raise exception_for(report.error.decode(errors="replace"))


cdef int issue_warnings(const Report* report) except -1:
    cdef int i
    for i in range(report.nwarning):
        warnings.warn(report.warnings[i].decode(errors="replace"), MujocoWarning, stacklevel=1)
    return 0


cdef int check(const Report* report) except -1:
    """Raises a report's error, or issues its warnings."""
    raise_error(report)
    return issue_warnings(report)


cdef int call(
    Guard guard, Routine routine, void* argument, mjData* d, Report* report=NULL
) except -1:
    """The way into MuJoCo: claims `guard`, runs `routine` in the trap without the GIL, releases.

    An error becomes an exception. Warnings become Python's, unless the caller takes the `report`.
    `guard` is None where the caller holds it already.
    """
    cdef Report own
    if guard is not None:
        guard.enter()
    try:
        with nogil:
            trap(routine, argument, d, report if report else &own)
        raise_error(report if report else &own)
    finally:
        if guard is not None:
            guard.leave()
    return 0 if report else issue_warnings(&own)


cdef object listening = threading.local()


cdef void note_warning(const char* message) noexcept with gil:
    listening.said.append(message.decode(errors="replace"))


def collect_warnings(function, list said):
    """Calls one of the official bindings, whose warnings go to `said` and not to a log file."""
    listening.said = said
    cdef mjsim_hooks previous = mjsim_listen(note_warning)
    try:
        return function()
    finally:
        mjsim_unhook(previous)
