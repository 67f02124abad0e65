from typing import Any

from numpy.typing import NDArray

class PixelObserver:
    stacks: dict[str, NDArray[Any]]
