"""What surrounds the making and freeing of contexts and windows."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

from mjsim.gl._opengl.platforms import fork


class _Thread(threading.local):
    must_not_wait = False  # for a context to be freed, since that may be waiting for this thread


thread = _Thread()
_lock = threading.RLock()


@contextlib.contextmanager
def exclusive() -> Iterator[None]:
    """Lets one thread at a time into OSMesa's and GLFW's unguarded lists."""
    fork.claim()
    before, thread.must_not_wait = thread.must_not_wait, True
    try:
        with _lock:
            yield
    finally:
        thread.must_not_wait = before
