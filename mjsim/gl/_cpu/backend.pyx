"""The back end that needs no OpenGL: Cython's side of `raster/`."""

from mjsim._core.capi cimport mjModel, mju_error, mjvScene
from mjsim._core.engine cimport call
from mjsim.gl._backend cimport repeats_state
from mjsim.gl._frames cimport frame_at

import operator
import os


cdef extern from "mjsim/gl/_cpu/adapter.h" nogil:
    ctypedef struct mjsim_picture:
        int width
        int height
        unsigned char* rgb
        float* depth
        int* segmentation

    const char* mjsim_raster_target(int index)
    void* mjsim_raster_new(int target, int threads)
    void mjsim_raster_delete(void* renderer)
    void mjsim_raster_forget(void* renderer, int objtype, int index)
    const char* mjsim_raster_draw(
        void* renderer, const mjModel* m, const mjvScene* scene, int same_state,
        const mjsim_picture* picture,
    )
    void mjsim_raster_overlay(
        const mjsim_picture* picture, int gridpos, const char* left, const char* right
    )


def simd_targets():
    """Returns the names of the kernels that this processor can run, the fastest last."""
    names = []
    while mjsim_raster_target(len(names)):
        names.append(mjsim_raster_target(len(names)).decode())
    return names


cdef struct Job:
    void* backend
    void* scene
    const Shot* shots
    int count
    const Frames* out


cdef void render_task(void* argument) noexcept nogil:
    cdef Job* job = <Job*>argument
    cdef Frames frame
    cdef int i
    for i in range(job.count):
        frame = frame_at(job.out, i)
        (<CpuBackend>job.backend).draw(
            <Scene>job.scene, job.shots + i, repeats_state(job.shots, i), &frame
        )


cdef class CpuBackend(Backend):
    """Light enough to make one for each thread: prepared assets are shared by content."""

    def __cinit__(self, model, threads=1):
        if not 1 <= operator.index(threads) <= 256:
            raise ValueError(f"threads must be between 1 and 256, not {threads}.")
        targets = simd_targets()
        self.simd = os.environ.get("MJSIM_SIMD") or targets[-1]
        if self.simd not in targets:
            raise ValueError(
                f"MJSIM_SIMD is {self.simd!r}, and this processor runs: {', '.join(targets)}. "
                "Choose one of those, or unset it."
            )
        self.threads = threads
        self.renderer = mjsim_raster_new(targets.index(self.simd), threads)
        if not self.renderer:
            raise MemoryError()

    def __dealloc__(self):
        mjsim_raster_delete(self.renderer)

    cdef void draw(
        self, Scene scene, const Shot* shot, bint same_state, const Frames* out
    ) noexcept nogil:
        """Draws one picture. It fails through `mju_error`, so it runs inside an error trap."""
        cdef mjsim_picture picture = mjsim_picture(
            out.width, out.height, out.rgb, out.depth, out.segmentation
        )
        cdef int i
        scene.show(shot, same_state)
        cdef const char* error = mjsim_raster_draw(
            self.renderer, shot.model, &scene.scn, same_state, &picture
        )
        if error:
            mju_error("%s", error)
        for i in range(scene.noverlay):
            mjsim_raster_overlay(
                &picture, scene.overlays[i].gridpos, scene.overlays[i].left, scene.overlays[i].right
            )

    cdef void reload(self, int objtype, int index) noexcept nogil:
        """Has the next picture read this asset from its model again."""
        mjsim_raster_forget(self.renderer, objtype, index)

    cdef int render(self, Scene scene, const Shot* shots, int count, const Frames* out) except -1:
        cdef Job job = Job(<void*>self, <void*>scene, shots, count, out)
        return call(render_task, &job)

    cdef int upload(self, const mjModel* m, int objtype, int index) except -1:
        self.reload(objtype, index)
        return 0

    def info(self):
        return {
            "backend": "cpu",
            "device": f"CPU ({self.simd})",
            "simd": self.simd,
            "threads": self.threads,
        }
