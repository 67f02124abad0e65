"""Draws the colour pictures of 0.1.0's stored pickles again, with OpenGL in place of its kernels.

Run `python tests/release/opengl_pictures.py` with that release installed.
"""

import pickle
from pathlib import Path
from unittest import mock

import numpy as np
from stored_cases import CASES, leaves, read

FILE = Path(__file__).parent / "stored/0.1.0/opengl.npz"


def is_colour(array):
    return array.dtype == np.uint8 and array.ndim >= 2


def write():
    from mjsim.gl._backends import make_backend

    def opengl(model, threads):
        return make_backend("osmesa", model, None, threads)

    pictures = {}
    with mock.patch("mjsim.gl._backends.CpuBackend", opengl):
        for file in sorted(FILE.parent.glob("*.xz")):
            stored, expected = read(file)
            keys = [key for key, array in expected.items() if is_colour(array)]
            if keys:
                found = leaves(CASES[file.stem][1](pickle.loads(stored)))
                pictures.update({file.stem + key: found[key] for key in keys})
    np.savez_compressed(FILE, **pictures)


if __name__ == "__main__":
    write()
