from collections.abc import Iterable
from typing import Any

from numpy.typing import DTypeLike, NDArray

def readable(value: Any, name: str) -> NDArray[Any]: ...
def writable(
    value: Any,
    name: str,
    shape: tuple[int, ...],
    dtype: DTypeLike,
    others: Iterable[NDArray[Any]] = (),
) -> NDArray[Any]: ...
