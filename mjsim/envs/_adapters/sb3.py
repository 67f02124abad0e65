"""A `VectorEnv` seen through Stable-Baselines3's interface."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from mjsim.envs._adapters import single
from mjsim.envs._env import VectorEnv


class Sb3Env(single.Shown, VecEnv):
    """`envs` is the Gymnasium vector environment behind it, with auto-reset disabled."""

    _result: Any = None  # of a step that ended before `step_wait`, for a picture or a pickle

    def __init__(self, envs: VectorEnv) -> None:
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]

    def _fetch(self) -> None:
        if self.envs._stepping:
            self._result = self.envs.step_wait()

    def reset(self) -> Any:
        self._fetch()  # Ctrl-C in `learn` leaves a step pending
        self._result = None
        observations, infos = self.envs.reset(seed=self._seeds)
        self.reset_infos = single.split_infos(infos, self.num_envs)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        if self._result is not None:
            raise RuntimeError("A step from step_async() is pending. Call step_wait() first.")
        self.envs.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        result, self._result = self._result, None
        observations, rewards, terminated, truncated, infos = result or self.envs.step_wait()
        rows = single.split_infos(infos, self.num_envs)
        for row, cut_short in zip(rows, (truncated & ~terminated).tolist()):
            row["TimeLimit.truncated"] = cut_short
        done = terminated | truncated
        if done.any():
            self._autoreset(np.flatnonzero(done), observations, rows)
        return observations, rewards.astype(np.float32), done, rows

    def _autoreset(self, ids: NDArray[Any], observations: Any, rows: list[dict[str, Any]]) -> None:
        """Moves the last observations of `ids` to their infos, and puts first ones in place."""
        first, infos = self.envs.reset(ids=ids)
        for sim, info in zip(ids.tolist(), single.split_infos(infos, len(ids))):
            rows[sim]["terminal_observation"] = single.copy_row(observations, sim)
            self.reset_infos[sim] = info
        if isinstance(observations, dict):
            for key, part in observations.items():
                part[ids] = first[key]
        else:
            observations[ids] = first

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        self._fetch()
        return [single.attribute(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        single.refuse_change(attr_name)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "render":
            single.refuse_change(method_name)
        self._fetch()
        frames = single.frames(self.envs, *args, **kwargs)
        return [frames[sim] for sim in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.envs.close()

    def __getstate__(self) -> dict[str, Any]:
        self._fetch()
        return dict(vars(self))

    def __setstate__(self, stored: dict[str, Any]) -> None:
        actions = stored.pop("_actions", None)  # format 1 holds a pending step as its actions
        self.__dict__.update(stored)
        if actions is not None:
            self._result = self.envs.step(actions)
