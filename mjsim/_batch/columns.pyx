"""Fields of mjModel or mjData for which each simulation has values of its own."""

cimport numpy as cnp
from libc.stdlib cimport calloc, free

import operator

import mujoco
import numpy as np

from mjsim._batch.sparse_rows import sparse_rows
from mjsim._batch.variants import by_variant
from mjsim._core.release.members import DATA_MEMBERS, MODEL_MEMBERS

cnp.import_array()


cdef class Columns:
    """Arrays with a row for each simulation, for fields of the variants' models or datas."""

    def __cinit__(self, owners, assignment, distinct=None):
        self.members = MODEL_MEMBERS if isinstance(owners[0], mujoco.MjModel) else DATA_MEMBERS
        self.owners, self.assignment, self.height = owners, assignment, len(assignment)
        self.arrays, self.padded, self.distinct = {}, set(), distinct
        self.items = <Column*>calloc(len(self.members), sizeof(Column))
        if not self.items:
            raise MemoryError()

    def __dealloc__(self):
        free(self.items)

    def template(self, str name, int variant):
        """Returns a variant's own value as an array of the type that C gives it."""
        value = operator.attrgetter(name)(self.owners[variant])
        if isinstance(value, np.ndarray):
            return value
        kind = "f" if isinstance(value, float) else "i"
        return np.array(value, f"{kind}{self.members[name][1]}")

    def mismatch(self, str name):
        """Says how a field's shape differs between variants, or returns None."""
        if name in self.arrays and name not in self.padded:
            return None
        first = self.template(name, 0).shape
        for variant in self.distinct(name) if self.distinct else range(1, len(self.owners)):
            if (shape := self.template(name, variant).shape) != first:
                return f"{name} has shape {first} in variant 0 and {shape} in variant {variant}"
        return None

    cdef Column describe(self, str name, array) except *:
        offset, size = self.members[name]
        cdef size_t row = array[:1].nbytes, stride = array.strides[0] if row else 0
        return Column(offset, size == 0, row, stride, <char*>cnp.PyArray_DATA(array))

    def add(self, name):
        """Returns a field's rows, which begin as copies of each simulation's variant's value."""
        name = str(name)  # NumPy's strings are a subclass
        if name in self.arrays:
            return self.arrays[name]
        first, groups, several = self.template(name, 0), [(0, ...)], len(self.owners) > 1
        if several:
            groups = by_variant(self.assignment, np.arange(self.height))
        if several and self.mismatch(name):
            size = max([self.template(name, variant).size for variant in range(len(self.owners))])
            array = np.zeros((self.height, size), first.dtype)
            self.padded.add(name)
        elif name == "tex_data" and (sparse := sparse_rows(first, self.height)) is not None:
            self.sparse, array = sparse, np.asarray(sparse)
            groups = [(variant, sims) for variant, sims in groups if variant]
        else:
            array = np.empty((self.height, *first.shape), first.dtype)
        self.fill(name, array, groups)
        self.items[self.count] = self.describe(name, array)
        self.count += 1
        self.arrays[name] = array
        return array

    cdef int fill(self, str name, array, groups) except -1:
        for variant, sims in groups:
            values = self.template(name, variant)
            if name in self.padded:
                array[sims, : values.size] = values.ravel()
            elif name == "tex_data" and self.sparse is not None:
                for sim in sims:
                    self.sparse.write(sim, values)
            else:
                array[sims] = values
        return 0

    def restore(self, ids):
        """Gives the rows of `ids` the values of their variants."""
        groups = by_variant(self.assignment, ids)
        for name, array in self.arrays.items():
            self.fill(name, array, groups)

    def unpadded(self):
        """Returns the arrays that users can see, by name."""
        return {name: rows for name, rows in self.arrays.items() if name not in self.padded}

    def remove(self, str name):
        del self.arrays[name]
        self.count = 0
        for other, array in self.arrays.items():
            self.items[self.count] = self.describe(other, array)
            self.count += 1
