"""Draws the simulations of a batch: on its own threads with the CPU renderer, else in turn."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcpy

from mjsim._core cimport capi
from mjsim._core.engine cimport call, data_pointer
from mjsim._core.stepping cimport recover, refresh
from mjsim.gl._context cimport camera_index
from mjsim.gl._cpu.backend cimport CpuBackend
from mjsim.gl._frames cimport frame_at, make_frames
from mjsim.gl._scene cimport Overlay, Shot, shows_dynamics

import mujoco
import numpy as np

from mjsim._core import names
from mjsim.gl._choice import make_backend

cnp.import_array()


cdef extern from "Python.h":
    # Reading a list that nobody changes needs no GIL.
    void* item "PyList_GET_ITEM"(void* items, Py_ssize_t index) nogil

cdef enum:
    MAX_STANDS = 64  # simulations in one call to an OpenGL back end


cdef struct Job:
    void* context
    Cameras cameras
    const Frames* out


cdef void paint_task(void* argument) noexcept nogil:
    cdef Worker* worker = <Worker*>argument
    cdef Job* job = <Job*>worker.argument
    cdef Frames first = frame_at(job.out, <Py_ssize_t>worker.row * job.cameras.count)
    (<BatchRenderContext>job.context).slots.load(worker)
    (<BatchRenderContext>job.context).draw(worker, job.cameras, &first)


cdef void paint_visit(Worker* worker) noexcept nogil:
    (<BatchRenderContext>(<Job*>worker.argument).context).slots.insist(worker, paint_task)


cdef void refresh_task(void* argument) noexcept nogil:
    cdef Shot* shot = <Shot*>argument
    recover(shot.data)
    refresh(shot.model, shot.data)


cdef void* duplicate(void* copy, const void* original, size_t size) noexcept nogil:
    if size:
        copy = realloc(copy, size)
        if not copy:
            capi.mju_error("There is no memory for the markers and overlays. Add fewer.")
        memcpy(copy, original, size)
    return copy


cdef void imitate(Scene scene, Scene leader) noexcept nogil:
    """Gives a worker's scene the settings and annotations of the context's own."""
    scene.option[0], scene.camera[0] = leader.option[0], leader.camera[0]
    scene.default_camera = leader.default_camera
    memcpy(scene.render_flags, leader.render_flags, sizeof(scene.scn.flags))
    scene.markers = <capi.mjvGeom*>duplicate(
        scene.markers, leader.markers, leader.nmarker * sizeof(capi.mjvGeom)
    )
    scene.overlays = <Overlay*>duplicate(
        scene.overlays, leader.overlays, leader.noverlay * sizeof(Overlay)
    )
    scene.nmarker, scene.noverlay = leader.nmarker, leader.noverlay


cdef class BatchRenderContext(RenderContext):
    """The options, markers and uploads behind `MjSimBatch.render`, common to all its pictures."""

    def __init__(self, Slots slots not None, backend, device_id):
        self.bind(slots, True, True, True)
        self.slots = slots
        self.backend = make_backend(backend, self.model, device_id, 1)
        self.is_native = isinstance(self.backend, CpuBackend)
        self.scenes, self.renderers, self.stands = [], [], []

    cdef int prepare(self) except -1:
        """Readies `draw` and `reload`."""
        if self.backend is None:
            raise RuntimeError("The render context is closed. Make a new batch.")
        if not self.is_native:
            return 0
        if not self.scenes:
            self.scenes = [Scene(self.model) for _ in range(self.slots.threads)]
        expanded = self.slots.parameters.arrays
        cdef bint per_sim = "hfield_data" in expanded or "tex_data" in expanded
        if not self.renderers or per_sim != self.renderer_per_sim:
            count = self.slots.count if per_sim else self.slots.threads
            self.renderers = [CpuBackend(self.model) for _ in range(count)]
            self.renderer_per_sim = per_sim
        return 0

    cdef void draw(self, Worker* worker, Cameras cameras, const Frames* out) noexcept nogil:
        """Draws the state in the worker's data with the CPU renderer, inside an error trap."""
        cdef void* scene = item(<void*>self.scenes, worker.index)
        cdef void* renderer = item(
            <void*>self.renderers, worker.sim if self.renderer_per_sim else worker.index
        )
        cdef Shot shot
        cdef Frames frame
        cdef int i
        shot.model, shot.data = &worker.m, worker.d
        imitate(<Scene>scene, self.scene)
        if not self.slots.datas and shows_dynamics(shot.model, self.scene.option):
            refresh(shot.model, shot.data)
        for i in range(cameras.count):
            (<Scene>scene).aim(shot.model, cameras.ids[i], &shot.camera)
            frame = frame_at(out, i)
            (<CpuBackend>renderer).draw(<Scene>scene, &shot, i > 0, &frame)
        worker.pictures += cameras.count

    cdef void reload(self, int sim, int objtype, int index) noexcept nogil:
        """Shows an edit of one simulation's own asset."""
        if self.renderer_per_sim:
            (<CpuBackend>item(<void*>self.renderers, sim)).reload(objtype, index)

    cdef int paint(self, cnp.ndarray ids, Cameras cameras, const Frames* out) except -1:
        """Draws every camera of each simulation in `ids` into consecutive pictures."""
        cdef Job job = Job(<void*>self, cameras, out)
        self.enter()
        try:
            self.prepare()
            if self.is_native:
                return self.slots.each(ids, paint_visit, &job)
            return self.paint_serially(ids, cameras, out)
        finally:
            self.scene.clear_annotations()
            self.guard.leave()

    cdef int paint_serially(self, cnp.ndarray ids, Cameras cameras, const Frames* out) except -1:
        expanded = self.slots.parameters.arrays
        assets = []
        if "hfield_data" in expanded:
            assets += [(capi.mjOBJ_HFIELD, i) for i in range(self.m.nhfield)]
        if "tex_data" in expanded:
            assets += [(capi.mjOBJ_TEXTURE, i) for i in range(self.m.ntex)]
        cdef int count = len(ids), group = 1 if assets else max(1, min(count, MAX_STANDS))
        cdef int first = 0, size, i, j, sim
        cdef Frames frames
        cdef Shot* shot
        while len(self.stands) < group and not self.slots.datas:
            self.stands.append(mujoco.MjData(self.model))
        cdef capi.mjModel* models = <capi.mjModel*>malloc(group * sizeof(capi.mjModel))
        cdef Shot* shots = <Shot*>malloc(group * (cameras.count + 1) * sizeof(Shot))
        try:
            if not (models and shots):
                raise MemoryError()
            while first < count and cameras.count:
                PyErr_CheckSignals()
                size = min(group, count - first)
                for i in range(size):
                    sim, shot = ids[first + i], shots + i * cameras.count
                    data = self.slots.own_data[sim] if self.slots.datas else self.stands[i]
                    shot.model, shot.data = models + i, data_pointer(data, self.model)
                    self.slots.dress(models + i, sim)
                    self.slots.fill(shot.data, sim)
                    if not self.slots.datas and shows_dynamics(shot.model, self.scene.option):
                        call(refresh_task, shot)
                    for j in range(cameras.count):
                        shot[j].model, shot[j].data = shot.model, shot.data
                        self.scene.aim(shot.model, cameras.ids[j], &shot[j].camera)
                for objtype, index in assets:
                    self.backend.upload(models, objtype, index)
                frames = frame_at(out, <Py_ssize_t>first * cameras.count)
                self.backend.render(self.scene, shots, size * cameras.count, &frames)
                self.slots.workers[0].pictures += size * cameras.count
                first += size
        finally:
            free(models)
            free(shots)
        return 0

    def _pictures_drawn(self):
        return sum([self.slots.workers[i].pictures for i in range(self.slots.threads)])

    def _camera_ids(self, cameras):
        """Returns the ids of a list of camera names or ids, with -1 for the free camera."""
        if isinstance(cameras, str) or not hasattr(cameras, "__iter__"):
            raise TypeError(f"cameras takes a list of names or ids. Use [{cameras!r}].")
        ids = []
        for key in cameras:
            name, number = (key, None) if isinstance(key, str) else (None, key)
            ids.append(camera_index(self.model, self.m, name, number))
        return np.array(ids, np.int32)

    def _render(self, width, height, camera_name, camera_id, ids, depth, segmentation, out):
        cdef int camera = camera_index(self.model, self.m, camera_name, camera_id)
        cdef Frames frames
        ids = self.slots.select(ids)
        result = make_frames(width, height, len(ids), depth, segmentation, out, &frames)
        self.paint(ids, Cameras(&camera, 1), &frames)
        return result

    def _render_cameras(self, width, height, cameras, ids, depth, segmentation, out):
        cdef Frames frames
        ids, cameras = self.slots.select(ids), self._camera_ids(cameras)
        lead = (len(ids), len(cameras))
        if out is not None:
            given = out if isinstance(out, tuple) else (out,)
            for array in given:
                if not (
                    isinstance(array, np.ndarray) and array.shape[:2] == lead
                    and array.flags.c_contiguous
                ):
                    raise ValueError(f"out must be C-contiguous, with a shape that begins {lead}.")
            flat = tuple([array.reshape(lead[0] * lead[1], *array.shape[2:]) for array in given])
        result = make_frames(
            width, height, lead[0] * lead[1], depth, segmentation,
            None if out is None else flat, &frames,
        )
        self.paint(ids, Cameras(<int*>cnp.PyArray_DATA(cameras), len(cameras)), &frames)
        if out is None:
            arrays = result if isinstance(result, tuple) else (result,)
            given = tuple([array.reshape(lead + array.shape[1:]) for array in arrays])
        return given if len(given) > 1 else given[0]

    cdef int upload_to(self, str kind, int objtype, key, ids) except -1:
        cdef int index = names.find(self.model, kind, key)
        ids = self.slots.select(ids)
        self.enter()
        try:
            self.backend.upload(self.m, objtype, index)
            for i in ids if self.renderer_per_sim else range(len(self.renderers)):
                (<CpuBackend>self.renderers[i]).reload(objtype, index)
        finally:
            self.guard.leave()
        return 0

    def upload_texture(self, texture, ids=None):
        """Shows edits of `tex_data` for this texture; if it is expanded, only those of `ids`."""
        self.upload_to("texture", capi.mjOBJ_TEXTURE, texture, ids)

    def upload_mesh(self, mesh):
        """Shows edits of the vertices, normals or faces of the mesh of this name or id."""
        self.upload_to("mesh", capi.mjOBJ_MESH, mesh, None)

    def upload_hfield(self, hfield, ids=None):
        """Shows edits of `hfield_data` for this field; if it is expanded, only those of `ids`."""
        self.upload_to("height field", capi.mjOBJ_HFIELD, hfield, ids)

    def close(self):
        """Frees the renderers. Any later use but another `close` raises."""
        RenderContext.close(self)
        self.scenes, self.renderers, self.stands = [], [], []
        self.renderer_per_sim = False
