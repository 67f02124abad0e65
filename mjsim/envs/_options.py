"""The options that every environment takes, whatever its task."""

from __future__ import annotations

import dataclasses
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from mjsim._core.checks import whole

MAX_CHANNELS = 4096
MAX_STEPS = 2**62
_PICTURE_FLAGS = ("rgb", "depth", "segmentation", "normals", "grayscale", "channels_first")


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, (int, np.bool_)) or value not in (0, 1):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


@dataclasses.dataclass
class Options:
    """What is observed, and how steps are counted. See docs/environments.md."""

    flatten: bool = True
    pixels: tuple[int, int] | None = None
    cameras: Sequence[int | str] | int | str | None = None
    depth: bool = False
    grayscale: bool = False
    channels_first: bool = False
    frame_stack: int = 1
    state: bool = False
    action_repeat: int = 1
    max_episode_steps: int | None = None
    discrete_actions: Any = None  # checked against the task's actions
    rgb: bool = True
    segmentation: bool = False
    normals: bool = False
    shadows: bool = True
    reflections: bool = True
    background: Any = None  # becomes the observer's own array

    def __post_init__(self) -> None:
        for name in ("flatten", "state", "shadows", "reflections", *_PICTURE_FLAGS):
            setattr(self, name, flag(name, getattr(self, name)))
        self.frame_stack = whole("frame_stack", self.frame_stack, 1, MAX_CHANNELS)
        self.action_repeat = whole("action_repeat", self.action_repeat, 1, 1000)
        if self.max_episode_steps == -1:  # as gymnasium.make takes it
            self.max_episode_steps = MAX_STEPS
        if self.max_episode_steps is not None:
            whole("max_episode_steps", self.max_episode_steps, 1, MAX_STEPS)
        if self.pixels is None:
            for name in ("cameras", "frame_stack", "background", *_PICTURE_FLAGS):
                if not np.array_equal(getattr(self, name), getattr(Options, name)):
                    raise ValueError(f"{name} applies to pictures. Add pixels=(width, height).")
        elif np.shape(self.pixels) != (2,):
            raise TypeError(f"pixels must be (width, height), not {self.pixels!r}.")
        if not (self.rgb or self.depth or self.segmentation or self.normals):
            raise ValueError(
                "With rgb=False there is nothing to draw. Add depth, segmentation or normals."
            )
        if self.grayscale and not self.rgb:
            raise ValueError("grayscale applies to the colour. Leave it out with rgb=False.")
        if isinstance(self.cameras, (str, numbers.Integral)):
            self.cameras = [self.cameras]
        if self.cameras is not None:
            self.cameras = list(self.cameras)  # type: ignore[arg-type]
            if not 1 <= len(self.cameras) * self.frame_stack <= MAX_CHANNELS:
                raise ValueError(f"cameras times frame_stack must be 1 to {MAX_CHANNELS:,}.")


NAMES = tuple(field.name for field in dataclasses.fields(Options))
