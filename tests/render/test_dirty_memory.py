"""The renderer does not zero its memory, so no picture may depend on what was there."""

from support import run_python

CODE = """
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scenes.features import FEATURES
from support import everything, same

def draw(name, litter):
    sim = FEATURES[name].sim()
    np.tile(litter, 2_000_000 // len(litter))  # freed at once, for the workspace to take
    return everything(sim, 150, 133)

def on_a_new_thread(name, litter):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(draw, name, litter.astype(np.int32)).result()

noise = np.random.default_rng(0).integers(-2**31, 2**31, 1000)
rising = np.linspace(-2**31, -1000, 1000)  # as sizes and their differences, negative and positive
for name in sorted(FEATURES):
    clean = on_a_new_thread(name, np.zeros(1000))
    for litter in (noise, rising, -1 - rising):
        assert same(on_a_new_thread(name, litter), clean), name
"""


def test_pictures_are_the_same_in_memory_that_held_noise(simd):
    """Each thread has a new workspace. These settings make glibc reuse freed memory for it."""
    limit = str(32 << 20)
    run_python(CODE, MALLOC_MMAP_THRESHOLD_=limit, MALLOC_TRIM_THRESHOLD_=limit)
