"""Gymnasium's `Env` and `VectorEnv`."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, NDArray

from mjsim._core.checks import read_cameras, whole
from mjsim._core.release import require
from mjsim.batch import MjSimBatch
from mjsim.envs import _discrete, _display, _spaces
from mjsim.envs._build import build
from mjsim.envs._task import Task
from mjsim.gl._video import notebook
from mjsim.gl._video.source import VideoSource

Flags = NDArray[np.bool_]


def _describe(space: Any) -> str:
    if isinstance(space, gymnasium.spaces.Dict):
        return ", ".join(f"{key}: {_describe(part)}" for key, part in space.items())
    if isinstance(space, gymnasium.spaces.Discrete):
        return f"one of {space.n}"
    return f"{space.dtype} {space.shape}"


class _Environment:
    """What one environment and many have in common."""

    spec: EnvSpec | None

    def _open(self, task: str | Task, count: int, threads: int | None, options: Any) -> None:
        require("environments")
        self._episodes, self._display = build(task, count, threads, options)
        box, discrete = self._episodes.task.action_space, self._episodes.options.discrete_actions
        self._table = None if discrete is None else _discrete.make_table(box, discrete)
        self._actions = box if self._table is None else gymnasium.spaces.Discrete(len(self._table))
        self.render_mode = self._display.mode
        self.metadata: dict[str, Any] = {
            "render_modes": _display.MODES,
            "render_fps": max(
                1, round(1 / (np.median(self.batch._timesteps()[1]) * self._substeps))
            ),
        }

    @property
    def batch(self) -> MjSimBatch:
        """The simulations: their state, model parameters and render context."""
        return self._episodes.batch

    @property
    def task(self) -> Task | None:
        """This environment's copy of your `Task`, or None for a built-in one."""
        task = self._episodes.task
        return task if isinstance(task, Task) else None

    @property
    def action_table(self) -> NDArray[np.float64] | None:
        """With `discrete_actions`, the continuous action that each number stands for."""
        return None if self._table is None else self._table.copy()

    @property
    def background(self) -> NDArray[np.uint8] | None:
        """What pictures show in place of the sky. Edit it in place, or assign another."""
        return self._episodes.options.background

    @background.setter
    def background(self, pictures: ArrayLike | None) -> None:
        self._episodes.set_background(pictures)

    @property
    def dt(self) -> float:
        """Simulated seconds in one `step`. It raises a `ValueError` if the timesteps differ."""
        owner, timesteps = self.batch._timesteps()
        if other := int(np.argmax(timesteps != timesteps[0])):
            raise ValueError(
                f"There is no one dt: opt.timestep is {timesteps[0]} in {owner} 0 and "
                f"{timesteps[other]} in {owner} {other}. Give them one timestep, or read each "
                "simulation's clock in batch.time."
            )
        return float(timesteps[0]) * self._substeps

    @property
    def _substeps(self) -> int:
        return self.batch.nsubsteps * self._episodes.options.action_repeat

    def _video_source(self) -> VideoSource:
        """What `render`, videos and notebooks show."""
        return VideoSource(self.batch, self._display.camera_id, self._backgrounds_of)

    def _backgrounds_of(self, camera_id: int) -> NDArray[np.uint8] | None:
        """A camera that is not observed takes those of the first that is."""
        pictures = self.background
        if pictures is None or pictures.ndim < 5:
            return pictures
        if pictures.shape[1] == 1:
            return pictures[:, 0]
        observed: Any = self._episodes.options.cameras
        return pictures[:, np.argmax(read_cameras(self.batch.model, observed) == camera_id)]

    def _repr_html_(self) -> str:
        task = self._episodes.task
        unnamed = type(task).__name__ if isinstance(task, Task) else task.kind
        space = vars(self).get("single_observation_space") or vars(self)["observation_space"]
        facts = {
            "Task": self.spec.id if self.spec else unnamed,
            "Observation": _describe(space),
            "Action": _describe(self._actions),
        }
        return notebook.batch_html(self, facts)


