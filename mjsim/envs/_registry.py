"""Makes the environments known to `gymnasium.make` and `gymnasium.make_vec`."""

import copy
import dataclasses
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from mjsim.envs._builtin import NAMES, gym
from mjsim.envs._env import Env


def wrapped_in_time_limit(task: str, **options: Any) -> Env:
    """Leaves the limit to gymnasium.make's wrapper, unless that would count repeated actions."""
    if options.get("action_repeat", 1) == 1:
        options.setdefault("max_episode_steps", -1)
    return Env(task, **options)


wrapped_in_time_limit.metadata = Env.metadata  # type: ignore[attr-defined]


def register() -> None:
    for name in NAMES:
        common: dict[str, Any] = {
            "vector_entry_point": "mjsim.envs:VectorEnv",
            "kwargs": {"task": name},
        }
        if name in gym.TASKS:
            original = gym.original_spec(name)
            gymnasium.register(
                name,
                f"{__name__}:wrapped_in_time_limit",
                reward_threshold=original.reward_threshold,
                max_episode_steps=original.max_episode_steps,
                **common,
            )
        else:
            gymnasium.register(name, "mjsim.envs:Env", **common)


def spec_of(env: Any, name: str, options: dict[str, Any]) -> EnvSpec:
    """Returns a spec that makes the same environment again."""
    limit = env._episodes.options.max_episode_steps or env._episodes.task.max_episode_steps
    return dataclasses.replace(
        gymnasium.spec(name),
        entry_point="mjsim.envs:Env",
        max_episode_steps=limit and -(-limit // env._episodes.options.action_repeat),
        kwargs={"task": name, **copy.deepcopy(options), "max_episode_steps": limit},
    )
