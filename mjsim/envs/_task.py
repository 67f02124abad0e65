"""The base class of a user's own task."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsIndex

import mujoco
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from mjsim._batch.variants import read_models
from mjsim._core.checks import whole
from mjsim._stored import binary
from mjsim.batch import MjSimBatch
from mjsim.envs._options import MAX_STEPS


def _control_ranges(model: mujoco.MjModel) -> NDArray[np.float64]:
    limited = model.actuator_ctrllimited.astype(bool)[:, None]
    return np.where(limited, model.actuator_ctrlrange, [-np.inf, np.inf])


class Generators:
    """The random generators of the environments being reset.

    It has the methods of `numpy.random.Generator`. Each returns one draw for every environment,
    stacked along a new first axis, so an episode depends on its own seed alone.
    """

    __module__ = "mjsim.envs"

    def __init__(self, generators: Sequence[np.random.Generator]) -> None:
        self._generators = generators

    def __getattr__(self, name: str) -> Callable[..., NDArray[Any]]:
        if name.startswith("_"):
            raise AttributeError(name)
        methods = [getattr(generator, name) for generator in self._generators]
        return lambda *args, **kwargs: np.array([method(*args, **kwargs) for method in methods])


class Task:
    """A task on your own model, in NumPy over a whole `MjSimBatch`.

    Override `observe` and `reward`, and whichever of the others you need. All but `reset` and
    `act` return a row for every simulation of the batch. An environment works on its own deep
    copy of the task. Given a list of variants, as `MjSimBatch` takes, `self.model` is the first,
    `action_space` covers the control ranges of all, and `reset` may call `batch.set_variant`.
    """

    __module__ = "mjsim.envs"
    _other_variants: Sequence[mujoco.MjModel] = ()

    def __init__(
        self,
        model: mujoco.MjModel | Sequence[mujoco.MjModel],
        nsubsteps: int = 1,
        max_episode_steps: int | None = 1000,
    ) -> None:
        models = read_models(model)
        model, *self._other_variants = models
        if max_episode_steps is not None:
            whole("max_episode_steps", max_episode_steps, 1, MAX_STEPS)
        self.model, self.nsubsteps, self.max_episode_steps = model, nsubsteps, max_episode_steps
        ranges = np.array([_control_ranges(variant) for variant in models])
        low, high = ranges[..., 0].min(axis=0), ranges[..., 1].max(axis=0)
        self.action_space = spaces.Box(low.astype(np.float32), high.astype(np.float32))

    def reset(self, batch: MjSimBatch, ids: NDArray[np.int32], rng: Generators) -> None:
        """Edits the first state and the model parameters of `ids`, after `batch.reset(ids)`."""

    def act(self, batch: MjSimBatch, ids: NDArray[np.int32], actions: NDArray[np.float64]) -> None:
        """Applies a row of `actions` to each of `ids`, before each control step."""
        batch.ctrl[ids] = actions

    def observe(self, batch: MjSimBatch) -> ArrayLike | Mapping[str, ArrayLike]:
        """Returns an array, or a dict of arrays."""
        raise NotImplementedError(f"{type(self).__name__} must define observe(self, batch).")

    def reward(self, batch: MjSimBatch) -> ArrayLike:
        """Returns the reward of the control step just taken."""
        raise NotImplementedError(f"{type(self).__name__} must define reward(self, batch).")

    def terminated(self, batch: MjSimBatch) -> ArrayLike:
        """Returns whether the episode has reached a terminal state."""
        return np.zeros(len(batch), bool)

    def info(self, batch: MjSimBatch) -> Mapping[str, ArrayLike]:
        """Returns numbers to report beside each observation."""
        return {}

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return binary.with_preamble("Task", super().__reduce_ex__(protocol))
