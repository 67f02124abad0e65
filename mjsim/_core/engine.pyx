"""Safe entry to MuJoCo: checked pointers, trapped errors, and one thread at a time."""

from cpython.exc cimport PyErr_Occurred
from cpython.pythread cimport PyThread_get_thread_ident
from libc.stdint cimport uintptr_t

import threading
import warnings

import mujoco

from mjsim._core.errors import MujocoException, MujocoWarning


cdef extern from "mjsim/_core/trap.h" nogil:
    void mjsim_run_trapped(Task task, void* argument, Report* report)
    void* mjsim_start_listening(void (*listener)(const char*) noexcept nogil)
    void mjsim_stop_listening(void* previous)


cdef mjModel* model_pointer(model) except NULL:
    if not isinstance(model, mujoco.MjModel):
        raise TypeError(
            f"model must be a mujoco.MjModel, not {type(model).__name__}. "
            "Load one with mjsim.load_model_from_path."
        )
    return <mjModel*><uintptr_t>model._address


cdef mjData* data_pointer(data, model) except NULL:
    if not isinstance(data, mujoco.MjData):
        raise TypeError(f"data must be a mujoco.MjData, not {type(data).__name__}.")
    if data.model._address != model._address:
        raise ValueError("This data belongs to another model. Make it with mujoco.MjData(model).")
    return <mjData*><uintptr_t>data._address


cdef void trap(Task task, void* argument, Report* report) noexcept nogil:
    """Runs `task` on this thread and records what MuJoCo says. An error abandons the task."""
    mjsim_run_trapped(task, argument, report)


cdef int check(const Report* report) except -1:
    """Raises a report's error, or issues its warning."""
    if report.failed:
        # A Python callback that raised has left its exception set.
        if PyErr_Occurred():
            return -1
        raise MujocoException(report.error.decode(errors="replace"))
    if report.warned:
        warnings.warn(report.warning.decode(errors="replace"), MujocoWarning, stacklevel=1)
    return 0


cdef int call(Task task, void* argument) except -1:
    """Runs `task` without the GIL, and turns MuJoCo's errors into exceptions."""
    cdef Report report
    with nogil:
        trap(task, argument, &report)
    return check(&report)


cdef object listening = threading.local()


cdef void note_warning(const char* message) noexcept with gil:
    listening.said.append(message.decode(errors="replace"))


def collect_warnings(function, list said):
    """Calls one of the official bindings, whose warnings go to `said` and not to a log file."""
    listening.said = said
    cdef void* previous = mjsim_start_listening(note_warning)
    try:
        return function()
    finally:
        mjsim_stop_listening(previous)


cdef class Guard:
    """Keeps a second thread out of an object that works without the GIL."""

    cdef int enter(self) except -1:
        cdef unsigned long thread = PyThread_get_thread_ident()
        if self.closed:
            raise RuntimeError("The simulation is closed. Make a new one.")
        if self.depth and self.owner != thread:
            raise RuntimeError(
                "Another thread is using this simulation. Give each thread its own, or hold a lock."
            )
        self.owner = thread
        self.depth += 1
        return 0

    cdef void leave(self) noexcept:
        self.depth -= 1
