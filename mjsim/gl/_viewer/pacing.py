"""Relates simulated time to the wall clock."""

from __future__ import annotations

import math

_MAX_WAIT = 1.0  # a longer jump in time is a restored state rather than a step
_MAX_LAG = 0.25
_RATE_WINDOW = 0.5


class Pacer:
    """Says when each state is due. Short delays are made up for, and long ones forgotten."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._due = self._sim_time = math.nan
        self._running = False

    def due(self, sim_time: float, now: float) -> float | None:
        """Returns the wall time for this state, or None while time is not running."""
        step, self._sim_time = sim_time - self._sim_time, sim_time
        was_running, self._running = self._running, step > 0
        if not self._running:
            if was_running:  # a reset, or a second look at one state
                return self._due
            self._due = now
            return None
        self._due = min(max(self._due + step, now - _MAX_LAG), now + _MAX_WAIT)
        return self._due


class RateMeter:
    """Turns totals that grow into how fast they have grown of late."""

    def __init__(self, count: int) -> None:
        self.rates = (0.0,) * count
        self._since: float | None = None
        self._totals = self.rates

    def update(self, now: float, *totals: float) -> None:
        if self._since is not None:
            seconds = now - self._since
            if seconds < _RATE_WINDOW:
                return
            pairs = zip(totals, self._totals)
            self.rates = tuple((new - old) / seconds for new, old in pairs)
        self._since, self._totals = now, totals
