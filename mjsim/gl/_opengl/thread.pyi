from collections.abc import Callable

from mjsim._core.thread import JobThread

class GlThread(JobThread):
    def __init__(self, cleanup: Callable[[], None]) -> None: ...
