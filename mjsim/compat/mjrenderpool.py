"""mujoco-py's `MjRenderPool`, on threads, since mjsim draws without the GIL."""

from __future__ import annotations

import copy as _copy
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from mjsim.compat._context import MjRenderContextOffscreen
from mjsim.compat._model import PyMjModel
from mjsim.compat._sim import MjSim
from mjsim.compat._state import MjSimState

__all__ = ["MjRenderPool"]


class _Worker:
    """A copy of the model, with its own sim and modder."""

    def __init__(self, model: PyMjModel, device_id: int, modder: type | None, seed: int) -> None:
        self.sim = MjSim(_copy.copy(model))
        self.context = MjRenderContextOffscreen(self.sim, device_id=device_id)
        self.modder = None if modder is None else modder(self.sim, random_state=seed)
        if self.modder is not None and hasattr(self.modder, "whiten_materials"):
            self.modder.whiten_materials()

    def render(self, states: Sequence[Any], randomize: bool, **options: Any) -> list[Any]:
        frames = []
        for state in states:
            if state is not None:
                self.sim.set_state(state)
            if randomize and self.modder is not None:
                self.modder.randomize()
            self.sim.forward()
            frames.append(self.sim.render(**options))
        return frames


class MjRenderPool:
    """Draws batches of states on `n_workers` workers for each device.

    `device_ids` is a list of GPUs, or a number of workers' groups on the default renderer.
    `modder` is a class, of which worker i gets an instance with the seed i.
    """

    DEFAULT_MAX_IMAGE_SIZE = 512 * 512

    def __init__(
        self,
        model: PyMjModel,
        device_ids: int | Sequence[int] = 1,
        n_workers: int | None = None,
        max_batch_size: int | None = None,
        max_image_size: int = DEFAULT_MAX_IMAGE_SIZE,
        modder: type | None = None,
    ) -> None:
        if not isinstance(modder, (type, type(None))):
            raise ValueError(f"modder must be a class, such as TextureModder, not {modder!r}.")
        devices = [-1] * device_ids if isinstance(device_ids, int) else list(device_ids)
        if not 1 <= (count := len(devices) * (n_workers or 1)) <= 256:
            raise ValueError(f"A pool has between 1 and 256 workers, not {count}.")
        self._max_batch_size, self._max_image_size = max_batch_size or count, max_image_size
        self._workers = [_Worker(model, devices[i % len(devices)], modder, i) for i in range(count)]

    def render(
        self,
        width: int,
        height: int,
        states: Sequence[MjSimState] | None = None,
        camera_name: str | None = None,
        depth: bool = False,
        randomize: bool = False,
        copy: bool = True,
    ) -> Any:
        """Returns `sim.render` of each state, stacked. With no states, a full batch is drawn.

        `randomize` calls the modder before each frame. The results are always new arrays.
        """
        if not self._workers:
            raise RuntimeError("The pool is closed. Make a new one.")
        batch: list[Any] = [None] * self._max_batch_size if states is None else list(states)
        if width * height > self._max_image_size:
            raise ValueError(
                f"{width}x{height} is over {self._max_image_size} pixels. Raise max_image_size."
            )
        if not 1 <= len(batch) <= self._max_batch_size:
            raise ValueError(
                f"A batch has 1 to {self._max_batch_size} states, not {len(batch)}. "
                "Raise max_batch_size for more."
            )
        options = {"width": width, "height": height, "camera_name": camera_name, "depth": depth}
        count = len(self._workers)
        # Threads that last one call leave nothing behind for a fork to lose.
        with ThreadPoolExecutor(count) as threads:
            shares = [
                threads.submit(worker.render, batch[i::count], randomize, **options)
                for i, worker in enumerate(self._workers)
            ]
        frames = [shares[i % count].result()[i // count] for i in range(len(batch))]
        return tuple(map(np.stack, zip(*frames))) if depth else np.stack(frames)

    def close(self) -> None:
        """Frees the renderers."""
        for worker in self._workers:
            worker.context.con.close()
        self._workers = []
