"""A numbered menu of continuous actions, for value-based agents."""

import itertools
import numbers
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from mjsim._core.checks import whole

MAX_ACTIONS = 65_536
_TABLE_INSTEAD = "Give discrete_actions a table instead, with a row for each action."


def _grid(box: spaces.Box, levels: int) -> NDArray[np.float64]:
    (size,) = box.shape
    if not box.is_bounded():
        raise ValueError(f"An unbounded action has no evenly spaced levels. {_TABLE_INSTEAD}")
    if levels**size > MAX_ACTIONS:
        raise ValueError(
            f"{levels} levels for each of {size} actuators make more than {MAX_ACTIONS:,} "
            f"actions. {_TABLE_INSTEAD}"
        )
    axes = np.linspace(box.low.astype(np.float64), box.high.astype(np.float64), levels, axis=1)
    return np.array(list(itertools.product(*axes)), np.float64)


def make_table(box: spaces.Box, given: Any) -> NDArray[np.float64]:
    """Returns a row for each action, from a number of levels or from the user's own rows."""
    if isinstance(given, numbers.Number):
        return _grid(box, whole("discrete_actions", given, 2, MAX_ACTIONS))
    wanted = (
        "discrete_actions must be a number of levels, or a table of 1 to "
        f"{MAX_ACTIONS:,} rows of {box.shape[0]} finite numbers"
    )
    try:
        table = np.array(given, np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{wanted}, not {given!r}.") from None
    if table.shape[1:] != box.shape or not 1 <= len(table) <= MAX_ACTIONS:
        raise ValueError(f"{wanted}, not an array of shape {table.shape}.")
    if not np.isfinite(table).all():
        raise ValueError(f"{wanted}, without NaN or infinity.")
    return table


def look_up(table: NDArray[np.float64], actions: ArrayLike, axes: int) -> NDArray[np.float64]:
    """Returns the rows of `actions`: one number if `axes` is 0, or with 1 a list of them."""
    chosen = np.asarray(actions)
    if chosen.ndim != axes:
        form = "a list with a number for each environment" if axes else "one number"
        raise ValueError(f"A discrete action is {form}, not an array of shape {chosen.shape}.")
    if not chosen.size:
        return table[:0]
    if chosen.dtype.kind not in "iu":
        raise TypeError(f"A discrete action is a whole number, not a {chosen.dtype}.")
    wrong = chosen[(chosen < 0) | (chosen >= len(table))]
    if wrong.size:
        raise ValueError(f"There is no action {wrong[0]}. Choose from 0 to {len(table) - 1}.")
    return table[chosen]
