"""A thread that runs functions for its owner, in order."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from libc.math cimport INFINITY

import atexit
import os
import queue
import threading
import time


cdef extern from "pythread.h" nogil:
    int PY_LOCK_ACQUIRED
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int signals)


cdef extern from * nogil:
    """
    #include <chrono>
    #include <thread>

    static void spin_until(const int* flag, int microseconds) {
      const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
      while (!__atomic_load_n(flag, __ATOMIC_RELAXED) && std::chrono::steady_clock::now() < end)
        std::this_thread::yield();
    }
    """
    void spin_until(const bint* flag, int microseconds)

cdef long long POLL = 50_000  # microseconds; a signal that another thread took does not wake us
cdef set running = set()


cdef class Job:
    cdef readonly bint finished
    cdef object function
    cdef object result
    cdef object error
    cdef PyThread_type_lock done
    cdef int spin

    def __cinit__(self, function, int spin):
        self.function, self.spin = function, spin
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
        self.function = None
        self.finished = True
        PyThread_release_lock(self.done)

    def join(self, bint interruptible, double timeout=INFINITY):
        """Waits for the end, or for `timeout` seconds.

        If `interruptible`, signal handlers run meanwhile, and may raise.
        """
        cdef double deadline = time.monotonic() + timeout
        cdef long long wait
        if self.spin and not self.finished and timeout > 0:
            with nogil:
                spin_until(&self.finished, self.spin)
        while not self.finished and (left := deadline - time.monotonic()) > 0:
            wait = <long long>min(POLL, <double>left * 1e6 + 1)
            with nogil:
                if PyThread_acquire_lock_timed(self.done, wait, interruptible) == PY_LOCK_ACQUIRED:
                    PyThread_release_lock(self.done)
            if interruptible:
                PyErr_CheckSignals()

    def wait(self):
        """Returns what the function returned, or raises what it raised. Call it once."""
        self.join(False)  # not even Ctrl-C may end the wait, as the job may use the caller's memory
        result, error, self.result, self.error = self.result, self.error, None, None
        if error is not None:
            raise error
        return result


cdef class Doorbell:
    cdef bint rung


class JobThread:
    """Runs until `stop`, or until Python exits. Either lets it finish the jobs that it has.

    Either side stays awake for `spin` microseconds as it waits. One that has slept may wake on the
    other's core, and then the two do not overlap.
    """

    def __init__(self, name, spin=0):
        self.spin, self.bell = spin, Doorbell()
        self.jobs, self.process, self.stopped = queue.SimpleQueue(), os.getpid(), False
        self.thread = threading.Thread(target=self.serve, name=name, daemon=True)
        self.thread.start()
        running.add(self)

    def serve(self):
        try:
            self.run_jobs()
        finally:
            running.discard(self)

    def run_jobs(self):
        cdef Doorbell bell = self.bell
        cdef int spin = self.spin
        while (job := self.jobs.get()) is not None:
            (<Job>job).run()
            job = None  # its result may be large
            bell.rung = False
            if spin and self.jobs.empty():
                with nogil:
                    spin_until(&bell.rung, spin)

    def is_here(self):
        """A fork leaves the thread behind."""
        return self.process == os.getpid()

    def submit(self, function):
        job = Job(function, self.spin)
        if self.stopped:
            raise RuntimeError(f"The thread {self.thread.name} has ended: its owner is closed.")
        self.jobs.put(job)
        (<Doorbell>self.bell).rung = True
        return job

    def stop(self, wait=True):
        if self.is_here():
            self.stopped = True
            self.jobs.put(None)
            if wait:
                self.thread.join()


@atexit.register
def stop_all():
    for thread in list(running):
        thread.stop()
