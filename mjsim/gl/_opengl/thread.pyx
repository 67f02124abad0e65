"""Gives each OpenGL context a thread of its own.

A context belongs to the thread where it is current. On a private thread it can serve any caller,
and neither disturbs nor depends on the contexts that other libraries make current.
"""

from mjsim._core.thread import JobThread
from mjsim.gl._opengl.platforms import fork, lifecycle


class GlThread(JobThread):
    """Runs functions in order, and `cleanup` last, at `stop` or when Python exits."""

    def __init__(self, cleanup):
        fork.claim()
        self.cleanup = cleanup
        JobThread.__init__(self, "mjsim-opengl")

    def run_jobs(self):
        lifecycle.thread.must_not_wait = True
        JobThread.run_jobs(self)
        self.cleanup()

    def submit(self, function):
        fork.claim()
        if self.stopped:
            raise RuntimeError("The OpenGL context is closed. Make a new one.")
        return JobThread.submit(self, function)

    def stop(self, wait=True):
        # The garbage collector may call this on a thread that `cleanup` is waiting for.
        JobThread.stop(self, wait and not lifecycle.thread.must_not_wait)
