"""What a renderer offers to the contexts."""


cdef class Backend:
    cdef int render(self, Scene scene, const Shot* shots, int count, const Frames* out) except -1:
        """Draws `count` shots, each after `scene.show`, into consecutive pictures of `out`."""
        raise NotImplementedError

    cdef int upload(self, const mjModel* m, int objtype, int index) except -1:
        """Reads a texture, mesh or height field from the model again."""
        raise NotImplementedError

    def info(self):
        """Returns a dict with at least "backend" and "device"."""
        raise NotImplementedError

    def close(self):
        """Frees what the garbage collector should not be left to free."""


cdef bint repeats_state(const Shot* shots, int index) noexcept nogil:
    """Whether a shot differs from the one before it in the camera alone."""
    return (
        index > 0 and shots[index].data == shots[index - 1].data
        and shots[index].model == shots[index - 1].model
    )
