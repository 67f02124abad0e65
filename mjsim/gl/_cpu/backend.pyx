"""The back end that needs no OpenGL: Cython's side of `raster/`."""

cimport numpy as cnp
from libc.stdint cimport SIZE_MAX
from libc.stdlib cimport calloc, free

from mjsim._core.capi cimport mjModel, mjOBJ_UNKNOWN, mju_error, mjvScene
from mjsim._core.checks cimport whole
from mjsim.gl._frames cimport Frames, background_of, frame_at
from mjsim.gl._model.faults cimport fail_on
from mjsim.gl._request cimport MjrState
from mjsim.gl._scene cimport Scene
from mjsim.gl._view cimport NativeLens, Overlay

import os

from mjsim._core import looks

cnp.import_array()


cdef extern from "mjsim/gl/_cpu/adapter.h" nogil:
    ctypedef struct mjsim_picture:
        int width
        int height
        unsigned char* rgb
        float* depth
        int* segmentation
        float* normals
        const unsigned char* background
        int bottom_first

    ctypedef struct mjsim_framebuffer:
        const void* snapshot
        int depth_range
        int multisample

    ctypedef struct mjsim_lens:
        int fisheye
        const float* distortion
        const float* window

    const char* mjsim_raster_target(int index)
    void* mjsim_views_new()
    void mjsim_views_delete(void* views)
    void mjsim_views_count(const void* views, long long* sums)
    void* mjsim_warps_new()
    void mjsim_warps_delete(void* warps)
    void* mjsim_raster_new(int target, int threads, Look look, void* views, void* warps)
    void mjsim_raster_delete(void* renderer)
    void mjsim_raster_forget(void* renderer, int objtype, int index)
    void* mjsim_asset_cache_new()
    void mjsim_asset_cache_delete(void* cache)
    void mjsim_asset_cache_forget(void* cache, int objtype, int index)
    void mjsim_raster_use_own(
        void* renderer, void* cache, const unsigned char** texels, int textures, int hfields,
        size_t* read,
    )
    const char* mjsim_raster_draw(
        void* renderer, const mjModel* m, const mjvScene* scene, const mjsim_lens* lens,
        const mjsim_picture* picture, const mjsim_framebuffer* framebuffer,
    )
    const char* mjsim_raster_overlay(
        void* renderer, const mjsim_picture* picture, int gridpos, const char* left,
        const char* right,
    )


def simd_targets():
    """Returns the names of the kernels that this processor can run, the fastest last."""
    names = []
    while mjsim_raster_target(len(names)):
        names.append(mjsim_raster_target(len(names)).decode())
    return names


cdef void visit_row(void* backend, void* request, int thread, int row) noexcept nogil:
    (<CpuBackend>backend).draw_row(<RenderRequest>request, thread, row)


cdef void draw_shot(
    void* renderer, const Shot* shot, const MjrState* mjr, Frames out,
    const unsigned char* background,
) noexcept nogil:
    cdef mjsim_picture picture = mjsim_picture(
        out.width, out.height, out.rgb, out.depth, out.segmentation, out.normals, background,
        mjr.bottom_first,
    )
    cdef mjsim_framebuffer buffer = [mjr.snapshot, mjr.depth_range, mjr.multisample]
    # Another program's scene keeps the pinhole that `mjr_render` draws.
    cdef NativeLens* own = &(<Scene>shot.scene).lens if shot.scene else NULL
    cdef mjsim_lens lens
    cdef const mjsim_lens* used = NULL
    if own and own.in_use:
        lens.fisheye, lens.distortion, lens.window = own.fisheye, own.distortion, own.window
        used = &lens
    fail_on(
        mjsim_raster_draw(renderer, shot.model, shot.scn, used, &picture, &buffer)
    )
    cdef const Overlay* text
    cdef int i
    for i in range((<Scene>shot.scene).view.noverlay if shot.scene and out.rgb else 0):
        text = (<Scene>shot.scene).view.overlays + i
        fail_on(mjsim_raster_overlay(renderer, &picture, text.gridpos, text.left, text.right))


