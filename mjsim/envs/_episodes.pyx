"""The episodes of a batch: their counters, generators and resets, and what a step returns.

A subclass brings the task, in `step_or_reset`.
"""

from mjsim._batch.state cimport ids_in
from mjsim._core.arrays cimport writable
from mjsim._core.checks cimport read_actions, whole
from mjsim.envs._table cimport any_set, gather

import dataclasses
from collections.abc import Mapping

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from mjsim._stored.formats import FORMATS, check_format
from mjsim.envs._options import MAX_STEPS, Options

cnp.import_array()

cdef object NEXT_STEP = AutoresetMode.NEXT_STEP, SAME_STEP = AutoresetMode.SAME_STEP


cdef void* add_counter(dict arrays, str name, int count, value, dtype) except NULL:
    arrays[name] = np.full(count, value, dtype)
    return cnp.PyArray_DATA(arrays[name])


cdef cnp.ndarray new_mask(cnp.ndarray ids):
    return cnp.PyArray_SimpleNew(1, cnp.PyArray_DIMS(ids), cnp.NPY_BOOL)


cdef class Episodes:
    """`layout` holds the shapes, by key, of the observation, the start's info and the step's."""

    max_seed = 2**128

    def __init__(self, MjSimBatch batch not None, task, options, layout, int action_size):
        cdef int count = len(batch)
        self.batch, self.batch_state, self.task, self.options = batch, batch.open(), task, options
        self.observations, self.start_info, self.step_info = [Table(count, part) for part in layout]
        self.observer = None if options.pixels is None else PixelObserver(batch, options)
        self.limit = options.max_episode_steps or task.max_episode_steps or MAX_STEPS
        self.repeat, self.action_size = options.action_repeat, action_size
        self.flatten, self.shows_state = options.flatten, options.state or self.observer is None
        self.parts = self._describe_parts()
        self.is_bare = self.flatten and len(self.parts) == 1
        self.generators, self.seeds = [None] * count, [None] * count
        self.counter_arrays = arrays = {}
        self.counters.steps = <cnp.int64_t*>add_counter(arrays, "steps", count, -1, np.int64)
        self.counters.reward = <double*>add_counter(arrays, "reward", count, 0, np.float64)
        self.counters.terminated = <char*>add_counter(arrays, "terminated", count, False, bool)
        self.counters.truncated = <char*>add_counter(arrays, "truncated", count, False, bool)
        self.counters.pending = <char*>add_counter(arrays, "pending", count, False, bool)
        self.counters.began = <char*>add_counter(arrays, "began", count, False, bool)
        self.counters.seeded = <char*>add_counter(arrays, "seeded", count, False, bool)

    def _describe_parts(self):
        table = self.observations
        shapes = {"state": (table.width,)} if self.flatten else table.shapes
        parts = {key: (tuple(shapes[key]), np.float64) for key in shapes if self.shows_state}
        for key, stacked in ({} if self.observer is None else self.observer.stacks).items():
            if key in parts:
                raise ValueError(f"observe() returned the key {key!r}. Use another string.")
            parts[key] = stacked.shape[1:], stacked.dtype
        return parts

    def set_background(self, value):
        if self.observer is None:
            raise ValueError("background applies to pictures. Add pixels=(width, height).")
        with self.claim():
            self.options.background = self.observer.set_background(value)

    def new_generator(self, seed):
        """Returns the generator for a seed or for None, and the seed to report."""
        sequence = np.random.SeedSequence(seed)
        return np.random.Generator(np.random.PCG64(sequence)), sequence.entropy

    cdef Guard claim(self):
        """A user's task may call its batch, but not the environment that is running it."""
        self.batch_state._guard.require_idle()
        return self.batch_state.claim()

    cdef int assign_generator(self, int sim, generator, seed) except -1:
        self.generators[sim], self.seeds[sim] = generator, seed
        self.counters.seeded[sim] = True
        return 0

    def set_generator(self, int sim, generator, seed):
        if not isinstance(generator, np.random.Generator):
            raise TypeError(f"np_random must be a numpy.random.Generator, not {generator!r}.")
        with self.claim():
            self.assign_generator(sim, generator, seed)

    cdef int assign_seeds(self, cnp.ndarray ids, seeds) except -1:
        seeds = [None if seed is None else whole("seed", seed, 0, self.max_seed) for seed in seeds]
        for sim, seed in zip(ids.tolist(), seeds):
            if seed is not None or self.generators[sim] is None:
                generator, reported = self.new_generator(seed)
                self.assign_generator(sim, generator, reported)
        return 0

    def seed(self, cnp.ndarray ids, seeds):
        """Gives each of `ids` a new generator, unless its seed is None and it has one."""
        with self.claim():
            self.assign_seeds(ids, seeds)

    def require_idle(self):
        """Refuses a call that interrupts a user's task, which the batch itself would allow."""
        self.batch_state._guard.require_idle()

    @property
    def guard(self):
        return self.batch_state._guard

    def select(self, ids):
        return self.batch_state.select(ids)

    cdef int step_or_reset(self, cnp.ndarray ids, array, const Actions* actions) except -1:
        """Begins an episode where one is pending, and steps elsewhere."""
        with self.batch_state._guard.lend():
            self._step_or_reset(ids, array)
        return 0

    cdef dict step_and_draw(
        self, cnp.ndarray ids, array, const Actions* actions, bint batched, dict targets
    ):
        """Calls `step_or_reset`, and returns the new pictures."""
        if self.observer is None:
            self.step_or_reset(ids, array, actions)
            return None
        self.observer.before_step(ids_in(ids), self.counters.pending)
        self.step_or_reset(ids, array, actions)
        return self.observer.capture(ids_in(ids), batched, targets)

    cdef dict begin_episodes(self, cnp.ndarray ids, bint batched, dict targets):
        cdef Py_ssize_t row
        cdef int sim
        for row in range(cnp.PyArray_SIZE(ids)):
            sim = (<int*>cnp.PyArray_DATA(ids))[row]
            self.counters.pending[sim] = True
            self.counters.steps[sim] = -1  # no episode, should the start raise
        return self.step_and_draw(ids, None, NULL, batched, targets)

    cdef object observation(self, cnp.ndarray ids, dict pictures, bint batched):
        """Returns the latest observations. `pictures` saves copying those that are at hand."""
        if self.observer is None and self.flatten:
            return self.observations.flat(ids, batched)
        cdef dict parts = {}
        if self.shows_state and self.flatten:
            parts["state"] = self.observations.flat(ids, batched)
        elif self.shows_state:
            self.observations.put_arrays(parts, ids, batched)
        if pictures is not None:
            parts.update(pictures)
        elif self.observer is not None:
            for key, stacked in self.observer.stacks.items():
                parts[key] = gather(stacked, ids, batched)
        return parts.popitem()[1] if self.is_bare else parts

    cdef dict check_out(self, out, Py_ssize_t rows):
        """Returns views of `out` by key, or None. `rows` is -1 for a lone environment."""
        if out is None:
            return None
        if self.is_bare:
            out = dict.fromkeys(self.parts, out)
        elif not isinstance(out, Mapping):
            raise TypeError(f"out must be a dict with some of the keys {list(self.parts)}.")
        cdef dict targets = {}
        for key, value in out.items():
            if key not in self.parts:
                raise ValueError(f"out has the key {key!r}, and observations {list(self.parts)}.")
            shape, dtype = self.parts[key]
            targets[key] = writable(
                value, "out" if self.is_bare else f"out[{key!r}]",
                shape if rows < 0 else (rows, *shape), dtype, targets.values(),
            )
        return targets

    cdef object hand_over(self, observation, out, dict targets):
        """Fills what drawing has not, and returns the observation with the caller's arrays."""
        if targets is None:
            return observation
        for key, target in targets.items():
            part = observation if self.is_bare else observation[key]
            if part is not target:
                target[...] = part
        return out if self.is_bare else {**observation, **out}

    cdef dict info(self):
        cdef dict info = {}
        self.start_info.put_info(info, self.batch_state.everyone)
        if not self.counters.began[0]:
            self.step_info.put_info(info, self.batch_state.everyone)
        if self.batch_state.flags[0]:
            info["diverged"] = True
        return info

    cdef dict infos(self, cnp.ndarray ids, cnp.ndarray mask):
        """Returns the vector info of the rows in `mask`, or of all."""
        cdef cnp.ndarray chosen = new_mask(ids), stepped = new_mask(ids), failed = new_mask(ids)
        cdef dict infos = {}
        cdef Py_ssize_t row
        cdef bint shown
        cdef int sim
        for row in range(cnp.PyArray_SIZE(ids)):
            sim = (<int*>cnp.PyArray_DATA(ids))[row]
            shown = mask is None or cnp.PyArray_BYTES(mask)[row]
            cnp.PyArray_BYTES(chosen)[row] = shown
            cnp.PyArray_BYTES(stepped)[row] = shown and not self.counters.began[sim]
            cnp.PyArray_BYTES(failed)[row] = shown and self.batch_state.flags[sim]
        self.start_info.put_masked(infos, ids, chosen)
        self.step_info.put_masked(infos, ids, stepped)
        if any_set(failed):
            infos["diverged"], infos["_diverged"] = failed, failed.copy()
        return infos

    cdef int require_started(self, cnp.ndarray ids, bint running) except -1:
        cdef Py_ssize_t row
        cdef int sim
        for row in range(cnp.PyArray_SIZE(ids)):
            sim = (<int*>cnp.PyArray_DATA(ids))[row]
            if self.counters.steps[sim] < 0:
                raise ResetNeeded(f"Environment {sim} has no episode yet. Call reset() first.")
            if running and (self.counters.terminated[sim] or self.counters.truncated[sim]):
                raise ResetNeeded(
                    f"The episode of environment {sim} is over, and auto-reset is disabled. "
                    f"Call reset(ids=[{sim}]) first."
                )
        return 0

    def reset_one(self, seed, out=None):
        cdef cnp.ndarray ids = self.batch_state.everyone
        with self.claim():
            targets = self.check_out(out, -1)
            self.assign_seeds(ids, [seed])
            pictures = self.begin_episodes(ids, False, targets)
            return self.hand_over(self.observation(ids, pictures, False), out, targets), self.info()

    def step_one(self, action, out=None):
        cdef cnp.ndarray ids = self.batch_state.everyone
        cdef Actions actions
        with self.claim():
            self.require_started(ids, False)
            array = read_actions(action, ids, self.action_size, False, &actions)
            targets = self.check_out(out, -1)
            pictures = self.step_and_draw(ids, array, &actions, False, targets)
            return (
                self.hand_over(self.observation(ids, pictures, False), out, targets),
                self.counters.reward[0], <bint>self.counters.terminated[0],
                <bint>self.counters.truncated[0], self.info(),
            )

    def reset(self, cnp.ndarray ids not None, seeds, bint report_all, out=None):
        """Returns a row for each of `ids`, or with `report_all` for every environment."""
        cdef cnp.ndarray rows = self.batch_state.everyone if report_all else ids
        with self.claim():
            targets = self.check_out(out, len(rows))
            self.assign_seeds(ids, seeds)
            pictures = self.begin_episodes(ids, True, None if report_all else targets)
            observation = self.observation(rows, None if report_all else pictures, True)
            infos = self.infos(rows, np.isin(rows, ids) if report_all else None)
            return self.hand_over(observation, out, targets), infos

    def check_step(self, values, chosen, mode, out=None):
        """Refuses what `step` would, and returns arguments that the caller cannot change."""
        cdef cnp.ndarray ids = self.batch_state.select(chosen)
        cdef Actions actions
        with self.claim():
            self.require_started(ids, mode is not NEXT_STEP and mode is not SAME_STEP)
            array = read_actions(values, ids, self.action_size, True, &actions)
            self.check_out(out, len(ids))
        out = out if self.is_bare or out is None else dict(out)
        return array.copy(), None if chosen is None else ids, mode, out

    def step(self, values, chosen, mode, out=None):
        cdef cnp.ndarray ids = self.batch_state.select(chosen), done = new_mask(ids)
        cdef Actions actions
        cdef Py_ssize_t row
        cdef int sim
        with self.claim():
            self.require_started(ids, mode is not NEXT_STEP and mode is not SAME_STEP)
            array = read_actions(values, ids, self.action_size, True, &actions)
            targets = self.check_out(out, cnp.PyArray_SIZE(ids))
            for row in range(cnp.PyArray_SIZE(ids)):
                sim = (<int*>cnp.PyArray_DATA(ids))[row]
                if self.counters.terminated[sim] or self.counters.truncated[sim]:
                    self.counters.pending[sim] = True
            pictures = self.step_and_draw(ids, array, &actions, True, targets)
            rewards = gather(self.counter_arrays["reward"], ids, True)
            terminated = gather(self.counter_arrays["terminated"], ids, True)
            truncated = gather(self.counter_arrays["truncated"], ids, True)
            for row in range(cnp.PyArray_SIZE(ids)):
                cnp.PyArray_BYTES(done)[row] = (
                    cnp.PyArray_BYTES(terminated)[row] | cnp.PyArray_BYTES(truncated)[row]
                )
            finals = self._autoreset(ids, done, pictures) if mode is SAME_STEP else None
            infos = self.infos(ids, None)
            if finals:
                infos.update(finals)
            observation = self.hand_over(self.observation(ids, pictures, True), out, targets)
            return observation, rewards, terminated, truncated, infos

    def _autoreset(self, cnp.ndarray ids, cnp.ndarray done, dict pictures):
        """Begins new episodes for the rows `done`, and returns the ends of the old ones."""
        if not any_set(done):
            return None
        last = np.full(len(ids), None, object)
        for row in np.flatnonzero(done):
            last[row] = self.observation(ids[row : row + 1], None, False)
        finals = {
            "final_obs": last, "_final_obs": done.copy(),
            "final_info": self.infos(ids, done), "_final_info": done.copy(),
        }
        for key, first in (self.begin_episodes(ids[done], True, None) or {}).items():
            pictures[key][done] = first
        return finals

    def _arrays(self):
        """Returns, by name, all the memory that an episode has beside its batch."""
        return {
            **self.counter_arrays,
            **({} if self.observer is None else self.observer.stacks),
            "observations": self.observations.values,
            "start_info": self.start_info.values,
            "step_info": self.step_info.values,
        }

    def __reduce__(self):
        self.batch_state._guard.require_idle()
        stored = {
            "format": FORMATS["environment"],
            "batch": self.batch,
            "task": self.task,
            "options": dataclasses.asdict(self.options),
            "layout": (self.observations.shapes, self.start_info.shapes, self.step_info.shapes),
            "generators": list(zip(self.generators, self.seeds)),
            "arrays": self._arrays(),
        }
        return _unpickle, (type(self), stored)


def _unpickle(cls, stored):
    arrays = dict(stored["arrays"])
    if check_format("environment", stored) == 1 and "notes" in arrays:
        arrays["task_state"] = arrays.pop("notes")
    episodes = cls(stored["batch"], stored["task"], Options(**stored["options"]), stored["layout"])
    for sim, (generator, seed) in enumerate(stored["generators"]):
        if generator is not None:
            episodes.set_generator(sim, generator, seed)
    for name, array in episodes._arrays().items():
        array[...] = arrays[name]
    return episodes
