"""Refuses OpenGL in a forked child, where a driver would wait for threads that are gone."""

import contextlib
import ctypes
import os
from pathlib import Path

_started = False
_inherited = False
_libc = ctypes.CDLL(None)


def _notice_other_libraries() -> None:
    """Mesa may have been started by `mujoco.Renderer`, say. Its threads give it away."""
    global _started
    for name in () if _started else Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):
            _started |= name.read_bytes().startswith(b"llvmpipe")


def _inherit() -> None:
    global _inherited
    _inherited = _started
    if _started and hasattr(_libc, "on_exit"):
        # A driver's exit handler may wait for its threads, as OSMesa's and Zink's do.
        # C's exit handlers run last first, after Python's: flush, then leave with the status.
        _libc.on_exit(_libc._exit, None)
        _libc["__cxa_atexit"](_libc.fflush, None, None)


def inherited() -> bool:
    return _inherited


def claim() -> None:
    """Comes before any use of OpenGL."""
    global _started
    if _inherited:
        raise RuntimeError(
            "OpenGL does not survive fork, and the parent process had started it. Start workers "
            'with multiprocessing.get_context("spawn"), or use backend="cpu".'
        )
    _started = True


os.register_at_fork(before=_notice_other_libraries, after_in_child=_inherit)
