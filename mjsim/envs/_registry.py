"""Makes the environments known to `gymnasium.make` and `gymnasium.make_vec`."""

from __future__ import annotations

import copy
import dataclasses
import sys
from types import FrameType
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import TimeLimit

from mjsim.envs._builtin import NAMES, gym
from mjsim.envs._env import Env
from mjsim.envs._options import MAX_STEPS

_ENTRY_POINT = f"{__name__}:wrapped_in_time_limit"


def _limit_in_steps(env: Any) -> int | None:
    """Returns how many calls of `step` an episode lasts at most."""
    options = env._episodes.options
    limit = options.max_episode_steps or env._episodes.task.max_episode_steps
    return None if limit in (None, MAX_STEPS) else -(-limit // options.action_repeat)


def _limit_asked_of_make(caller: FrameType, task: str) -> int | None:
    """Returns the limit that `gymnasium.make` was given, as an argument or in a spec.

    It keeps that from entry points, and only wraps them. A dmc/ task cannot leave its limit to
    that wrapper and a registered default, since the default depends on the other arguments.
    """
    if caller.f_code is not gymnasium.envs.registration.make.__code__:
        return None
    limit, spec = caller.f_locals["max_episode_steps"], caller.f_locals["id"]
    in_spec = getattr(spec, "max_episode_steps", None)
    if limit is None and in_spec and in_spec != gymnasium.spec(task).max_episode_steps:
        return in_spec
    return limit


def wrapped_in_time_limit(task: str, **options: Any) -> gymnasium.Env[Any, Any]:
    """The entry point for `gymnasium.make`, whose own limit replaces the task's."""
    if task in gym.TASKS and options.get("action_repeat", 1) == 1:
        options.setdefault("max_episode_steps", -1)  # it is left to the registered wrapper
    env = Env(task, **options)
    own, asked = _limit_in_steps(env), _limit_asked_of_make(sys._getframe(1), task)
    if own is None:
        return env
    if asked is None:
        return env if task in gym.TASKS else TimeLimit(env, own)  # which puts it in the spec
    if 0 <= asked <= own or "time_limit" in options:
        return env
    env.close()
    return Env(task, **{**options, "max_episode_steps": -1})


wrapped_in_time_limit.metadata = Env.metadata  # type: ignore[attr-defined]


def register() -> None:
    for name in NAMES:
        original = gym.original_spec(name) if name in gym.TASKS else None
        gymnasium.register(
            name,
            _ENTRY_POINT,
            reward_threshold=original.reward_threshold if original else None,
            max_episode_steps=original.max_episode_steps if original else None,
            vector_entry_point="mjsim.envs:VectorEnv",
            kwargs={"task": name},
        )


def spec_of(env: Any, name: str, options: dict[str, Any]) -> EnvSpec:
    """Returns a spec that makes the same environment again."""
    limit = env._episodes.options.max_episode_steps or env._episodes.task.max_episode_steps
    return dataclasses.replace(
        gymnasium.spec(name),
        entry_point="mjsim.envs:Env" if env._episodes.options.action_repeat > 1 else _ENTRY_POINT,
        max_episode_steps=_limit_in_steps(env),
        kwargs={"task": name, **copy.deepcopy(options), "max_episode_steps": limit},
    )
