from typing import Any

from numpy.typing import NDArray

class Eyes:
    kept: dict[str, NDArray[Any]]
