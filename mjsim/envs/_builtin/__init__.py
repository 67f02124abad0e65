"""The built-in tasks. In dmc/ and gym/, each domain is a .py and a .cc of the same name."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any

import mujoco

from mjsim.envs._builtin import dmc, gym
from mjsim.envs._builtin.spec import TaskSpec

NAMES = (*sorted(dmc.TASKS), *sorted(gym.TASKS))


def load(name: str, arguments: Mapping[str, Any]) -> tuple[mujoco.MjModel, TaskSpec]:
    if name not in NAMES:
        close = difflib.get_close_matches(name, NAMES, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"There is no environment {name!r}.{hint} There are: {', '.join(NAMES)}.")
    return (gym if name in gym.TASKS else dmc).load(name, arguments)
