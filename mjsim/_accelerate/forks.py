"""Keeps a forked process from waiting for a lock that another thread of its parent held."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
from typing import Any

_owners: weakref.WeakValueDictionary[tuple[int, str, Callable[[], Any]], Any]
_owners = weakref.WeakValueDictionary()


class Refusal:
    """Takes the place of a lock whose holder left its work half done."""

    def acquire(self, blocking: bool = True) -> bool:
        if blocking:
            raise RuntimeError(
                "This process was made by a fork in the middle of another thread's frame, which is "
                "left half done. Make a new environment here, or fork while it is idle."
            )
        return False


def replace_if_held(owner: Any, attribute: str, make: Callable[[], Any]) -> None:
    """In each forked child, puts `make()` in the place of this lock if it can never be taken."""
    _owners[id(owner), attribute, make] = owner


def _after_fork() -> None:
    for (_, attribute, make), owner in list(_owners.items()):
        lock = getattr(owner, attribute, None)
        if lock is None:
            continue
        if lock.acquire(blocking=False):
            lock.release()
        else:
            setattr(owner, attribute, make())


os.register_at_fork(after_in_child=_after_fork)
