"""Turns a name or a `Task`, and keyword arguments, into episodes and a way to show them."""

import copy
import difflib
from collections.abc import Mapping
from typing import Any

from mjsim.batch import MjSimBatch
from mjsim.envs import _display, _gym, _options, _suite
from mjsim.envs._episodes import Episodes
from mjsim.envs._native import NativeEpisodes
from mjsim.envs._scripted import ScriptedEpisodes
from mjsim.envs._task import Task

NAMES = (*sorted(_suite.ENTRIES), *sorted(_gym.KINDS))
_MISPLACED = {
    **dict.fromkeys(("seed", "random"), "Use reset(seed=...)"),
    **dict.fromkeys(("num_envs", "threads", "autoreset_mode"), "Use make_vec"),
    **dict.fromkeys(("task_kwargs", "environment_kwargs"), "Pass its items as keywords"),
    "from_pixels": "Use pixels=(width, height)",
    "flat_observation": "Use flatten",
    "num_threads": "Use threads",
}


def _take(arguments: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: arguments.pop(name) for name in names if name in arguments}


def _check_name(name: Any) -> None:
    if not isinstance(name, str):
        raise TypeError(f"An environment is made from a name or a Task instance, not {name!r}.")
    if name not in NAMES:
        close = difflib.get_close_matches(name, NAMES, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"There is no environment {name!r}.{hint} There are: {', '.join(NAMES)}.")


def build(
    task: str | Task, count: int, threads: int | None, given: Mapping[str, Any]
) -> tuple[Episodes, _display.Display]:
    arguments = dict(given)
    for name in arguments.keys() & _MISPLACED.keys():
        raise TypeError(f"There is no option {name!r} here. {_MISPLACED[name]}.")
    options = _options.Options(**_take(arguments, _options.NAMES))
    renderer = _take(arguments, ("backend", "device_id"))
    shown = _take(arguments, _display.NAMES)

    if isinstance(task, Task):
        if arguments:
            raise TypeError(f"There is no option {', '.join(arguments)}. Pass it to your Task.")
        if not hasattr(task, "nsubsteps"):
            raise TypeError(f"{type(task).__name__}.__init__ must call super().__init__(model).")
        task = copy.deepcopy(task)
        batch = MjSimBatch(task.model, count, task.nsubsteps, threads, **renderer)
        display = _display.Display(batch, options, **shown)
        return ScriptedEpisodes(batch, task, options), display

    _check_name(task)
    model, recipe = (_gym if task in _gym.KINDS else _suite).load(task, arguments)
    batch = MjSimBatch(model, count, recipe.nsubsteps, threads, **renderer)
    for name in recipe.expanded:
        batch.expand(name)
    for name in recipe.outputs:
        getattr(batch, name)
    _display.adjust(batch, recipe.free_camera, recipe.visual_options)
    display = _display.Display(batch, options, **shown)
    return NativeEpisodes(batch, recipe, options), display