class Env(_Environment, gymnasium.Env[Any, Any]):
    """One environment, stepped on the calling thread. `mjsim.envs.make` lists the options.

    `reset` and `step` write the observation into `out`, if given: any library's array in the CPU's
    memory, or for a dict of observations a dict with some of its keys.
    """

    __module__ = "mjsim.envs"
    metadata = {"render_modes": _display.MODES}  # noqa: RUF012

    def __init__(self, task: str | Task, **options: Any) -> None:
        self._open(task, 1, 1, options)
        self.observation_space = _spaces.observation_space(self._episodes)
        self.action_space = self._actions

    # Gymnasium's np_random and np_random_seed go through these.
    @property
    def _np_random(self) -> np.random.Generator | None:
        return self._episodes.generators[0]

    @_np_random.setter
    def _np_random(self, generator: Any) -> None:
        self._episodes.set_generator(0, generator, -1)

    @property
    def _np_random_seed(self) -> int | None:
        return self._episodes.seeds[0]

    @_np_random_seed.setter
    def _np_random_seed(self, seed: int | None) -> None:
        self._episodes.seeds[0] = seed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None, out: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begins an episode. With a seed, it is the original's first episode for that seed."""
        result = self._episodes.reset_one(seed, out)
        if self.render_mode == "human":
            self.render()
        return result

    def step(
        self, action: ArrayLike, *, out: Any = None
    ) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Returns the observation, reward, terminated, truncated and info."""
        if self._table is not None:
            action = _discrete.look_up(self._table, action, 0)
        result = self._episodes.step_one(action, out)
        if self.render_mode == "human":
            self.render()
        return result

    def render(self) -> Any:
        """Draws the current state as `render_mode` asks. Without one, it warns and returns None."""
        self._episodes.require_idle()
        frames = self._display.frames(self._video_source())
        return None if frames is None else frames[0]

    def close(self) -> None:
        """Frees the simulation, its renderer and its window. Later steps raise."""
        self._display.close()


class VectorEnv(_Environment, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """Many environments on a pool of threads. `mjsim.envs.make_vec` lists the options.

    `reset` and `step` also take `ids`, a list of indices or a boolean mask. They then leave the
    other environments as they are, and take and return a row for each of `ids`. `out` is as
    for `Env`, with those rows.
    """

    __module__ = "mjsim.envs"

    def __init__(
        self,
        task: str | Task,
        num_envs: int = 1,
        *,
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        modes = [mode.value for mode in AutoresetMode]
        if autoreset_mode not in (*AutoresetMode, *modes):
            raise ValueError(f"autoreset_mode must be one of {modes}, not {autoreset_mode!r}.")
        if options.get("render_mode") == "human":
            raise ValueError('A window shows one environment. Use make, or "rgb_array".')
        self._open(task, num_envs, threads, options)
        self.num_envs = len(self.batch)
        self.metadata["autoreset_mode"] = self._mode = AutoresetMode(autoreset_mode)
        self.single_observation_space = _spaces.observation_space(self._episodes)
        self.single_action_space = self._actions
        self.action_space = gymnasium.vector.utils.batch_space(
            self.single_action_space, len(self.batch)
        )

    @functools.cached_property
    def observation_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        """`single_observation_space` with a leading axis."""
        return _spaces.batched(self.single_observation_space, self.num_envs)

    @property
    def autoreset_mode(self) -> AutoresetMode:
        """When an episode that has ended gives way to the next."""
        return self._mode

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
        ids: ArrayLike | None = None,
        out: Any = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Begins episodes. A number seeds environment i with `seed + i`; a list has one a row.

        `options={"reset_mask": mask}` is Gymnasium's way to reset some: it returns all rows.
        """
        mask = (options or {}).get("reset_mask")
        if mask is not None and (ids is not None or np.asarray(mask).dtype != bool):
            raise ValueError("reset_mask must be a boolean array, and goes without ids.")
        chosen = self._episodes.select(ids if mask is None else mask)
        seeds: list[int | None]
        if seed is None:
            seeds = [None] * len(chosen)
        elif isinstance(seed, numbers.Integral):
            seeds = [
                whole("seed", seed, 0, self._episodes.max_seed) + sim for sim in chosen.tolist()
            ]
        else:
            rows = len(chosen) if mask is None else self.num_envs
            if np.shape(seed) != (rows,):  # type: ignore[arg-type]
                raise ValueError(f"seed must be a whole number or a list of {rows}, not {seed!r}.")
            seeds = np.array(seed, object)[slice(None) if mask is None else chosen].tolist()
        result = self._episodes.reset(chosen, seeds, mask is not None, out)
        if isinstance(seed, numbers.Integral):
            super().reset(seed=int(seed))
        return result

    def step(
        self, actions: ArrayLike, ids: ArrayLike | None = None, *, out: Any = None
    ) -> tuple[Any, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Returns the observations, rewards, terminations, truncations and infos."""
        if self._table is not None:
            actions = _discrete.look_up(self._table, actions, 1)
        return self._episodes.step(actions, ids, self._mode, out)

    def step_async(
        self, actions: ArrayLike, ids: ArrayLike | None = None, *, out: Any = None
    ) -> None:
        """Checks and copies the arguments of `step`, and begins it on another thread.

        Until `step_wait`, the environments and their batch refuse all else but `close`, and `out`
        is being written.
        """
        step = functools.partial(self._episodes.step, *self._check_step(actions, ids, out))
        self._episodes.guard.start("environment", step)

    def step_wait(
        self, timeout: float | None = None
    ) -> tuple[Any, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Waits for `step_async`, and returns what `step` would.

        After `timeout` seconds it raises `multiprocessing.TimeoutError`. The step then goes on, as
        it does after Ctrl-C, so call this again.
        """
        return self._episodes.guard.finish("environment", timeout)

    def _check_step(
        self, actions: ArrayLike, ids: ArrayLike | None, out: Any = None
    ) -> tuple[Any, ...]:
        if self._table is not None:
            actions = _discrete.look_up(self._table, actions, 1)
        return self._episodes.check_step(actions, ids, self._mode, out)

    @property
    def _stepping(self) -> bool:
        return self._episodes.guard.started_by == "environment"

    def render(self) -> tuple[Any, ...] | None:
        """Draws every environment as `render_mode` asks. Without one, it warns and returns None."""
        self._episodes.require_idle()
        return self._display.frames(self._video_source())

    def close_extras(self, **kwargs: Any) -> None:
        """What `close` does: frees the simulations, their threads and their renderers."""
        self._display.close()

    def __getstate__(self) -> dict[str, Any]:
        # Its bounds would be stored at full size.
        return {key: value for key, value in vars(self).items() if key != "observation_space"}
