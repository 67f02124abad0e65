"""Gives mjsim's pictures mujoco-py's conventions: from the bottom up, with OpenGL's depth."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

import mjsim
from mjsim.compat._drawing import draw
from mjsim.compat._fields import Array


@dataclass
class Frame:
    """What mjsim drew, in its own conventions, with the clipping planes of the time."""

    rgb: Array
    metres: Array | None = None
    ids: Array | None = None
    near: float = 0
    far: float = 0

    @classmethod
    def drawn(
        cls,
        context: mjsim.MjRenderContextOffscreen,
        width: int,
        height: int,
        camera_id: int | None,
        depth: bool,
        segmentation: bool,
    ) -> Frame:
        drawn = draw(context, width, height, camera_id, depth, segmentation)
        if not depth:
            return cls(drawn[0], None, drawn[1]) if segmentation else cls(drawn)
        planes, extent = context.model.vis.map, context.model.stat.extent
        ids = drawn[2] if segmentation else None
        return cls(drawn[0], drawn[1], ids, planes.znear * extent, planes.zfar * extent)

    def holds(self, width: int, height: int, depth: bool, segmentation: bool) -> bool:
        return (
            0 < height <= self.rgb.shape[0]
            and 0 < width <= self.rgb.shape[1]
            and not (depth and self.metres is None)
            and not (segmentation and self.ids is None)
        )

    def read(self, width: int, height: int, depth: bool, segmentation: bool) -> Any:
        """Copies out the lower left corner, in mujoco-py's conventions."""
        corner = slice(None, -int(height) - 1, -1), slice(int(width))
        image = self.rgb[corner]
        if segmentation and self.ids is not None:
            image = self.ids[corner][..., ::-1]
        if not depth or self.metres is None:
            return image.copy()
        metres = self.metres[corner]
        ahead = np.maximum(metres, self.near, dtype=np.float64)  # a fisheye also sees behind it
        values = (1 - self.near / ahead) / (1 - self.near / self.far)
        values[metres >= self.far * (1 - 1e-6)] = 1
        return image.copy(), values.astype(np.float32)
