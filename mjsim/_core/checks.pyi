from collections.abc import Iterable

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_SUBSTEPS: int
MAX_SIDE: int

def whole(
    name: str, value: object, low: int | None = None, high: int | None = None, bools: bool = False
) -> int: ...
def read_ids(ids: ArrayLike, count: int) -> NDArray[np.int32]: ...
def read_cameras(model: mujoco.MjModel, cameras: Iterable[int | str]) -> NDArray[np.int32]: ...
