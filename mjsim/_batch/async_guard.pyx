"""A batch's guard, which can also run one call in the background."""

from cpython.pythread cimport PyThread_get_thread_ident

from mjsim._core.guard cimport Guard

import contextvars
import functools
import math
import numbers
import weakref

from mjsim._core.thread import JobThread

cdef int SPIN = 1000  # microseconds


cdef double read_timeout(timeout) except? -1:
    if timeout is None:
        return math.inf
    if not isinstance(timeout, numbers.Real) or math.isnan(timeout):
        raise TypeError(f"timeout must be a number of seconds, or None, not {timeout!r}.")
    return timeout


cdef class AsyncGuard(Guard):
    """From `start` to `finish`, refuses every thread but the one that runs the call.

    It does so even once the call has ended, so that no mistake depends on timing.
    """

    cdef object __weakref__
    cdef object thread  # made at the first `start`
    cdef unsigned long thread_id
    cdef object job
    cdef readonly str started_by  # "batch" or "environment", or None

    cdef bint is_away(self) except -1:
        """Whether a call is pending, and this thread is not the one that runs it."""
        return self.job is not None and not (
            self.thread_id == PyThread_get_thread_ident() and self.thread.is_here()
        )

    cdef int require_same_process(self) except -1:
        if not self.thread.is_here():
            raise RuntimeError(
                "This process was made by a fork between step_async() and step_wait(), so the step "
                "is left half done. Make a new simulation here, or fork after step_wait()."
            )
        return 0

    cpdef require_settled(self):
        """Refuses while another thread may be writing the batch's arrays."""
        if self.is_away() and not self.closed:
            self.require_same_process()
            raise RuntimeError(
                f"A step from step_async() is pending. Call the {self.started_by}'s step_wait() "
                "first."
            )

    cdef int require_open(self) except -1:
        if self.job is not None:
            self.require_settled()
        return Guard.require_open(self)

    def start(self, str caller, function):
        """Calls `function`, which claims the guard itself, on the background thread."""
        self.require_idle()
        if self.thread is None or self.thread.stopped or not self.thread.is_here():
            with self:
                self.thread = JobThread("mjsim-step", SPIN)
                self.thread_id = self.thread.thread.ident
                weakref.finalize(self, self.thread.stop, False)
            self.require_idle()  # a signal handler may have closed it
        # The context carries settings such as NumPy's errstate to a user's task.
        call = functools.partial(contextvars.copy_context().run, function)
        self.job, self.started_by = self.thread.submit(call), caller

    def finish(self, str caller, timeout=None):
        """Returns the call's result, or raises its error. Ctrl-C or a timeout leave it pending."""
        job, seconds = self.job, read_timeout(timeout)
        if self.is_away() and not self.closed and caller == self.started_by:
            self.require_same_process()
            job.join(True, seconds)
            if not job.finished:
                import multiprocessing  # whose error Gymnasium raises, and which is slow to import

                raise multiprocessing.TimeoutError(
                    f"The step is still running after {timeout} s. Call step_wait() again."
                )
            if self.job is job:  # unless a handler or another thread has taken it
                self.job = self.started_by = None
                return job.wait()
        self.require_idle()
        raise RuntimeError("There is no step to wait for. Call step_async() first.")

    def when_idle(self, cleanup):
        """As `Guard.when_idle`, but first waits for a pending call."""
        if self.is_away() and self.thread.is_here():
            self.job.join(True)
        Guard.when_idle(self, cleanup)

    def close(self):
        self.closed = True
        if self.thread is not None:
            self.thread.stop(False)
