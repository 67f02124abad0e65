"""MuJoCo's own cache of decoded files, which releases have from 3.1 on."""

from __future__ import annotations

import contextlib
import ctypes
import html
import itertools
import os

import mujoco
import numpy as np

from mjsim._accelerate.models.source import LOADERS, MODIFIED, SECOND, Stamp, Stamps
from mjsim.gl._video.images import png

LIBRARY = ctypes.CDLL(mujoco._structs.__file__)
_CLEARS = hasattr(LIBRARY, "mj_clearCache")
EXISTS = _CLEARS or hasattr(LIBRARY, "mj_globalCache")

_disguises = itertools.count(10**9)


def disguised(stamp: Stamp) -> Stamp:
    """Returns it with a time that no file has had, so that the cache does not know the file."""
    return (*stamp[:MODIFIED], -next(_disguises) * SECOND, 0)


def shrink(held: Stamps) -> Stamps:
    """Frees what it can, and returns the files that are left. It spoils the last parse."""
    if _CLEARS:
        LIBRARY.mj_getCache.restype = ctypes.c_void_p
        LIBRARY.mj_clearCache(ctypes.c_void_p(LIBRARY.mj_getCache()))
        return {}
    # Older releases have `mj_setCacheSize`, but it crashes once an entry has been used. So each
    # picture, which is most of the memory, is replaced with a tiny one of the same name.
    pictures = [path for path in held if path.lower().endswith(b".png")]
    names = [path.decode(errors="replace") for path in pictures]
    textures = "".join(
        f'<texture name="{index}" type="2d" file="{html.escape(name)}"/>'
        for index, name in enumerate(names)
    )
    assets = {os.path.basename(name).lower(): os.path.basename(name) for name in names}.values()
    with contextlib.suppress(ValueError):  # of a name that MuJoCo does not take in this way
        text = f"<mujoco><asset>{textures}</asset></mujoco>"
        LOADERS["xml"](text, dict.fromkeys(assets, png(np.zeros((1, 1, 3), np.uint8))))
    return {path: held[path] for path in held.keys() - pictures}
