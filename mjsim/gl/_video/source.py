"""What videos and notebooks show of a batch or an environment, which are above this layer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class VideoSource(NamedTuple):
    batch: Any
    camera_id: int = -1  # unless another is asked for
    # Returns the current backgrounds of a camera, with or without an axis for the simulations.
    backgrounds: Callable[[int], NDArray[np.uint8] | None] = lambda camera_id: None

    def arguments(
        self, width: int, height: int, camera_id: int, ids: ArrayLike | None = None
    ) -> dict[str, Any]:
        """Returns the keywords for `batch.render`, with the backgrounds stretched to its size."""
        pictures = self.backgrounds(camera_id)
        if pictures is not None:
            if ids is not None and pictures.ndim == 4 and len(pictures) > 1:
                pictures = pictures[np.asarray(ids)]
            for axis, size in ((-2, width), (-3, height)):
                nearest = (2 * np.arange(size) + 1) * pictures.shape[axis] // (2 * size)
                pictures = pictures.take(nearest, axis)
        return {"camera_id": camera_id, "ids": ids, "background": pictures}
