"""The back end that needs no OpenGL: Cython's side of `raster/`."""

from libc.stdint cimport SIZE_MAX
from libc.stdlib cimport calloc, free

from mjsim._core.capi cimport mjModel, mjOBJ_UNKNOWN, mju_error, mjvScene
from mjsim._core.checks cimport whole
from mjsim.gl._frames cimport Frames, background_of, frame_at
from mjsim.gl._scene cimport Scene
from mjsim.gl._view cimport Overlay

import os

from mjsim._core import looks


cdef extern from "mjsim/gl/_cpu/adapter.h" nogil:
    ctypedef struct mjsim_picture:
        int width
        int height
        unsigned char* rgb
        float* depth
        int* segmentation
        float* normals
        const unsigned char* background

    const char* mjsim_raster_target(int index)
    void* mjsim_raster_new(int target, int threads, Look look)
    void mjsim_raster_delete(void* renderer)
    void mjsim_raster_forget(void* renderer, int objtype, int index)
    void* mjsim_keeper_new()
    void mjsim_keeper_delete(void* keeper)
    void mjsim_keeper_forget(void* keeper, int objtype, int index)
    void mjsim_raster_use_own(
        void* renderer, void* keeper, const unsigned char** texels, int textures, int hfields,
        size_t* read,
    )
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


cdef void draw_row(void* backend, void* shots, int thread, int row) noexcept nogil:
    (<CpuBackend>backend).draw_row(<Shots>shots, thread, row)


cdef void draw_shot(
    void* renderer, const Shot* shot, Frames out, const unsigned char* background
) noexcept nogil:
    cdef mjsim_picture picture = mjsim_picture(
        out.width, out.height, out.rgb, out.depth, out.segmentation, out.normals, background
    )
    cdef const char* error = mjsim_raster_draw(
        renderer, shot.model, &(<Scene>shot.scene).scn, shot.same_state, &picture
    )
    if error:
        mju_error("%s", error)
    cdef const Overlay* overlays = (<Scene>shot.scene).view.overlays
    cdef int i
    for i in range((<Scene>shot.scene).view.noverlay if out.rgb else 0):
        mjsim_raster_overlay(&picture, overlays[i].gridpos, overlays[i].left, overlays[i].right)


cdef void delete_renderers(void** renderers, int count) noexcept:
    cdef int i
    for i in range(count):
        mjsim_raster_delete(renderers[i])
    free(renderers)


cdef class CpuBackend(Backend):
    """`threads` share each picture. Renderers are light: prepared assets are shared by content."""

    def __cinit__(self, threads=1, look=None):
        self.look = looks.switches(looks.check_look(look))
        self.threads = whole("threads", threads, 1, 256, True)
        targets = simd_targets()
        simd = os.environ.get("MJSIM_SIMD") or targets[-1]
        if simd not in targets:
            raise ValueError(
                f"MJSIM_SIMD is {simd!r}, and this processor runs: {', '.join(targets)}. "
                "Choose one of those, or unset it."
            )
        self.target = targets.index(simd)

    def __dealloc__(self):
        delete_renderers(self.renderers, self.count)
        for sim in range(self.sims):
            mjsim_keeper_delete(self.keepers[sim])
        free(self.keepers)

    cdef int provide(self, int count) except -1:
        if count == self.count:
            return 0
        delete_renderers(self.renderers, self.count)
        self.renderers, self.count = <void**>calloc(count, sizeof(void*)), 0
        while self.renderers and self.count < count:
            self.renderers[self.count] = mjsim_raster_new(self.target, self.threads, self.look)
            if not self.renderers[self.count]:
                break
            self.count += 1
        if self.count < count:
            raise MemoryError("There is no memory for the renderers. Use a smaller batch.")
        return 0

    cdef int render(self, Shots shots) except -1:
        self.provide(shots.variants * shots.threads)
        if not self.keepers and (shots.own_textures or shots.own_hfields or shots.replaced):
            self.keepers = <void**>calloc(shots.sims, sizeof(void*))
            if not self.keepers:
                raise MemoryError()
            self.sims = shots.sims
        return shots.each(draw_row, <void*>self)

    cdef void* renderer_for(
        self, Shots shots, int thread, const Shot* shot, size_t* read
    ) noexcept nogil:
        cdef void* renderer = self.renderers[shot.variant * shots.threads + thread]
        if not self.keepers:
            return renderer
        if not self.keepers[shot.sim]:
            self.keepers[shot.sim] = mjsim_keeper_new()
        if not self.keepers[shot.sim]:
            mju_error("There is no memory for the simulations' own assets. Use a smaller batch.")
        mjsim_raster_use_own(
            renderer, self.keepers[shot.sim], shot.texels, shots.own_textures, shots.own_hfields,
            read,
        )
        return renderer

    cdef void draw_row(self, Shots shots, int thread, int row) noexcept nogil:
        cdef Frames out = shots.target(row, thread)
        cdef Shot shot
        cdef int camera
        cdef size_t[2] read = [SIZE_MAX, 0]
        for camera in range(shots.cameras.count):
            shots.stage(thread, row, camera, &shot)
            draw_shot(
                self.renderer_for(shots, thread, &shot, read), &shot, frame_at(&out, camera),
                background_of(&out, row, shot.sim, camera),
            )
        if read[0] < read[1]:
            shots.release_texels(shot.sim, read[0], read[1])
        shots.deliver(row, &out)

    cdef int upload(self, const mjModel* m, int objtype, int index, sims) except -1:
        cdef int i
        for i in range(self.count if sims is None else 0):
            mjsim_raster_forget(self.renderers[i], objtype, index)
        for i in range(self.sims) if sims is None else sims:
            if i < self.sims and self.keepers[i]:
                mjsim_keeper_forget(self.keepers[i], objtype, index)
        return 0

    cdef int forget(self, sims) except -1:
        return self.upload(NULL, mjOBJ_UNKNOWN, 0, sims)

    def info(self):
        simd = mjsim_raster_target(self.target).decode()
        return {"backend": "cpu", "device": f"CPU ({simd})", "simd": simd, "threads": self.threads}


cdef extern from "mjsim/gl/_cpu/model_checks.h" namespace "mjsim" nogil:
    const char* asset_fault(const mjModel* m, int objtype, int index)
    const char* assets_fault(const mjModel* m)
    const char* scene_fault(const mjModel* m, const mjvScene* scene)


cdef void fail_on(const char* fault) noexcept nogil:
    if fault:
        mju_error("%s", fault)


cdef void check_asset(const mjModel* m, int objtype, int index) noexcept nogil:
    fail_on(asset_fault(m, objtype, index))


cdef void check_assets(const mjModel* m) noexcept nogil:
    fail_on(assets_fault(m))


cdef void check_scene(const mjModel* m, const mjvScene* scene) noexcept nogil:
    fail_on(scene_fault(m, scene))


include "recorder.pxi"
