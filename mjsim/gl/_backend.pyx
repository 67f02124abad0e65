"""What a renderer offers to the contexts."""


def check_features(str backend, bint normals, bint background):
    """Refuses what a back end cannot draw. It takes a name, since a batch opens its own late."""
    if backend != "cpu" and (normals or background):
        raise ValueError(
            f"The {backend} back end cannot draw {'normals' if normals else 'a background'}. "
            'Use backend="cpu".'
        )


cdef class Backend:
    cdef int render(self, Shots shots) except -1:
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
