"""Arrays in the layouts, and behind the protocols, that `out=` takes."""

import numpy as np

FILLER = 77


class Exported:
    """Offers an array through DLPack alone."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class ExportedOfOld(Exported):
    """As libraries did before DLPack had versions."""

    def __dlpack__(self):
        return self.array.__dlpack__()


def _unaligned(shape, dtype):
    memory = np.full(np.prod(shape) * dtype.itemsize + 2, FILLER, np.uint8)
    return memory, memory[1:-1].view(dtype).reshape(shape)


def _cut(grow, cut):
    def make(shape, dtype):
        memory = np.full(grow(shape), FILLER, dtype)
        return memory, cut(memory)

    return make


# Each returns all the memory, and the view of it that has this shape and type.
LAYOUTS = {
    "packed": _cut(lambda s: (3, *s), lambda a: a[1]),
    "time step": _cut(lambda s: (s[0], 3, *s[1:]), lambda a: a[:, 1]),
    "channels first": _cut(lambda s: (s[-1], *s[:-1]), lambda a: np.moveaxis(a, 0, -1)),
    "part of the channels": _cut(lambda s: (*s[:-1], s[-1] + 2), lambda a: a[..., 1:-1]),
    "every other": _cut(lambda s: (*s[:-1], 2 * s[-1]), lambda a: a[..., ::2]),
    "reversed": _cut(lambda s: s, np.flip),
    "transposed": _cut(lambda s: s[::-1], np.transpose),
    "unaligned": _unaligned,
}


class Targets:
    """An array of one layout for each expected result."""

    def __init__(self, layout, expected):
        self.layout, self.expected = LAYOUTS[layout], list(expected)
        pairs = [self.layout(array.shape, array.dtype) for array in self.expected]
        self.memories, self.views = zip(*pairs, strict=True)

    def check(self):
        """The views hold the results, and the memory around them is as it was."""
        for memory, array in zip(self.memories, self.expected, strict=True):
            wanted, view = self.layout(array.shape, array.dtype)
            view[...] = array
            assert memory.tobytes() == wanted.tobytes()
