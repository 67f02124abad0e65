from collections.abc import Callable
from typing import Any

import mujoco
from numpy.typing import ArrayLike

class Runner:
    model: Any
    data: Any
    nsubsteps: int
    udd_state: Any
    substep_callback_ptr: int
    _udd_callback: Callable[[Any], dict[str, Any]] | None
    _substep_function: Callable[[Any, Any], object] | None
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None: ...
    def _run(self, name: str) -> None: ...
    def forward(self) -> None: ...
    def step(self, with_udd: bool = True) -> None: ...
    def substep_callback(self) -> None: ...
    def ray(
        self,
        pnt: ArrayLike,
        vec: ArrayLike,
        include_static_geoms: bool = True,
        exclude_body: int = -1,
        group_filter: ArrayLike | None = None,
    ) -> tuple[float, int]: ...

def copy_signature(target: mujoco.MjModel, source: mujoco.MjModel) -> None: ...
