"""Times several pieces of work fairly against each other."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_RANDOM = np.random.default_rng(0)


def shaking(model: Any, draw: Callable[[], object]) -> Callable[[], object]:
    """Zooms the cameras a hair before each frame, so that nothing of the last one can be kept."""

    def job() -> object:
        change = _RANDOM.uniform(-1e-3, 1e-3)
        model.cam_fovy[:] += change
        model.vis.global_.fovy += change
        return draw()

    return job


def best_of(jobs: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Each job's least seconds. They take turns, so that a slow spell meets them all."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best
