"""A `VectorEnv` seen through Stable-Baselines3's interface."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from mjsim.envs._adapters import single
from mjsim.envs._env import VectorEnv


class Sb3Env(single.Shown, VecEnv):
    """`envs` is the Gymnasium vector environment behind it, with auto-reset disabled."""

    def __init__(self, envs: VectorEnv) -> None:
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]

    def reset(self) -> Any:
        if self.envs._stepping:  # Ctrl-C in `learn` leaves a step pending
            self.envs.step_wait()
        observations, infos = self.envs.reset(seed=self._seeds)
        self.reset_infos = single.split_infos(infos, self.num_envs)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self.envs.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, infos = self.envs.step_wait()
        rows = single.split_infos(infos, self.num_envs)
        for row, cut_short in zip(rows, (truncated & ~terminated).tolist(), strict=True):
            row["TimeLimit.truncated"] = cut_short
        done = terminated | truncated
        if done.any():
            self._autoreset(np.flatnonzero(done), observations, rows)
        return observations, rewards.astype(np.float32), done, rows

    def _autoreset(self, ids: NDArray[Any], observations: Any, rows: list[dict[str, Any]]) -> None:
        """Moves the last observations of `ids` to their infos, and puts first ones in place."""
        first, infos = self.envs.reset(ids=ids)
        for sim, info in zip(ids.tolist(), single.split_infos(infos, len(ids)), strict=True):
            rows[sim]["terminal_observation"] = single.copy_row(observations, sim)
            self.reset_infos[sim] = info
        if isinstance(observations, dict):
            for key, part in observations.items():
                part[ids] = first[key]
        else:
            observations[ids] = first

    def get_images(self) -> list[Any]:
        return single.frames(self.envs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [single.attribute(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        single.refuse_change(attr_name)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "render":
            single.refuse_change(method_name)
        frames = single.frames(self.envs, *args, **kwargs)
        return [frames[sim] for sim in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.envs.close()
