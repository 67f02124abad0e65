from collections.abc import Callable
from typing import TypeVar

import mujoco

_T = TypeVar("_T")

def new_data(model: mujoco.MjModel) -> mujoco.MjData: ...
def copy_data(target: mujoco.MjData, model: mujoco.MjModel, source: mujoco.MjData) -> None: ...
def collect_warnings(function: Callable[[], _T], said: list[str]) -> _T: ...
