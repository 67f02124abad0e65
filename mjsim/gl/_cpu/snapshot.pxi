# What a context holds of a model. Part of backend.pyx, whose library has the prepared assets.

from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport uint64_t

from mjsim._core.capi cimport mjNTEXROLE, mjOBJ_MESH, mjOBJ_TEXTURE
from mjsim._core.engine cimport Report, Routine, call, check, model_pointer

import mujoco
import numpy as np


cdef extern from "mjsim/gl/_cpu/model_snapshot.h" nogil:
    cdef cppclass Owner "std::shared_ptr<void>":
        Owner(void* pointer, void (*release)(void*) noexcept) except +

    cdef cppclass Fixed "mjsim::FixedAssets":
        Fixed(const mjModel* m, Look look, Owner owner) except +

    cdef cppclass Snapshot "mjsim::ModelSnapshot":
        Snapshot(const Snapshot& other) except +
        mjModel model
        int font_scale
        void set_materials(const int*, const float*, const unsigned char*) except +

    const char* take_snapshot "mjsim::take_snapshot"(
        const mjModel* m, Look look, const Fixed* fixed, Snapshot** out
    )
    const char* upload_into "mjsim::upload_into"(
        Snapshot* snapshot, const mjModel* m, int objtype, int index
    )
    long long count_of_prepared "raster::prepared_meshes"()


cdef extern from "mjsim/gl/_cpu/raster/shared_assets.h" nogil:
    void join "raster::join_run"(uint64_t run)


cdef struct Reading:
    Snapshot** snapshot
    const mjModel* m
    Look look
    const Fixed* fixed
    int objtype
    int index


cdef void run_take(void* argument) noexcept nogil:
    cdef Reading* reading = <Reading*>argument
    fail_on(take_snapshot(reading.m, reading.look, reading.fixed, reading.snapshot))


cdef void run_upload(void* argument) noexcept nogil:
    cdef Reading* reading = <Reading*>argument
    fail_on(upload_into(reading.snapshot[0], reading.m, reading.objtype, reading.index))


cdef int read(Routine routine, Reading* reading) except -1:
    """A program that has given MuJoCo a handler for warnings gets them there, as from OpenGL."""
    cdef Report report
    call(None, routine, reading, NULL, &report)
    handler = mujoco.get_mju_user_warning()
    if not callable(handler):
        return check(&report)
    for i in range(report.nwarning):
        handler(report.warnings[i].decode(errors="replace"))
    return 0


cdef void release_object(void* held) noexcept with gil:
    Py_DECREF(<object>held)


cdef class FixedAssets:
    """The textures and meshes of a model that nobody will edit. Each is read when first drawn."""

    cdef Fixed* handle
    cdef object __weakref__

    def __cinit__(self, model, look):
        cdef const mjModel* m = model_pointer(model)
        cdef Look switches = looks.switches(look)
        Py_INCREF(model)
        self.handle = new Fixed(m, switches, Owner(<void*>model, release_object))

    def __dealloc__(self):
        del self.handle


cdef class ModelSnapshot:
    """A model's assets and settings as they are now. It never changes: its methods return another.

    Equal assets are held once in a process, so the model's size counts only for the first snapshot.
    `fixed` spares reading the textures and meshes, and must have the same ones, in the same look.
    """

    def __init__(self, model, look, int font_scale, FixedAssets fixed=None):
        cdef Reading reading
        reading.fixed = <Fixed*>NULL if fixed is None else fixed.handle
        reading.snapshot, reading.m = <Snapshot**>&self.handle, model_pointer(model)
        reading.look = looks.switches(look)
        read(run_take, &reading)
        self.m = &(<Snapshot*>self.handle).model
        (<Snapshot*>self.handle).font_scale = font_scale

    def __dealloc__(self):
        cdef Snapshot* snapshot = <Snapshot*>self.handle
        del snapshot

    cdef ModelSnapshot copy(self):
        cdef ModelSnapshot other = ModelSnapshot.__new__(ModelSnapshot)
        other.handle = new Snapshot((<Snapshot*>self.handle)[0])
        other.m = &(<Snapshot*>other.handle).model
        return other

    def with_upload(self, model, int objtype, int index):
        """Takes a texture, mesh or height field of `model`, which has one of that id."""
        cdef int count = self.m.ntex if objtype == mjOBJ_TEXTURE else self.m.nhfield
        if objtype == mjOBJ_MESH:
            count = self.m.nmesh
        if not 0 <= index < count:
            raise ValueError(
                f"The context was made for a model with {count} such assets, so it has no place "
                f"for number {index}. Make a new context."
            )
        cdef ModelSnapshot other = self.copy()
        cdef Reading reading
        reading.snapshot, reading.m = <Snapshot**>&other.handle, model_pointer(model)
        reading.objtype, reading.index = objtype, index
        read(run_upload, &reading)
        return other

    def with_settings(
        self, fog_color, font_scale, line_width, shadow_size, shadow_clip, shadow_scale
    ):
        """Takes these as an `MjrContext` has them, with `shadow_clip` in metres."""
        cdef ModelSnapshot other = self.copy()
        cdef mjModel* m = other.m
        cdef double extent = m.stat.extent
        (<Snapshot*>other.handle).font_scale = font_scale
        m.vis.global_.linewidth = line_width
        m.vis.quality.shadowsize = shadow_size
        m.vis.map.shadowclip, m.vis.map.shadowscale = shadow_clip / extent, shadow_scale
        for i in range(3):
            m.vis.rgba.fog[i] = fog_color[i]
        return other

    def with_materials(self, texid, texrepeat, texuniform):
        """Takes the tables of an `MjrContext`, for as many materials as the model has."""
        cdef ModelSnapshot other = self.copy()
        cdef int count = self.m.nmat
        cdef cnp.ndarray ids = np.resize(np.asarray(texid, np.intc), count * mjNTEXROLE)
        cdef cnp.ndarray repeats = np.resize(np.asarray(texrepeat, np.float32), 2 * count)
        cdef cnp.ndarray uniform = np.resize(np.asarray(texuniform, np.bool_), count)
        (<Snapshot*>other.handle).set_materials(
            <int*>cnp.PyArray_DATA(ids), <float*>cnp.PyArray_DATA(repeats),
            <unsigned char*>cnp.PyArray_DATA(uniform),
        )
        return other


def join_run(uint64_t run):
    """Shares prepared assets with the processes that give the same number, or with none for 0."""
    join(run)


def prepared_meshes():
    """Returns how many of the models' meshes this process has had to prepare."""
    return count_of_prepared()
