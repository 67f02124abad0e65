"""Notices edits of arrays that users write in place."""

cimport numpy as cnp
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy

cnp.import_array()


cdef class Watch:
    """Compares C-contiguous arrays with copies. At first, all count as changed."""

    def __init__(self, arrays):
        self.arrays, self.fresh = dict(arrays), True
        self.copies = [array.copy() for array in self.arrays.values()]
        self.items = <Watched*>calloc(len(self.copies) + 1, sizeof(Watched))
        if not self.items:
            raise MemoryError()
        for array, copy in zip(self.arrays.values(), self.copies):
            self.items[self.count] = Watched(
                cnp.PyArray_BYTES(array), cnp.PyArray_BYTES(copy), array.nbytes
            )
            self.count += 1

    def __dealloc__(self):
        free(self.items)

    cdef bint update(self) except -1:
        """Calls `on_change` if any array has changed, and returns whether it did."""
        cdef Watched* item
        cdef list changed = None
        cdef int i
        for i in range(self.count):
            item = self.items + i
            if self.fresh or memcmp(item.live, item.copy, item.size):
                memcpy(item.copy, item.live, item.size)
                changed = [*(changed or ()), i]
        if changed is None:
            return False
        names = list(self.arrays)
        self.fresh = True  # should it be interrupted
        self.on_change({names[i] for i in changed})
        self.fresh = False
        return True

    def on_change(self, names):
        raise NotImplementedError
