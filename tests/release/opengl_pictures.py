"""Draws three pictures of 0.1.0's stored pickles again, with OpenGL in place of its kernels.

Run `python tests/release/opengl_pictures.py` with that release installed.
"""

import pickle
from pathlib import Path
from unittest import mock

import numpy as np
from stored_cases import CASES, leaves, read

FILE = Path(__file__).parent / "stored/0.1.0/opengl.npz"
# The pictures that 0.1.0 drew 41 dB or less from OpenGL's, and that have since been corrected.
CORRECTED = {"batch_asleep": "/13", "gym_env": "/2", "sim_asleep": "/9"}


def write():
    from mjsim.gl._backends import make_backend

    def opengl(model, threads):
        return make_backend("osmesa", model, None, threads)

    pictures = {}
    with mock.patch("mjsim.gl._backends.CpuBackend", opengl):
        for name, key in CORRECTED.items():
            stored, _ = read(FILE.with_name(f"{name}.xz"))
            pictures[name + key] = leaves(CASES[name][1](pickle.loads(stored)))[key]
    np.savez_compressed(FILE, **pictures)


if __name__ == "__main__":
    write()
