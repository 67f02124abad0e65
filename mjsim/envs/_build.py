"""Turns a name or a `Task`, and keyword arguments, into episodes and a way to show them."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

from mjsim.batch import MjSimBatch
from mjsim.envs import _builtin, _display, _options
from mjsim.envs._builtin.episodes import BuiltinEpisodes
from mjsim.envs._episodes import Episodes
from mjsim.envs._task import Task
from mjsim.envs._user_episodes import UserEpisodes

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


def build(
    task: str | Task, count: int, threads: int | None, given: Mapping[str, Any]
) -> tuple[Episodes, _display.Display]:
    arguments = dict(given)
    for name in arguments.keys() & _MISPLACED.keys():
        raise TypeError(f"There is no option {name!r} here. {_MISPLACED[name]}.")
    options = _options.Options(**_take(arguments, _options.NAMES))
    renderer = _take(arguments, ("backend", "device_id", "look", "lenses"))
    shown = _take(arguments, _display.NAMES)

    if isinstance(task, Task):
        if arguments:
            raise TypeError(f"There is no option {', '.join(arguments)}. Pass it to your Task.")
        if not hasattr(task, "nsubsteps"):
            raise TypeError(f"{type(task).__name__}.__init__ must call super().__init__(model).")
        task = copy.deepcopy(task)
        models = [task.model, *task._other_variants]
        batch = MjSimBatch(models, count, task.nsubsteps, threads, **renderer)
        display = _display.Display(batch, options, **shown)
        return UserEpisodes(batch, task, options), display

    if not isinstance(task, str):
        raise TypeError(f"An environment is made from a name or a Task instance, not {task!r}.")
    model, spec = _builtin.load(task, arguments)
    batch = MjSimBatch(model, count, spec.nsubsteps, threads, **renderer)
    for name in spec.expanded:
        batch.expand(name)
    for name in spec.outputs:
        getattr(batch, name)
    _display.adjust(batch, spec.free_camera, spec.visual_options)
    display = _display.Display(batch, options, **shown)
    return BuiltinEpisodes(batch, spec, options), display
