"""A `VectorEnv` seen through tianshou's interface."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, List, Union

import numpy as np
from numpy.typing import NDArray
from tianshou.data import to_numpy
from tianshou.env import BaseVectorEnv

from mjsim._core.checks import whole
from mjsim.envs._adapters import single
from mjsim.envs._env import VectorEnv

Ids = Union[int, List[int], NDArray[Any], None]


def _stacked(observations: Any, count: int) -> NDArray[Any]:
    if not isinstance(observations, dict):
        return observations
    return np.array([single.copy_row(observations, row) for row in range(count)], object)


class TianshouEnv(single.Shown, BaseVectorEnv):
    """`envs` is the Gymnasium vector environment behind it, with auto-reset disabled."""

    timeout = None
    # With `wait_num`: the ids whose step has begun, and its result once that has been fetched.
    _waiting: NDArray[np.int32] = np.empty(0, np.int32)
    _result: Any = None

    @property
    def waiting_id(self) -> list[int]:
        return self._waiting.tolist()

    @property
    def ready_id(self) -> list[int]:
        return np.setdiff1d(np.arange(self.env_num), self._waiting).tolist()

    def __init__(self, envs: VectorEnv, wait_num: int | None = None) -> None:
        # The base class would make a worker for each environment.
        self.envs = envs
        self.env_num = count = envs.num_envs
        self.wait_num = count if wait_num is None else whole("wait_num", wait_num, 1, count)
        self.is_async, self.is_closed = self.wait_num < count, False
        self._action_spaces = [copy.deepcopy(envs.single_action_space) for _ in range(len(self))]

    def _select(self, ids: Ids) -> NDArray[np.int32]:
        return self.envs._episodes.select(None if ids is None else np.atleast_1d(ids))

    def _select_ready(self, ids: Ids) -> NDArray[np.int32]:
        """Returns the ids, with the batch free to serve them."""
        chosen = self._select(ids)
        if len(self._waiting) and np.isin(chosen, self._waiting).any():
            raise RuntimeError(
                f"Environments {self.waiting_id} are stepping. Name only those of ready_id, or "
                "first take their results with step(None)."
            )
        self._fetch()
        return chosen

    def _fetch(self) -> None:
        if self.envs._stepping:
            try:
                self._result = self.envs.step_wait()
            finally:
                if self._result is None and not self.envs._stepping:  # the step raised
                    self._waiting = self._waiting[:0]

    def reset(self, env_id: Ids = None, **kwargs: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """Begins episodes in `env_id`, or in all. `seed=s` seeds environment i with `s + i`."""
        ids = self._select_ready(env_id)
        observations, infos = self.envs.reset(ids=ids, **kwargs)
        return _stacked(observations, len(ids)), np.array(single.split_infos(infos, len(ids)))

    def step(self, action: Any, id: Ids = None) -> Any:
        """Steps `id`, or all. A finished episode returns its last observation, and awaits reset.

        With `wait_num`, the step goes on in the background, and the results are of the step before.
        """
        actions = to_numpy(action) if hasattr(action, "detach") else action
        if self.is_async:
            ids, (observations, *outcome, infos) = self._take_turn(actions, id)
        else:
            ids = self._select(id)
            observations, *outcome, infos = self.envs.step(actions, ids)
        rows = single.split_infos(infos, len(ids))
        for row, sim in zip(rows, ids.tolist()):
            row["env_id"] = sim
        return _stacked(observations, len(ids)), *outcome, np.array(rows)

    def _take_turn(self, actions: Any, chosen: Ids) -> tuple[NDArray[np.int32], Any]:
        """Begins a step, and returns the ids and the result of another. None begins nothing."""
        ids = self._select_ready([] if actions is None else chosen)
        if actions is not None:
            self.envs._check_step(actions, ids)
            actions = np.asarray(actions)
        if len(self._waiting):
            done = self._waiting, self._result
        elif actions is None:
            raise RuntimeError("No environment is stepping, so step needs actions.")
        else:  # the first turn divides the environments into two groups
            first = self.wait_num
            done = ids[:first], self.envs.step(actions[:first], ids[:first])
            actions, ids = actions[first:], ids[first:]
        if len(ids):
            self.envs.step_async(actions, ids)
        self._waiting, self._result = ids, None
        return done

    def seed(self, seed: int | Sequence[int] | None = None) -> list[Any]:
        """As tianshou's own: seeds the action spaces, and spends one reset on the seed."""
        self.envs.reset(seed=seed, ids=self._select_ready(None))
        seeds = [None] * len(self) if seed is None else list(self.envs._episodes.seeds)
        for space, own in zip(self._action_spaces, seeds):
            space.seed(own)
        return [[own] for own in seeds]

    def get_env_attr(self, key: str, id: Ids = None) -> list[Any]:
        if key == "action_space":  # each samples from a generator of its own
            return [self._action_spaces[sim] for sim in self._select(id)]
        return [single.attribute(self.envs, key)] * len(self._select(id))

    def set_env_attr(self, key: str, value: Any, id: Ids = None) -> None:
        single.refuse_change(key)

    def render(self, **kwargs: Any) -> list[Any]:
        self._fetch()
        return single.frames(self.envs, **kwargs)

    def close(self) -> None:
        self.envs.close()
        self.is_closed = True

    def __getstate__(self) -> dict[str, Any]:
        self._fetch()
        return dict(vars(self))
