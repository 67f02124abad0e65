"""A `VectorEnv` seen through tianshou's interface."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tianshou.data import to_numpy
from tianshou.env import BaseVectorEnv

from mjsim.envs._adapters import single
from mjsim.envs._env import VectorEnv

Ids = int | list[int] | NDArray[Any] | None


def _stacked(observations: Any, count: int) -> NDArray[Any]:
    if not isinstance(observations, dict):
        return observations
    return np.array([single.copy_row(observations, row) for row in range(count)], object)


class TianshouEnv(BaseVectorEnv):
    """`envs` is the Gymnasium vector environment behind it, with auto-reset disabled."""

    # A step ends before it returns, so every environment is always ready and none is waiting.
    timeout = None

    @property
    def waiting_id(self) -> list[int]:
        return []

    @property
    def ready_id(self) -> list[int]:
        return list(range(self.env_num))

    def __init__(self, envs: VectorEnv) -> None:
        # The base class would make a worker for each environment.
        self.envs = envs
        self.env_num = self.wait_num = envs.num_envs
        self.is_async = self.is_closed = False
        self._action_spaces = [copy.deepcopy(envs.single_action_space) for _ in range(len(self))]

    def _select(self, ids: Ids) -> NDArray[np.int32]:
        return self.envs._episodes.select(None if ids is None else np.atleast_1d(ids))

    def reset(self, env_id: Ids = None, **kwargs: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """Begins episodes in `env_id`, or in all. `seed=s` seeds environment i with `s + i`."""
        ids = self._select(env_id)
        observations, infos = self.envs.reset(ids=ids, **kwargs)
        return _stacked(observations, len(ids)), np.array(single.split_infos(infos, len(ids)))

    def step(self, action: Any, id: Ids = None) -> Any:
        """Steps `id`, or all. A finished episode returns its last observation, and awaits reset."""
        ids = self._select(id)
        actions = to_numpy(action) if hasattr(action, "detach") else action
        observations, *outcome, infos = self.envs.step(actions, ids)
        rows = single.split_infos(infos, len(ids))
        for row, sim in zip(rows, ids.tolist(), strict=True):
            row["env_id"] = sim
        return _stacked(observations, len(ids)), *outcome, np.array(rows)

    def seed(self, seed: int | Sequence[int] | None = None) -> list[Any]:
        """As tianshou's own: seeds the action spaces, and spends one reset on the seed."""
        self.envs.reset(seed=seed)
        seeds = [None] * len(self) if seed is None else list(self.envs._episodes.seeds)
        for space, own in zip(self._action_spaces, seeds, strict=True):
            space.seed(own)
        return [[own] for own in seeds]

    def get_env_attr(self, key: str, id: Ids = None) -> list[Any]:
        if key == "action_space":  # each samples from a generator of its own
            return [self._action_spaces[sim] for sim in self._select(id)]
        return [single.attribute(self.envs, key)] * len(self._select(id))

    def set_env_attr(self, key: str, value: Any, id: Ids = None) -> None:
        single.refuse_change(key)

    def render(self, **kwargs: Any) -> list[Any]:
        return single.frames(self.envs, **kwargs)

    def close(self) -> None:
        self.envs.close()
        self.is_closed = True
