"""Drawing in two dimensions, on a framebuffer's arrays, by OpenGL's rules."""

from __future__ import annotations

from typing import Any

import numpy as np

from mjsim._accelerate.framebuffer import Array, Rect, overlap, part

# OpenGL's four standard samples, from a pixel's lower left corner.
_SAMPLES = np.array([(0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875)])
_CENTRE = np.array([(0.5, 0.5)])
_WIDEST_LINE = 32


def _blend(pixels: Array, color: Any, share: Any) -> Array:
    return np.rint(pixels * (1 - share) + 255 * np.clip(np.nan_to_num(color), 0, 1) * share)


def fill(colors: Array, rect: Rect, color: Any, alpha: float = 1) -> None:
    pixels = part(colors, rect)
    pixels[:] = _blend(pixels, color, np.clip(np.nan_to_num(alpha), 0, 1))


def _clip(starts: Array, ends: Array, size: Array) -> tuple[Array, Array]:
    """Returns the parts of these segments that lie between the origin and `size`."""
    steps = ends - starts
    with np.errstate(all="ignore"):
        low, high = -starts / steps, (size - starts) / steps
        first = np.fmax(np.fmin(low, high).max(1), 0)
        last = np.fmin(np.fmax(low, high).min(1), 1)
    kept = (first < last) & np.isfinite(steps).all(1) & steps.any(1)
    starts, steps = starts[kept], steps[kept]
    return starts + steps * first[kept, None], starts + steps * last[kept, None]


def lines(
    colors: Array, rect: Rect, starts: Array, ends: Array, width: float, color: Any, smooth: bool
) -> None:
    """Draws the segments between these points, which count pixels from the corner of `rect`."""
    starts, ends = _clip(starts, ends, np.array(rect[2:]))
    starts, ends = np.rint(256 * starts) / 256, np.rint(256 * ends) / 256  # as OpenGL rounds
    is_long = (starts != ends).any(1)
    starts, steps = (starts + rect[:2])[is_long], (ends - starts)[is_long]
    if not len(starts):
        return
    half = min(max(width, 1), _WIDEST_LINE) / 2
    lengths = np.hypot(*steps.T)
    directions = steps / lengths[:, None]

    # The pixels near each segment, as pairs of a segment and a pixel.
    counts = np.ceil(lengths).astype(int) + 1
    segment = np.repeat(np.arange(len(starts)), counts)
    along = np.arange(len(segment)) - np.repeat(np.cumsum(counts) - counts, counts)
    centres = np.floor(starts[segment] + directions[segment] * along[:, None]).astype(int)
    reach = np.arange(-int(half + 1.5), int(half + 1.5) + 1)
    around = np.stack(np.meshgrid(reach, reach), -1).reshape(-1, 2)
    pixels, segment = (centres[:, None] + around).reshape(-1, 2), np.repeat(segment, len(around))

    # A line is a rectangle. Without multisampling, it is sheared so that its ends follow an axis.
    offsets = pixels[:, None] + (_SAMPLES if smooth else _CENTRE) - starts[segment, None]
    x, y = directions[segment].T[..., None]
    right, up = offsets[..., 0], offsets[..., 1]
    along, across = right * x + up * y, up * x - right * y
    if not smooth:
        is_steep = abs(y) > abs(x)
        major = np.where(is_steep, y, x)
        along, across = np.where(is_steep, up, right) / major, across / np.where(is_steep, -y, x)
        # A row or column is drawn if the line leaves the diamond around its pixel there.
        miss, slope = (0.5 - across) % 1 - 0.5, np.where(is_steep, x, y) / abs(major)
        beyond = np.minimum((0.5 - miss) / (1 + 1e-9 + slope), (0.5 + miss) / (1 + 1e-9 - slope))
        along = along + beyond / abs(major)
    hit = (along >= 0) & (along < lengths[segment, None]) & (-half <= across) & (across < half)
    hit &= ((pixels >= 0) & (pixels < colors.shape[1::-1])).all(1)[:, None]

    pair, sample = np.nonzero(hit)
    index = pixels[pair, 1] * colors.shape[1] + pixels[pair, 0]
    index, covered = np.unique(np.unique(4 * index + sample) // 4, return_counts=True)
    flat = colors.reshape(-1, 3)
    flat[index] = _blend(flat[index], color, covered[:, None] / hit.shape[1])


def blit(source: Array, taken: Rect, target: Array, given: Rect, smooth: bool) -> None:
    """Stretches one rectangle onto another. A negative side turns the picture over."""
    if 0 in (*taken[2:], *given[2:]):
        return
    picture, corner = source, []
    for axis, size in enumerate(source.shape[1::-1]):
        first = max(min(given[axis], given[axis] + given[axis + 2]), 0)
        end = min(max(given[axis], given[axis] + given[axis + 2]), target.shape[1 - axis])
        places = np.arange(first, end)
        at = taken[axis] + (places + 0.5 - given[axis]) * taken[axis + 2] / given[axis + 2]
        inside = (at >= 0) & (at < size)
        if not inside.any():
            return
        corner.append(int(places[inside][0]))
        at = at[inside] - 0.5 * smooth
        below = np.floor(at).astype(int)
        nearest = picture.take(below, 1 - axis, mode="clip")
        if smooth:
            weight = (at - below).reshape((-1, 1, 1) if axis else (-1, 1))
            nearest = (
                nearest * (1 - weight) + picture.take(below + 1, 1 - axis, mode="clip") * weight
            )
        picture = nearest
    under, over = overlap(target, picture, *corner)
    under[:] = np.rint(over) if smooth else over
