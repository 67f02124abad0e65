"""Gives each OpenGL context a thread of its own.

A context belongs to the thread where it is current. On a private thread it can serve any caller,
and neither disturbs nor depends on the contexts that other libraries make current.
"""

from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)

import atexit
import queue
import threading

from mjsim.gl._opengl.platforms import fork, lifecycle

cdef set running = set()


cdef class Job:
    cdef readonly bint finished
    cdef object function
    cdef object result
    cdef object error
    cdef PyThread_type_lock done

    def __cinit__(self, function):
        self.function = function
        self.done = PyThread_allocate_lock()
        if not self.done:
            raise MemoryError()
        PyThread_acquire_lock(self.done, WAIT_LOCK)

    def __dealloc__(self):
        if self.done:
            PyThread_free_lock(self.done)

    cdef void run(self) noexcept:
        try:
            self.result = self.function()
        except BaseException as error:
            self.error = error
        self.function, self.finished = None, True
        PyThread_release_lock(self.done)

    def wait(self):
        """Returns what the function returned, or raises what it raised. Call it once."""
        fork.claim()
        # Not even Ctrl-C may end the wait, as the job uses the caller's memory.
        with nogil:
            PyThread_acquire_lock(self.done, WAIT_LOCK)
        result, error, self.result, self.error = self.result, self.error, None, None
        if error is not None:
            raise error
        return result


cdef class GlThread:
    """Runs functions in order, and `cleanup` last, at `stop` or when Python exits."""

    cdef object jobs
    cdef object cleanup
    cdef object thread
    cdef bint stopped

    def __init__(self, cleanup):
        fork.claim()
        self.jobs, self.cleanup = queue.SimpleQueue(), cleanup
        self.thread = threading.Thread(target=self.serve, name="mjsim-opengl", daemon=True)
        self.thread.start()
        running.add(self)

    def serve(self):
        lifecycle.thread.must_not_wait = True
        try:
            while (job := self.jobs.get()) is not None:
                (<Job>job).run()
            self.cleanup()
        finally:
            running.discard(self)

    def submit(self, function):
        cdef Job job = Job(function)
        fork.claim()
        if self.stopped:
            raise RuntimeError("The OpenGL context is closed. Make a new one.")
        self.jobs.put(job)
        return job

    def stop(self):
        if fork.inherited():
            return
        self.stopped = True
        self.jobs.put(None)
        # The garbage collector may call this on a thread that `cleanup` is waiting for.
        if not lifecycle.thread.must_not_wait:
            self.thread.join()


@atexit.register
def stop_all():
    for thread in list(running):
        thread.stop()
