"""What a renderer offers to the contexts."""


cdef class Backend:
    # Which of "normals", "a background", "variants" and "other looks" this kind of back end draws.
    features = frozenset()

    cdef int render(self, RenderRequest request) except -1:
        """For each row: `stage`s its cameras, draws them into its `target`, and `deliver`s it."""
        raise NotImplementedError

    cdef int upload(self, const mjModel* m, int objtype, int index, sims) except -1:
        """Reads a texture, mesh or height field again: the own ones of `sims`, or all for None."""
        raise NotImplementedError

    cdef int forget(self, sims) except -1:
        """Is told that all the assets that `sims` have of their own may have changed."""
        return 0

    def info(self):
        """Returns a dict with at least "backend" and "device"."""
        raise NotImplementedError

    def close(self):
        """Frees what the garbage collector should not be left to free."""
