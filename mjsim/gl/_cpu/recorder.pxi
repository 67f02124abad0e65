# Draws the scenes of other programs. Part of backend.pyx, whose library holds the prepared assets.

cimport numpy as cnp

from mjsim._core.engine cimport call, model_pointer
from mjsim._core.guard cimport Guard
from mjsim.gl._scene cimport scene_pointer

from mjsim._core.checks import MAX_SIDE

cnp.import_array()


cdef extern from "mjsim/gl/_cpu/adapter.h" nogil:
    ctypedef struct mjsim_view:
        int eye
        int multisample
        int segmented

    enum:
        MJSIM_COLOR, MJSIM_ZERO_NEAR, MJSIM_ZERO_FAR, MJSIM_METRES, MJSIM_IDENTITY

    ctypedef struct mjsim_plane:
        int kind
        int width
        int height
        int bottom_first
        void* values

    const char* mjsim_raster_record(
        void* renderer, const mjModel* m, const mjvScene* scene, mjsim_view view, void** recording
    )
    const char* mjsim_raster_replay(void* renderer, void* recording, const mjsim_plane* plane)
    void mjsim_raster_discard(void* recording)


cdef extern from "mjsim/gl/_cpu/raster/assets.h" nogil:
    long long count_of_prepared "raster::prepared_meshes"()

COLOR, IDENTITY = MJSIM_COLOR, MJSIM_IDENTITY
ZERO_NEAR, ZERO_FAR, METRES = MJSIM_ZERO_NEAR, MJSIM_ZERO_FAR, MJSIM_METRES


cdef struct RecorderCall:
    void* renderer
    void* recording
    const mjModel* m
    const mjvScene* scene
    mjsim_view view
    mjsim_plane plane


cdef void run_record(void* argument) noexcept nogil:
    cdef RecorderCall* job = <RecorderCall*>argument
    cdef const char* error = mjsim_raster_record(
        job.renderer, job.m, job.scene, job.view, &job.recording
    )
    if error:
        mju_error("%s", error)


cdef void run_replay(void* argument) noexcept nogil:
    cdef RecorderCall* job = <RecorderCall*>argument
    cdef const char* error = mjsim_raster_replay(job.renderer, job.recording, &job.plane)
    if error:
        mju_error("%s", error)


cdef void* bytes_of(cnp.ndarray array, size_t size) except NULL:
    if not cnp.PyArray_ISCARRAY(array) or <size_t>cnp.PyArray_NBYTES(array) < size:
        raise ValueError(f"The picture needs a contiguous, writable array of {size} bytes.")
    return cnp.PyArray_DATA(array)


cdef class Recorder:
    """A renderer for models with the same assets. It keeps those that it has prepared alive."""

    cdef CpuBackend backend
    cdef Guard guard

    def __cinit__(self, look=None):
        self.backend, self.guard = CpuBackend(1, look), Guard()
        self.backend.provide(1)

    def record(self, model, scene, int eye, bint multisample, bint segmented):
        """Returns the scene as it is now, to be drawn later. The model must stay as it is."""
        cdef Recording recording = Recording.__new__(Recording)
        cdef RecorderCall job
        job.renderer, job.m = self.backend.renderers[0], model_pointer(model)
        job.scene = scene_pointer(scene)
        job.view = mjsim_view(min(eye, 1), multisample, segmented)
        call(self.guard, run_record, &job, NULL)
        recording.recorder, recording.model, recording.handle = self, model, job.recording
        return recording

    def forget(self, int objtype, int index):
        """Has the next picture read this asset from the model again."""
        with self.guard:
            mjsim_raster_forget(self.backend.renderers[0], objtype, index)


cdef class Recording:
    cdef Recorder recorder
    cdef object model
    cdef void* handle

    def __init__(self):
        raise TypeError("Recorder.record makes a Recording.")

    def __dealloc__(self):
        mjsim_raster_discard(self.handle)

    def draw(self, int plane, width, height, cnp.ndarray out not None, bint bottom_first):
        """Fills the start of `out` with one plane of the picture."""
        cdef RecorderCall job
        cdef size_t size = 3 if plane == MJSIM_COLOR else 8 if plane == MJSIM_IDENTITY else 4
        job.renderer, job.recording = self.recorder.backend.renderers[0], self.handle
        job.plane = mjsim_plane(
            plane, whole("width", width, 1, MAX_SIDE), whole("height", height, 1, MAX_SIDE),
            bottom_first, NULL,
        )
        job.plane.values = bytes_of(out, size * job.plane.width * job.plane.height)
        call(self.recorder.guard, run_replay, &job, NULL)


cdef class SceneSettings:
    """All of an `MjvScene` but the contents of its buffers, as it was when this was made."""

    cdef object scene
    cdef mjvScene* target
    cdef mjvScene saved

    def __cinit__(self, scene):
        self.scene, self.target = scene, scene_pointer(scene)
        self.saved = self.target[0]

    def restore(self):
        self.target[0] = self.saved


def prepared_meshes():
    """Returns how many of the models' meshes this process has had to prepare."""
    return count_of_prepared()


def draw_overlay(cnp.ndarray rgb not None, int gridpos, bytes left not None, bytes right not None):
    """Writes two columns of text over a picture of shape (height, width, 3)."""
    cdef mjsim_picture picture = mjsim_picture(0, 0, NULL, NULL, NULL, NULL, NULL)
    picture.height, picture.width, _ = (<object>rgb).shape
    picture.rgb = <unsigned char*>bytes_of(rgb, <size_t>3 * picture.width * picture.height)
    mjsim_raster_overlay(&picture, gridpos, left, right)
