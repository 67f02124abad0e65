from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

class Scene:
    model: mujoco.MjModel
    cam: mujoco.MjvCamera
    vopt: mujoco.MjvOption
    flags: NDArray[np.uint8]
    def __init__(self, model: mujoco.MjModel) -> None: ...
    def add_marker(self, **fields: Any) -> None: ...
    def add_overlay(self, gridpos: int | str, left: str, right: str) -> None: ...
