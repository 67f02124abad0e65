from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

class Watch:
    def __init__(self, arrays: Mapping[Any, NDArray[Any]]) -> None: ...
    def on_change(self, names: set[Any]) -> None: ...
