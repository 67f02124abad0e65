"""The pictures that one call asks of a batch: a row for each of its ids."""

cimport numpy as cnp

from mjsim._batch.state cimport Worker
from mjsim._core.engine cimport clear_stack
from mjsim._core.stepping cimport refresh
from mjsim.gl._scene cimport Scene, shows_dynamics
from mjsim.gl._request cimport RowRoutine, Shot

from mjsim._batch.references import BatchReferences
from mjsim._core.errors import MujocoException
from mjsim._core.references import DRAWING

cnp.import_array()


cdef extern from "Python.h":
    # Reading a list that nobody changes needs no GIL.
    void* item "PyList_GET_ITEM"(void* items, Py_ssize_t index) nogil


cdef struct Drawing:
    void* request
    RowRoutine draw
    void* backend


cdef void call_backend(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Drawing* drawing = <Drawing*>worker.argument
    drawing.draw(drawing.backend, drawing.request, worker.index, worker.row)


cdef void visit(Worker* worker) noexcept nogil:
    cdef void* request = (<Drawing*>worker.argument).request
    (<BatchRequest>request).batch_state.run_or_raise(worker, call_backend, False)


cdef class BatchRequest(RenderRequest):
    def __init__(self, BatchState batch_state not None):
        self.batch_state = batch_state
        self.threads, self.sims = batch_state.threads, batch_state.count
        self.variants = batch_state.variants.count

    cdef void choose(self, Ids ids, int buffered_rows, Receive receive, void* receiver):
        """Makes these simulations the rows of the next frame."""
        self.ids, self.rows, self.buffered_rows = ids, ids.count, buffered_rows
        self.receive, self.receiver = receive, receiver
        self.own_textures = "tex_data" in self.batch_state.parameters.arrays
        self.replaced = NULL
        if self.batch_state.textures.varied is not None:
            self.replaced = cnp.PyArray_BYTES(self.batch_state.textures.varied)
        self.own_hfields = "hfield_data" in self.batch_state.parameters.arrays
        # The size is part of the prepared mesh, so a shared one would be rebuilt for each picture.
        sizes = self.batch_state.parameters.arrays.get("hfield_size")
        if sizes is not None and not self.own_hfields:
            self.own_hfields = (sizes != sizes[0]).any()
        if self.scenes is None:
            self.scenes = [self.scene] + [None] * (self.variants * self.threads - 1)

    cdef int check_model(self) except -1:
        cdef int row
        if self.references is None or self.watched != self.batch_state.parameters.count:
            self.references = BatchReferences(
                DRAWING, self.batch_state.parameters.unpadded(), self.batch_state.variants
            )
            self.watched = self.batch_state.parameters.count
        RenderRequest.check_model(self)
        faults = self.references.faults
        physics = (
            self.batch_state.fault_texts != NULL and shows_dynamics(self.m, self.scene.view.option)
        )
        for row in range(self.rows if faults or physics else 0):
            if self.ids.values[row] in faults:
                raise MujocoException(faults[self.ids.values[row]])
            if physics:
                self.batch_state.require_steppable(self.ids.values[row])
        return 0

    cdef void load(self, int thread, int row, Shot* shot) noexcept nogil:
        cdef Worker* worker = self.batch_state.workers + thread
        self.batch_state.assign(worker, self.ids.values[row])
        self.batch_state.load(worker)
        shot.scene = item(<void*>self.scenes, worker.variant * self.threads + thread)
        shot.sim, shot.variant = worker.sim, worker.variant
        shot.texels = self.batch_state.textures.texels(worker.sim, &worker.m)
        shot.model, shot.data = &worker.m, worker.d
        # A data that many simulations share holds nobody's contacts.
        if not self.batch_state.datas and shows_dynamics(shot.model, self.scene.view.option):
            clear_stack(shot.data)
            refresh(shot.model, shot.data)

    cdef void release_texels(self, int sim, size_t start, size_t stop) noexcept nogil:
        if self.batch_state.parameters.sparse is not None:
            self.batch_state.parameters.sparse.trim(sim, start, stop)

    cdef void deliver(self, int row, const Frames* pictures) noexcept nogil:
        RenderRequest.deliver(self, row, pictures)
        if self.receive:
            self.receive(self.receiver, self.ids.values[row], pictures)

    cdef int each(self, RowRoutine draw, void* backend) except -1:
        cdef Drawing drawing = Drawing(<void*>self, draw, backend)
        cdef int row, variant, place
        for row in range(self.rows):
            variant = self.batch_state.variants.of[self.ids.values[row]]
            if self.scenes[(variant + 1) * self.threads - 1] is None:
                for place in range(variant * self.threads, (variant + 1) * self.threads):
                    if self.scenes[place] is None:
                        model = self.batch_state.variants.models[variant]
                        self.scenes[place] = Scene(model, self.scene.view)
        return self.batch_state.each(self.ids, visit, &drawing)
