"""MjRenderContextOffscreen: pictures as NumPy arrays, from any back end."""

from libc.stdlib cimport free, malloc

from mjsim._core.capi cimport mjv_averageCamera, mjvGLCamera
from mjsim._core.engine cimport call
from mjsim.gl._context cimport camera_index
from mjsim.gl._frames cimport check_size, make_frames
from mjsim.gl._scene cimport Scene

from mjsim.gl import _camera
from mjsim.gl._choice import make_backend


cdef struct Look:
    void* scene
    Shot shot


cdef void look_task(void* argument) noexcept nogil:
    cdef Look* look = <Look*>argument
    (<Scene>look.scene).show(&look.shot, False)


cdef class MjRenderContextOffscreen(RenderContext):
    """Draws a simulation into arrays.

    `backend` names the renderer and `device_id` its GPU. `threads` lets the CPU renderer split
    large frames. `shadows` and `reflections` switch those effects. `go_fast` never changes a
    pixel, and offscreen there is nothing to wait for.
    """

    def __init__(
        self, sim, backend="cpu", device_id=None, go_fast=True, shadows=True, reflections=True,
        *, threads=1,
    ):
        self.bind(sim, go_fast, shadows, reflections)
        self.backend = make_backend(backend, self.model, device_id, threads)

    cdef int frame_shot(self, camera_name, camera_id, Shot* shot) except -1:
        shot.model, shot.data = self.m, self.d
        camera = camera_index(self.model, self.m, camera_name, camera_id)
        self.scene.aim(self.m, camera, &shot.camera)
        return 0

    cdef int draw(self, const Shot* shots, int count, const Frames* frames) except -1:
        try:
            return self.backend.render(self.scene, shots, count, frames)
        finally:
            self.scene.clear_annotations()

    cdef object render_one(
        self, width, height, camera_name, camera_id, bint depth, bint segmentation, out
    ):
        cdef Frames frames
        cdef Shot shot
        self.enter()
        try:
            self.frame_shot(camera_name, camera_id, &shot)
            result = make_frames(width, height, -1, depth, segmentation, out, &frames)
            self.draw(&shot, 1, &frames)
            return result
        finally:
            self.guard.leave()

    cdef object render_many(self, width, height, cameras, bint depth, bint segmentation, out):
        cdef Frames frames
        cdef Shot* shots = NULL
        cdef int i
        if isinstance(cameras, str) or not hasattr(cameras, "__iter__"):
            raise TypeError(f"cameras takes a list of names or ids. Use [{cameras!r}].")
        cameras = list(cameras)
        self.enter()
        try:
            shots = <Shot*>malloc((len(cameras) + 1) * sizeof(Shot))
            if not shots:
                raise MemoryError()
            for i, camera in enumerate(cameras):
                if isinstance(camera, str):
                    self.frame_shot(camera, None, shots + i)
                else:
                    self.frame_shot(None, camera, shots + i)
            result = make_frames(width, height, len(cameras), depth, segmentation, out, &frames)
            self.draw(shots, len(cameras), &frames)
            return result
        finally:
            free(shots)
            self.guard.leave()

    def render(
        self, width, height, *, camera_name=None, camera_id=None, depth=False,
        segmentation=False, out=None,
    ):
        """Draws the current state from one camera, or from `cam` if none is named.

        Returns colour as uint8 `(height, width, 3)` with row 0 at the top. With `depth` or
        `segmentation` it returns a tuple: colour, then float32 `(height, width)` metres along
        the optical axis, then int32 `(height, width, 2)` of `(objid, objtype)`, -1 where nothing
        is hit. `out` is an array to draw into, or a tuple of them in the same order.
        """
        return self.render_one(width, height, camera_name, camera_id, depth, segmentation, out)

    def render_cameras(self, width, height, cameras, *, depth=False, segmentation=False, out=None):
        """As `render`, for a list of camera names or ids: each result gains a leading axis.

        Poses, skins and flexes are computed once for all the cameras.
        """
        return self.render_many(width, height, cameras, depth, segmentation, out)

    cdef dict lens(self, camera_name, camera_id):
        cdef Look look
        self.enter()
        try:
            look.scene = <void*>self.scene
            self.frame_shot(camera_name, camera_id, &look.shot)
            call(look_task, &look)
        finally:
            self.guard.leave()
        cdef mjvGLCamera* eyes = self.scene.scn.camera
        return mjv_averageCamera(eyes, eyes + 1)

    def camera_matrices(self, width, height, *, camera_name=None, camera_id=None):
        """Returns the camera's `CameraMatrices` for the current state and this picture size."""
        cdef Frames size
        check_size(width, height, &size)
        return _camera.matrices(self.lens(camera_name, camera_id), size.width, size.height)
