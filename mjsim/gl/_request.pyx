"""The pictures that one call asks of a back end: a row for each state, of one for each camera."""

from mjsim._core.engine cimport call
from mjsim.gl._frames cimport copy_to_destinations, frame_at

from mjsim._core.errors import MujocoException
from mjsim._core.references import DRAWING, SHARED, References


cdef struct LoneRow:
    RowRoutine draw
    void* backend
    void* request


cdef void draw_lone_row(void* argument) noexcept nogil:
    cdef LoneRow* row = <LoneRow*>argument
    row.draw(row.backend, row.request, 0, 0)


cdef class RenderRequest:
    """The one row of a lone simulation. A batch overrides all but `stage` and `target`."""

    def __cinit__(self):
        self.rows = self.threads = self.sims = self.variants = 1

    cdef int check_model(self) except -1:
        """Raises if an edit has left an id that drawing follows pointing outside the model."""
        if self.references is None:
            self.references = References(self.scene.view.model, DRAWING)
        self.references.update()
        if SHARED in self.references.faults:
            raise MujocoException(self.references.faults[SHARED])
        return 0

    cdef void load(self, int thread, int row, Shot* shot) noexcept nogil:
        """Gives `shot` a row's state, and a scene that is this thread's alone."""
        shot.scene, shot.model, shot.data, shot.sim = <void*>self.scene, self.m, self.d, 0
        shot.variant = 0
        shot.texels = NULL

    cdef void stage(self, int thread, int row, int camera, Shot* shot) noexcept nogil:
        """Sets up a picture, inside an error trap. A row's cameras go in order, in one `shot`."""
        shot.same_state = camera > 0
        if not shot.same_state:
            self.load(thread, row, shot)
        (<Scene>shot.scene).show(shot.model, shot.data, self.cameras.ids[camera], shot.same_state)
        shot.scn = &(<Scene>shot.scene).scn

    cdef Frames target(self, int row, int buffer_row) noexcept nogil:
        """Returns where a row is drawn. The back end chooses a `buffer_row` that is not in use."""
        cdef Py_ssize_t place = buffer_row if self.buffered_rows else row
        return frame_at(&self.out, place * self.cameras.count)

    cdef void release_texels(self, int sim, size_t start, size_t stop) noexcept nogil:
        """Is told which bytes of its own `tex_data` a simulation's picture has read."""

    cdef void deliver(self, int row, const Frames* pictures) noexcept nogil:
        """Is told of each row when its pictures are complete."""
        if pictures.destinations:
            copy_to_destinations(pictures, row, self.cameras.count)

    cdef int each(self, RowRoutine draw, void* backend) except -1:
        """Calls `draw` for every row, inside an error trap, on up to `threads` threads."""
        cdef LoneRow row = LoneRow(draw, backend, <void*>self)
        return call(None, draw_lone_row, &row, NULL)
