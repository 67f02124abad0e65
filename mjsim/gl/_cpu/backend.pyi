from typing import Any

import mujoco
from numpy.typing import NDArray

from mjsim.gl._backend import Backend

def simd_targets() -> list[str]: ...

class CpuBackend(Backend):
    def __init__(self, threads: int = 1, look: str | None = None) -> None: ...

COLOR: int
ZERO_NEAR: int
ZERO_FAR: int
METRES: int
IDENTITY: int

class Recorder:
    def __init__(self, look: str | None = None) -> None: ...
    def record(
        self,
        model: mujoco.MjModel,
        scene: mujoco.MjvScene,
        eye: int,
        multisample: bool,
        segmented: bool,
    ) -> Recording: ...
    def forget(self, objtype: int, index: int) -> None: ...

class Recording:
    def __init__(self) -> None: ...
    def draw(
        self, plane: int, width: int, height: int, out: NDArray[Any], bottom_first: bool
    ) -> None: ...

class SceneSettings:
    def __init__(self, scene: mujoco.MjvScene) -> None: ...
    def restore(self) -> None: ...

def draw_overlay(rgb: NDArray[Any], gridpos: int, left: bytes, right: bytes) -> None: ...
def prepared_meshes() -> int: ...
