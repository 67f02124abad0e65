from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

def lens_rays(
    fisheye: bool, distortion: Sequence[float], to_camera: Sequence[float], width: int, height: int
) -> NDArray[np.float32]: ...
def unproject(
    depth: NDArray[Any],
    cameras: NDArray[np.float64],
    points: NDArray[np.float32],
    rays: NDArray[np.float32] | None = None,
) -> None: ...
