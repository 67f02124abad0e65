"""Judges a program's accelerated pictures against its own, by the last word of their names."""

import numpy as np
from scenes.reference import psnr


def _smooth(picture, alike):
    """The pixels whose eight neighbours are `alike`."""
    padded = np.pad(picture, ((1, 1), (1, 1), (0, 0)), mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(0, 1))
    return alike(windows, picture[..., None, None]).all(axis=(2, 3, 4))


def _depth_agreement(ours, theirs, name):
    """The share of pixels away from outlines within 0.1%, as the fidelity suite asks."""
    ours, theirs = (np.atleast_3d(depth).astype(np.float64) for depth in (ours, theirs))
    if name.endswith("buffer depth"):
        ours, theirs = 1 - ours, 1 - theirs
    inner = _smooth(theirs, lambda near, centre: np.abs(near - centre) <= 0.2 * centre)
    # The second term is for the buffer's last bits, near the far plane.
    close = np.abs(ours - theirs) <= 0.001 * theirs + 1e-5
    return close[inner].mean()


def judge(ours, theirs):
    """Asserts that each picture agrees, and returns the decibels of those in colour."""
    assert list(ours) == list(theirs) and ours
    decibels = []
    for name, picture in ours.items():
        own = theirs[name]
        assert (picture.shape, picture.dtype) == (own.shape, own.dtype), name
        if name.endswith("rgb"):
            decibels.append(psnr(picture, own))
            assert decibels[-1] >= 35 and own.any(), (name, decibels[-1])
        elif name.endswith("exactly"):
            assert np.array_equal(picture, own), name
        elif name.endswith("depth"):
            assert _depth_agreement(picture, own, name) >= 0.995, name
        else:
            assert (picture == own)[_smooth(own, np.equal)].mean() >= 0.999, name
            assert (picture == own).mean() >= 0.98, name
    return decibels
