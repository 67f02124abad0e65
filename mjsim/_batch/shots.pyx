"""The pictures that one call asks of a batch: a row for each of its ids."""

cimport numpy as cnp

from mjsim._batch.slots cimport Worker
from mjsim._core.engine cimport clear_stack
from mjsim._core.stepping cimport refresh
from mjsim.gl._scene cimport Scene, shows_dynamics
from mjsim.gl._shots cimport DrawRow, Shot

from mjsim._core.errors import MujocoException
from mjsim._core.references import DRAWING, References

cnp.import_array()


cdef extern from "Python.h":
    # Reading a list that nobody changes needs no GIL.
    void* item "PyList_GET_ITEM"(void* items, Py_ssize_t index) nogil


cdef struct Drawing:
    void* shots
    DrawRow draw
    void* backend


cdef void draw_row(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Drawing* drawing = <Drawing*>worker.argument
    drawing.draw(drawing.backend, drawing.shots, worker.index, worker.row)


cdef void visit(Worker* worker) noexcept nogil:
    cdef void* shots = (<Drawing*>worker.argument).shots
    (<BatchShots>shots).slots.run_or_raise(worker, draw_row, False)


cdef class BatchShots(Shots):
    def __init__(self, Slots slots not None):
        self.slots, self.threads, self.sims = slots, slots.threads, slots.count
        self.variants = slots.variants.count

    cdef void choose(self, Ids ids, int buffered_rows, Receive receive, void* receiver):
        """Makes these simulations the rows of the next frame."""
        self.ids, self.rows, self.buffered_rows = ids, ids.count, buffered_rows
        self.receive, self.receiver = receive, receiver
        self.own_textures = "tex_data" in self.slots.parameters.arrays
        self.replaced = NULL
        if self.slots.textures.varied is not None:
            self.replaced = cnp.PyArray_BYTES(self.slots.textures.varied)
        self.own_hfields = "hfield_data" in self.slots.parameters.arrays
        # The size is part of the prepared mesh, so a shared one would be rebuilt for each picture.
        sizes = self.slots.parameters.arrays.get("hfield_size")
        if sizes is not None and not self.own_hfields:
            self.own_hfields = (sizes != sizes[0]).any()
        if self.scenes is None:
            self.scenes = [self.scene] + [None] * (self.variants * self.threads - 1)

    cdef int check_model(self) except -1:
        cdef int row
        if self.references is None or self.watched != self.slots.parameters.count:
            self.references = References(
                self.slots.model, DRAWING, self.slots.parameters.unpadded(), self.slots.variants
            )
            self.watched = self.slots.parameters.count
        Shots.check_model(self)
        faults = self.references.faults
        physics = self.slots.fault_texts != NULL and shows_dynamics(self.m, self.scene.view.option)
        for row in range(self.rows if faults or physics else 0):
            if self.ids.values[row] in faults:
                raise MujocoException(faults[self.ids.values[row]])
            if physics:
                self.slots.require_steppable(self.ids.values[row])
        return 0

    cdef void load(self, int thread, int row, Shot* shot) noexcept nogil:
        cdef Worker* worker = self.slots.workers + thread
        self.slots.assign(worker, self.ids.values[row])
        self.slots.load(worker)
        shot.scene = item(<void*>self.scenes, worker.variant * self.threads + thread)
        shot.sim, shot.variant = worker.sim, worker.variant
        shot.texels = self.slots.textures.texels(worker.sim, &worker.m)
        shot.model, shot.data = &worker.m, worker.d
        # A data that many simulations share holds nobody's contacts.
        if not self.slots.datas and shows_dynamics(shot.model, self.scene.view.option):
            clear_stack(shot.data)
            refresh(shot.model, shot.data)

    cdef void release_texels(self, int sim, size_t start, size_t stop) noexcept nogil:
        if self.slots.parameters.sparse is not None:
            self.slots.parameters.sparse.trim(sim, start, stop)

    cdef void deliver(self, int row, const Frames* pictures) noexcept nogil:
        Shots.deliver(self, row, pictures)
        if self.receive:
            self.receive(self.receiver, self.ids.values[row], pictures)

    cdef int each(self, DrawRow draw, void* backend) except -1:
        cdef Drawing drawing = Drawing(<void*>self, draw, backend)
        cdef int row, variant, place
        for row in range(self.rows):
            variant = self.slots.variants.of[self.ids.values[row]]
            if self.scenes[(variant + 1) * self.threads - 1] is None:
                for place in range(variant * self.threads, (variant + 1) * self.threads):
                    if self.scenes[place] is None:
                        model = self.slots.variants.models[variant]
                        self.scenes[place] = Scene(model, self.scene.view)
        return self.slots.each(self.ids, visit, &drawing)
