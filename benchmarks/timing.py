"""Times several pieces of work fairly against each other."""

import time
from collections.abc import Callable, Sequence


def best_of(jobs: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Each job's least seconds. They take turns, so that a slow spell meets them all."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best
