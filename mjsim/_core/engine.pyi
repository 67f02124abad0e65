from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")

class Guard: ...

def collect_warnings(function: Callable[[], _T], said: list[str]) -> _T: ...
