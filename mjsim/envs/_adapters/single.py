"""A `VectorEnv` and its results seen one environment at a time, as trainers want them."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from mjsim.envs._env import VectorEnv
from mjsim.gl._video.source import VideoSource

_SINGLE = {"action_space": "single_action_space", "observation_space": "single_observation_space"}


class Shown:
    """Lets videos and notebooks see the environments behind an adapter."""

    envs: VectorEnv

    def _video_source(self) -> VideoSource:
        return self.envs._video_source()

    def _repr_html_(self) -> str:
        return self.envs._repr_html_()


def refuse_autoreset(options: dict[str, Any]) -> None:
    if "autoreset_mode" in options:
        raise TypeError("The trainer decides when to reset. Leave out autoreset_mode.")


def refuse_change(name: str) -> NoReturn:
    raise AttributeError(
        f"There is no object for each environment, and so no {name!r} on one. Change their "
        "state and models through `.envs.batch`, or your own Task through `.envs.task`."
    )


def attribute(envs: VectorEnv, name: str) -> Any:
    """Returns what a single environment would have under `name`."""
    return getattr(envs, _SINGLE.get(name, name))


def frames(envs: VectorEnv, **kwargs: Any) -> list[Any]:
    """Returns what each environment's `render` would."""
    return list(envs.render(**kwargs) or [None] * envs.num_envs)


def split_infos(infos: dict[str, Any], count: int) -> list[dict[str, Any]]:
    """Turns Gymnasium's arrays and masks into a dict for each of `count` rows."""
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, values in infos.items():
        if (mask := infos.get(f"_{key}")) is not None:
            column = values.tolist() if values.ndim == 1 else values
            for row in np.flatnonzero(mask).tolist():
                rows[row][key] = column[row]
    return rows


def copy_row(observations: Any, row: int) -> Any:
    if isinstance(observations, dict):
        return {key: np.array(part[row]) for key, part in observations.items()}
    return observations[row].copy()
