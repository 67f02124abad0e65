from typing import Any

import mujoco
from numpy.typing import NDArray

from mjsim._core.guard import Guard
from mjsim.gl._backend import Backend
from mjsim.gl._cpu.backend import ModelSnapshot
from mjsim.gl._request import RenderRequest

METRES: int
ZERO_NEAR: int
ZERO_FAR: int
COLOR: int
IDENTITY: int

class RecordedScene(RenderRequest):
    def __init__(
        self,
        backend: Backend,
        guard: Guard,
        snapshot: ModelSnapshot,
        scene: mujoco.MjvScene,
        eye: int,
        multisample: bool,
        segmented: bool,
    ) -> None: ...
    def draw(
        self, plane: int, width: int, height: int, out: NDArray[Any], bottom_first: bool
    ) -> None: ...

class SceneSettings:
    def __init__(self, scene: mujoco.MjvScene) -> None: ...
    def restore(self) -> None: ...
