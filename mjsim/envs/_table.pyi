import numpy as np
from numpy.typing import NDArray

class Table:
    values: NDArray[np.float64]
    shapes: dict[str, tuple[int, ...]]