cdef class CpuBackend(Backend):
    """`threads` share each picture. Renderers are light: prepared assets are shared by content."""

    features = frozenset({"normals", "a background", "variants", "other looks"})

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
        self.warps = mjsim_warps_new()
        if not self.warps:
            raise MemoryError()

    def __dealloc__(self):
        self.release()
        for sim in range(self.sims):
            mjsim_asset_cache_delete(self.asset_caches[sim])
        free(self.asset_caches)
        mjsim_warps_delete(self.warps)

    cdef void release(self) noexcept:
        cdef int i
        for i in range(self.count):
            mjsim_raster_delete(self.renderers[i])
        for i in range(self.callers):
            mjsim_views_delete(self.views[i])
        free(self.renderers)
        free(self.views)
        self.renderers = self.views = NULL
        self.count = self.callers = 0

    cdef int provide(self, int variants, int callers) except -1:
        if variants * callers == self.count and callers == self.callers:
            return 0
        self.release()
        self.renderers = <void**>calloc(variants * callers, sizeof(void*))
        self.views = <void**>calloc(callers, sizeof(void*))
        if not self.renderers or not self.views:
            raise MemoryError()
        self.count, self.callers = variants * callers, callers
        return 0

    cdef int render(self, RenderRequest request) except -1:
        self.provide(request.variants, request.threads)
        cdef bint has_own = request.own_textures or request.own_hfields or request.replaced != NULL
        if has_own and not self.asset_caches:
            self.asset_caches = <void**>calloc(request.sims, sizeof(void*))
            if not self.asset_caches:
                raise MemoryError()
            self.sims = request.sims
        return request.each(visit_row, <void*>self)

    cdef void* renderer_for(
        self, RenderRequest request, int thread, const Shot* shot, size_t* read
    ) noexcept nogil:
        cdef void** place = self.renderers + shot.variant * request.threads + thread
        if not self.views[thread]:
            self.views[thread] = mjsim_views_new()
        if not place[0] and self.views[thread]:
            place[0] = mjsim_raster_new(
                self.target, self.threads, self.look, self.views[thread], self.warps
            )
        if not place[0]:
            mju_error("There is no memory for the renderers. Use a smaller batch.")
        cdef void* renderer = place[0]
        if not self.asset_caches:
            return renderer
        if not self.asset_caches[shot.sim]:
            self.asset_caches[shot.sim] = mjsim_asset_cache_new()
        if not self.asset_caches[shot.sim]:
            mju_error("There is no memory for the simulations' own assets. Use a smaller batch.")
        mjsim_raster_use_own(
            renderer, self.asset_caches[shot.sim], shot.texels, request.own_textures,
            request.own_hfields, read,
        )
        return renderer

    cdef void draw_row(self, RenderRequest request, int thread, int row) noexcept nogil:
        cdef Frames out = request.target(row, thread)
        cdef Shot shot
        cdef int camera
        cdef size_t[2] read = [SIZE_MAX, 0]
        for camera in range(request.cameras.count):
            request.stage(thread, row, camera, &shot)
            draw_shot(
                self.renderer_for(request, thread, &shot, read), &shot, &request.mjr,
                frame_at(&out, camera), background_of(&out, row, shot.sim, camera),
            )
        if read[0] < read[1]:
            request.release_texels(shot.sim, read[0], read[1])
        request.deliver(row, &out)

    cdef int upload(self, const mjModel* m, int objtype, int index, sims) except -1:
        cdef int i
        for i in range(self.count if sims is None else 0):
            if self.renderers[i]:
                mjsim_raster_forget(self.renderers[i], objtype, index)
        for i in range(self.sims) if sims is None else sims:
            if i < self.sims and self.asset_caches[i]:
                mjsim_asset_cache_forget(self.asset_caches[i], objtype, index)
        return 0

    cdef int forget(self, sims) except -1:
        return self.upload(NULL, mjOBJ_UNKNOWN, 0, sims)

    def info(self):
        simd = mjsim_raster_target(self.target).decode()
        cdef long long[11] sums = [0] * 11
        for i in range(self.callers):
            if self.views[i]:
                mjsim_views_count(self.views[i], sums)
        names = (
            "frames", "kept_frames", "blocks", "drawn_blocks", "parts", "items", "meshes",
            "kept_meshes", "casters", "kept_casters", "kept_skies",
        )
        return {
            "backend": "cpu", "device": f"CPU ({simd})", "simd": simd, "threads": self.threads,
            "counts": dict(zip(names, sums)),
        }


include "lettering.pxi"
include "snapshot.pxi"
