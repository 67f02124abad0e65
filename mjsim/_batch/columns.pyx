"""Fields of mjModel or mjData for which each simulation has values of its own."""

cimport numpy as cnp
from libc.stdlib cimport calloc, free

import operator

import mujoco
import numpy as np

from mjsim._core.release.members import DATA_MEMBERS, MODEL_MEMBERS

cnp.import_array()


cdef class Columns:
    """Arrays of `height` rows, for fields of the `mujoco.MjModel` or `mujoco.MjData` `owner`."""

    def __cinit__(self, owner, int height):
        self.members = MODEL_MEMBERS if isinstance(owner, mujoco.MjModel) else DATA_MEMBERS
        self.owner, self.height, self.arrays = owner, height, {}
        self.items = <Column*>calloc(len(self.members), sizeof(Column))
        if not self.items:
            raise MemoryError()

    def __dealloc__(self):
        free(self.items)

    def template(self, str name):
        """Returns the owner's own value as an array of the type that C gives it."""
        value = operator.attrgetter(name)(self.owner)
        if isinstance(value, np.ndarray):
            return value
        kind = "f" if isinstance(value, float) else "i"
        return np.array(value, f"{kind}{self.members[name][1]}")

    cdef Column describe(self, str name, array) except *:
        offset, size = self.members[name]
        return Column(offset, size == 0, array[:1].nbytes, <char*>cnp.PyArray_DATA(array))

    def add(self, name):
        """Returns a field's rows, which begin as copies of the owner's value."""
        name = str(name)  # NumPy's strings are a subclass
        if name not in self.arrays:
            array = np.repeat(np.expand_dims(self.template(name), 0), self.height, axis=0)
            self.items[self.count] = self.describe(name, array)
            self.count += 1
            self.arrays[name] = array
        return self.arrays[name]

    def remove(self, str name):
        del self.arrays[name]
        self.count = 0
        for other, array in self.arrays.items():
            self.items[self.count] = self.describe(other, array)
            self.count += 1
