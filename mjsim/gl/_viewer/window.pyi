import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mjsim.gl._context import RenderContext, _Simulation
from mjsim.gl._opengl.platforms.surface import Surface

class MjRenderContextWindow(RenderContext):
    _surface: Surface
    _steps: int
    _frames: int
    _simulated: float
    _paused: bool
    _steps_wanted: int
    def __init__(
        self,
        sim: _Simulation,
        go_fast: bool = False,
        shadows: bool = True,
        reflections: bool = True,
        *,
        width: int = 960,
        height: int = 720,
        title: str = "mjsim",
    ) -> None: ...
    def render(self) -> bool: ...
    @property
    def is_running(self) -> bool: ...
    @property
    def window(self) -> Any: ...
    def screenshot(self, path: str | os.PathLike[str] | None = None) -> NDArray[np.uint8]: ...
    def _due(self, sim_time: float, now: float) -> float | None: ...
    def _swap_action(self) -> Callable[[], None]: ...
    def _handle(self, kind: str, *details: Any) -> None: ...
    def _captions(self) -> Iterable[tuple[str, str, str]]: ...
