"""Lets one call at a time into an object that works without the GIL."""

from cpython.pythread cimport PyThread_get_thread_ident

import contextlib


cdef extern from "mjsim/_core/forks.h" namespace "mjsim":
    int fork_count


cdef class Guard:
    """`with guard:` claims the object, and raises if it is closed or in the middle of a call."""

    cdef int require_open(self) except -1:
        """Allows reading a setting, which harms no call that this thread is in."""
        if self.closed:
            raise RuntimeError("The simulation is closed. Make a new one.")
        if self.depth and self.forks != fork_count:
            raise RuntimeError(
                "This process was made by a fork in the middle of a call on this simulation, which "
                "is left half done. Make a new one here, or fork while it is idle."
            )
        if self.depth and self.owner != PyThread_get_thread_ident():
            raise RuntimeError(
                "Another thread is using this simulation. Give each thread its own, or hold a lock."
            )
        return 0

    cdef int require_idle(self) except -1:
        self.require_open()
        if self.depth:
            raise RuntimeError(
                "The simulation is busy with a call that this one interrupts. In a signal handler, "
                "callback or finaliser, set a flag and act on it afterwards. close() is allowed."
            )
        return 0

    cdef int require_available(self) except -1:
        return self.require_open() if self.lent and self.depth == 1 else self.require_idle()

    cdef int enter(self) except -1:
        self.require_available()
        self.owner, self.forks = PyThread_get_thread_ident(), fork_count
        self.depth += 1
        return 0

    cdef int leave(self) except -1:
        try:
            while self.deferred and self.depth == 1 and not self.lent:
                self.deferred.pop(0)()
        finally:
            self.depth -= 1
        return 0

    def __enter__(self):
        self.enter()

    def __exit__(self, kind, error, traceback):
        self.leave()

    @contextlib.contextmanager
    def lend(self):
        """Lets the user's code, which the holder is about to run, make calls of its own."""
        self.lent = True
        try:
            yield
        finally:
            self.lent = False

    def when_idle(self, cleanup):
        """Calls `cleanup` now, or as the call in progress ends, with the object claimed."""
        if self.deferred is None:
            self.deferred = []
        self.deferred.append(cleanup)
        if not self.depth:
            self.owner, self.forks, self.depth = PyThread_get_thread_ident(), fork_count, 1
            self.leave()
