"""What a built-in environment is made from, and the checks of its keyword arguments."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import numbers
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from mjsim._core.errors import MujocoWarning
from mjsim.envs import _options


@dataclasses.dataclass
class TaskSpec:
    kind: str  # the name of a native task
    settings: dict[str, Any]  # its numbers, flags and pairs
    nsubsteps: int
    max_episode_steps: int | None
    action_space: spaces.Box
    legacy_random: bool  # seeds are those of RandomState
    expanded: tuple[str, ...] = ()  # the fields of the model that it writes
    outputs: tuple[str, ...] = ()  # the derived fields that it keeps between steps
    free_camera: dict[str, Any] = dataclasses.field(default_factory=dict)
    visual_options: dict[int, bool] = dataclasses.field(default_factory=dict)


def _checked(name: str, value: Any, default: Any) -> Any:
    if isinstance(default, bool):
        return _options.flag(name, value)
    if isinstance(default, float):
        if not isinstance(value, numbers.Real) or math.isnan(value):
            raise TypeError(f"{name} must be a number, not {value!r}.")
        return float(value)
    if isinstance(default, tuple):
        if np.shape(value) != (2,):
            raise TypeError(f"{name} must be a pair (low, high), not {value!r}.")
        return tuple(_checked(name, bound, 0.0) for bound in value)
    return value


def fill(name: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns `defaults` overridden by `given`. Flags, floats and pairs must stay such."""
    for key in given:
        if key not in defaults:
            raise TypeError(
                f"{name} takes no argument {key!r}. It takes {', '.join(defaults)}; "
                f"and, as every environment does, {', '.join(_options.NAMES)}."
            )
    return {key: _checked(key, given.get(key, value), value) for key, value in defaults.items()}


@contextlib.contextmanager
def without_deprecations() -> Iterator[None]:
    """Hides the compiler's advice on others' models, which the user cannot act on."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*deprecated", MujocoWarning)
        yield
