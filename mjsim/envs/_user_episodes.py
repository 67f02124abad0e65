"""Episodes of a user's `Task`: physics and pixels are native, and the rest is the task's NumPy."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Dict, Sequence, Tuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mjsim.batch import MjSimBatch
from mjsim.envs._episodes import Episodes
from mjsim.envs._options import Options
from mjsim.envs._table import Table
from mjsim.envs._task import Generators, Task

Ids = NDArray[np.int32]
Layout = Sequence[Dict[str, Tuple[int, ...]]]


def _rows(task: Task, batch: MjSimBatch, method: str) -> dict[str, NDArray[np.float64]]:
    """Calls one of the task's methods, and returns its arrays by key."""
    result = getattr(task, method)(batch)
    parts = result if isinstance(result, Mapping) else {"state": result}
    try:
        arrays = {key: np.asarray(part, np.float64) for key, part in parts.items()}
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"{type(task).__name__}.{method}() must return arrays of numbers: {error}"
        ) from None
    for key, array in arrays.items():
        if not isinstance(key, str) or key in ("pixels", "depth"):
            raise ValueError(f"{method}() returned the key {key!r}. Use another string.")
        if array.shape[:1] != (len(batch),):
            raise ValueError(
                f"{type(task).__name__}.{method}() must return a row for each of the "
                f"{len(batch)} simulations, not an array of shape {array.shape}."
            )
    return {str.__str__(key): array for key, array in arrays.items()}  # plain, also from an enum


def _shapes(arrays: Mapping[str, NDArray[Any]]) -> dict[str, tuple[int, ...]]:
    return {key: array.shape[1:] for key, array in arrays.items()}


def _numbers(task: Task, batch: MjSimBatch, method: str) -> NDArray[np.float64]:
    arrays = _rows(task, batch, method)
    if _shapes(arrays) != {"state": ()}:
        raise ValueError(f"{type(task).__name__}.{method}() must return shape ({len(batch)},).")
    return arrays["state"]


def _begin(task: Task, batch: MjSimBatch, ids: Ids, generators: list[np.random.Generator]) -> None:
    batch.reset(ids)
    task.reset(batch, ids.copy(), Generators(generators))
    batch.forward(ids)


def _describe_layout(task: Task, batch: MjSimBatch) -> Layout:
    """Finds the layout by a trial reset, which also binds the fields that the task reads."""
    everyone = np.arange(len(batch), dtype=np.int32)
    _begin(task, batch, everyone, [np.random.default_rng(0)] * len(batch))
    _numbers(task, batch, "reward")
    _numbers(task, batch, "terminated")
    return _shapes(_rows(task, batch, "observe")), _shapes(_rows(task, batch, "info")), {}


class UserEpisodes(Episodes):
    def __init__(
        self, batch: MjSimBatch, task: Task, options: Options, layout: Layout | None = None
    ) -> None:
        space = task.action_space
        if not isinstance(space, spaces.Box) or len(space.shape) != 1:
            raise TypeError(f"A task's action_space must be a Box of one axis, not {space}.")
        layout = layout or _describe_layout(task, batch)
        super().__init__(batch, task, options, layout, space.shape[0])

    def _step_or_reset(self, ids: Ids, actions: NDArray[Any] | None) -> None:
        counters, failed = self.counter_arrays, self.batch.failed
        pending = counters["pending"][ids]
        counters["reward"][ids], counters["terminated"][ids], counters["began"][ids] = (
            0,
            False,
            pending,
        )
        if actions is not None:
            rows = actions.reshape(len(ids), actions.shape[-1]).astype(np.float64)
            stepping = ~pending & ~failed[ids]
            self._step(ids[stepping], rows[stepping])
        if pending.any():
            new = ids[pending]
            _begin(self.task, self.batch, new, [self.generators[sim] for sim in new])
            counters["steps"][new], counters["pending"][new] = 0, False
        counters["truncated"][ids] = ~pending & (
            failed[ids] | (counters["steps"][ids] >= self.limit)
        )
        healthy = ids[~failed[ids]]  # the others repeat their last observation
        self._record("observe", self.observations, healthy)
        self._record("info", self.start_info, healthy)

    def _step(self, ids: Ids, actions: NDArray[np.float64]) -> None:
        batch, counters = self.batch, self.counter_arrays
        for _ in range(self.options.action_repeat):
            if not len(ids):
                return
            self.task.act(batch, ids.copy(), actions.copy())
            batch.step(ids=ids, observe=True)
            healthy = ~batch.failed[ids]
            ids, actions = ids[healthy], actions[healthy]
            rewards = _numbers(self.task, batch, "reward")[ids]
            self._require_finite("reward", rewards[:, None], ids)
            counters["steps"][ids] += 1
            counters["reward"][ids] += rewards
            counters["terminated"][ids] = _numbers(self.task, batch, "terminated")[ids]
            going = ~counters["terminated"][ids] & (counters["steps"][ids] < self.limit)
            ids, actions = ids[going], actions[going]

    def _record(self, method: str, table: Table, ids: Ids) -> None:
        arrays = _rows(self.task, self.batch, method)
        if _shapes(arrays) != table.shapes:
            raise ValueError(
                f"{type(self.task).__name__}.{method}() returned rows of {_shapes(arrays)}, "
                f"and at first of {table.shapes}. Return the same keys and shapes every time."
            )
        if arrays:
            sizes = {key: math.prod(shape) for key, shape in table.shapes.items()}
            rows = np.hstack([arrays[key][ids].reshape(len(ids), sizes[key]) for key in sizes])
            if table is self.observations:
                self._require_finite(method, rows, ids)
            table.values[ids] = rows

    def _require_finite(self, method: str, rows: NDArray[np.float64], ids: Ids) -> None:
        if not np.isfinite(rows).all():
            sim = ids[~np.isfinite(rows).all(axis=1)][0]
            raise ValueError(
                f"{type(self.task).__name__}.{method}() gave NaN or infinity for environment {sim}."
            )
