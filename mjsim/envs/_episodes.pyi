from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, NDArray

from mjsim._batch.async_guard import AsyncGuard
from mjsim.batch import MjSimBatch
from mjsim.envs._options import Options
from mjsim.envs._pixels import PixelObserver
from mjsim.envs._table import Table

class Episodes:
    batch: MjSimBatch
    task: Any
    options: Options
    observations: Table
    start_info: Table
    step_info: Table
    observer: PixelObserver | None
    counter_arrays: dict[str, NDArray[Any]]
    generators: list[Any]
    seeds: list[int | None]
    limit: int
    parts: dict[str, tuple[tuple[int, ...], Any]]
    is_bare: bool
    max_seed: int
    guard: AsyncGuard
    def __init__(
        self,
        batch: MjSimBatch,
        task: Any,
        options: Options,
        layout: Sequence[dict[str, tuple[int, ...]]],
        action_size: int,
    ) -> None: ...
    def set_generator(self, sim: int, generator: np.random.Generator, seed: int) -> None: ...
    def seed(self, ids: NDArray[np.int32], seeds: Sequence[int | None]) -> None: ...
    def set_background(self, value: ArrayLike | None) -> None: ...
    def require_idle(self) -> None: ...
    def select(self, ids: ArrayLike | None) -> NDArray[np.int32]: ...
    def reset_one(self, seed: int | None, out: Any = None) -> tuple[Any, dict[str, Any]]: ...
    def step_one(
        self, action: ArrayLike, out: Any = None
    ) -> tuple[Any, float, bool, bool, dict[str, Any]]: ...
    def reset(
        self, ids: NDArray[np.int32], seeds: Sequence[int | None], report_all: bool, out: Any = None
    ) -> tuple[Any, dict[str, Any]]: ...
    def check_step(
        self, values: ArrayLike, chosen: ArrayLike | None, mode: AutoresetMode, out: Any = None
    ) -> tuple[NDArray[Any], NDArray[np.int32] | None, AutoresetMode, Any]: ...
    def step(
        self, values: ArrayLike, chosen: ArrayLike | None, mode: AutoresetMode, out: Any = None
    ) -> Any: ...
