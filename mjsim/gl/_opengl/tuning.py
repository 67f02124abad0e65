"""Decides by timing whether pixel buffers help, as that depends on the driver and the bus."""

from __future__ import annotations

from collections.abc import Hashable

_TRIALS = 3
_REQUIRED_GAIN = 1.03
_MAX_WORKLOADS = 64


class OverlapTuner:
    """Alternates between the two ways on a workload's first calls, then keeps the faster."""

    def __init__(self) -> None:
        self._seconds: dict[Hashable, list[float]] = {}

    def choose(self, workload: Hashable) -> bool:
        seconds = self._seconds.get(workload, [])
        if len(seconds) < 2 * _TRIALS:
            return len(seconds) % 2 == 1
        return min(seconds[1::2]) * _REQUIRED_GAIN < min(seconds[::2])

    def record(self, workload: Hashable, seconds: float) -> None:
        if workload not in self._seconds and len(self._seconds) >= _MAX_WORKLOADS:
            return
        trials = self._seconds.setdefault(workload, [])
        if len(trials) < 2 * _TRIALS:
            trials.append(seconds)
