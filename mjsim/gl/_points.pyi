from typing import Any

import numpy as np
from numpy.typing import NDArray

def unproject(
    depth: NDArray[Any], lenses: NDArray[np.float64], points: NDArray[np.float32]
) -> None: ...
