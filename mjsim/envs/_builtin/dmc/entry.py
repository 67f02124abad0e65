"""How a task of dm_control's suite is declared."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any


@dataclasses.dataclass
class Entry:
    kind: str  # the name of its C++ class's Registration
    time_limit: float  # in seconds
    control_timestep: float | None = None  # None is one physics step
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)  # for the C++ class
    arguments: dict[str, Any] = dataclasses.field(default_factory=dict)  # settings users may give
    expanded: tuple[str, ...] = ()  # the fields of the model that it writes
    outputs: tuple[str, ...] = ()  # the derived fields that it keeps between steps
    edit_mjcf: Callable[..., None] | None = None  # takes the root, then `mjcf_settings` by name
    mjcf_settings: tuple[str, ...] = ()
    edit_model: tuple[tuple[str, str, str, int, float], ...] = ()  # type, name, field, index, value
