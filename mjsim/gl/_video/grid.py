"""Lays the pictures of a batch out in rows, as near to a square as they go."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray


def shape(count: int) -> tuple[int, int]:
    """Returns the rows and the columns."""
    columns = math.ceil(math.sqrt(count))
    return math.ceil(count / columns), columns


def tile(pictures: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Returns one picture. Cells left over in the last row are black."""
    count, height, width, _ = pictures.shape
    rows, columns = shape(count)
    sheet = np.zeros((rows, height, columns, width, 3), np.uint8)
    for index, picture in enumerate(pictures):
        sheet[index // columns, :, index % columns] = picture
    return sheet.reshape(rows * height, columns * width, 3)
