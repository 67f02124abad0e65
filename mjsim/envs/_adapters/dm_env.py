"""An environment seen through DeepMind's `dm_env` interface."""

from __future__ import annotations

import collections
from typing import Any

import dm_env
import numpy as np
from dm_env import specs
from gymnasium import spaces
from numpy.typing import ArrayLike

from mjsim.envs._env import Env
from mjsim.gl._video.source import VideoSource

_FLAT_KEY = "observations"  # dm_control's


def _keyed(value: Any, flat_key: str) -> collections.OrderedDict[str, Any]:
    is_keyed = isinstance(value, (dict, spaces.Dict))
    return collections.OrderedDict(value.items() if is_keyed else [(flat_key, value)])


class DmEnv(dm_env.Environment):
    """`env` is the Gymnasium environment behind it."""

    def __init__(self, env: Env, seed: int | None) -> None:
        self.env = env
        observer = env._episodes.observer
        self._flat_key = _FLAT_KEY if observer is None else next(iter(observer.stacks))
        self._over = True
        env._episodes.seed(env._episodes.select(None), [seed])

    def reset(self) -> dm_env.TimeStep:
        observation, _ = self.env.reset()
        self._over = False
        return dm_env.restart(_keyed(observation, self._flat_key))

    def step(self, action: ArrayLike) -> dm_env.TimeStep:
        if self._over:
            return self.reset()
        observation, reward, terminated, truncated, _ = self.env.step(action)
        self._over = terminated or truncated
        kind = dm_env.StepType.LAST if self._over else dm_env.StepType.MID
        discount = 0.0 if terminated else 1.0
        return dm_env.TimeStep(kind, reward, discount, _keyed(observation, self._flat_key))

    def observation_spec(self) -> collections.OrderedDict[str, specs.Array]:
        boxes = _keyed(self.env.observation_space, self._flat_key)
        return collections.OrderedDict(
            (key, specs.Array(box.shape, box.dtype, key)) for key, box in boxes.items()
        )

    def action_spec(self) -> specs.BoundedArray:
        box: Any = self.env.action_space
        if isinstance(box, spaces.Discrete):
            return specs.DiscreteArray(int(box.n))
        return specs.BoundedArray(box.shape, box.dtype, np.array(box.low), np.array(box.high))

    def control_timestep(self) -> float:
        return self.env.dt

    def _video_source(self) -> VideoSource:
        return self.env._video_source()

    def _repr_html_(self) -> str:
        return self.env._repr_html_()

    def close(self) -> None:
        self.env.close()
