"""MjRenderContextOffscreen: pictures as NumPy arrays, from any back end."""

cimport numpy as cnp

from mjsim._core.capi cimport mjv_averageCamera, mjvScene
from mjsim._core.checks cimport read_camera, read_cameras
from mjsim.gl._frames cimport Frames, check_size, make_frames
from mjsim.gl._shots cimport Cameras, Shot, Shots

from mjsim._core.looks import check_look
from mjsim.gl import _camera
from mjsim.gl._choice import check_backend, make_backend

cnp.import_array()


cdef void stage_only(void* backend, void* shots, int thread, int row) noexcept nogil:
    cdef Shot shot
    (<Shots>shots).stage(thread, row, 0, &shot)


cdef class MjRenderContextOffscreen(RenderContext):
    """Draws a simulation into arrays.

    `backend` names the renderer and `device_id` its GPU. `threads` lets the CPU renderer split
    large frames. `shadows` and `reflections` switch those effects. `go_fast` never changes a
    pixel, and offscreen there is nothing to wait for. `look` names the release of MuJoCo whose
    picture is drawn; by default it is the simulation's.
    """

    def __init__(
        self, sim, backend="cpu", device_id=None, go_fast=True, shadows=True, reflections=True,
        *, threads=1, look=None,
    ):
        look = getattr(sim, "look", None) if look is None else look
        look = check_look(look, check_backend(backend))
        self.bind(sim, Shots(), shadows, reflections)
        self.view.use_look(look)
        self.go_fast = go_fast
        self.backend = make_backend(backend, self.model, device_id, threads, look)

    cdef object render_one(self, width, height, camera_name, camera_id, Channels channels, out):
        cdef Frames frames
        cdef int camera
        with self.claim():
            camera = read_camera(self.model, self.m, camera_name, camera_id)
            result = make_frames(width, height, (), channels, out, &frames)
            self.draw(Cameras(&camera, 1), &frames)
        return result

    cdef object render_many(self, width, height, cameras, Channels channels, out):
        cdef Frames frames
        cdef cnp.ndarray ids
        with self.claim():
            ids = read_cameras(self.model, cameras)
            result = make_frames(width, height, (len(ids),), channels, out, &frames)
            self.draw(Cameras(<int*>cnp.PyArray_DATA(ids), len(ids)), &frames)
        return result

    def render(
        self, width, height, *, camera_name=None, camera_id=None, rgb=True, depth=False,
        segmentation=False, out=None,
    ):
        """Draws the current state from one camera, or from `cam` if none is named.

        Returns colour as uint8 `(height, width, 3)` with row 0 at the top. With `depth` or
        `segmentation` it returns a tuple: colour, then float32 `(height, width)` metres along
        the optical axis, then int32 `(height, width, 2)` of `(objid, objtype)`, -1 where nothing
        is hit. `out` is an array to draw into, or a tuple of them in the same order.

        `rgb=False` leaves out the colour, and all shading with it. A lone output comes bare.
        """
        cdef Channels channels = Channels(rgb, depth, segmentation)
        return self.render_one(width, height, camera_name, camera_id, channels, out)

    def render_cameras(
        self, width, height, cameras, *, rgb=True, depth=False, segmentation=False, out=None
    ):
        """As `render`, for a list of camera names or ids: each result gains a leading axis.

        Poses, skins and flexes are computed once for all the cameras.
        """
        return self.render_many(width, height, cameras, Channels(rgb, depth, segmentation), out)

    def camera_matrices(self, width, height, *, camera_name=None, camera_id=None):
        """Returns the camera's `CameraMatrices` for the current state and this picture size."""
        cdef Frames size
        cdef mjvScene* scn
        cdef int camera
        check_size(width, height, &size)
        with self.claim():
            camera = read_camera(self.model, self.m, camera_name, camera_id)
            self.aim(Cameras(&camera, 1), &size).each(stage_only, NULL)
            scn = &self.shots.scene.scn
            frustum = mjv_averageCamera(&scn.camera[0], &scn.camera[1])
        return _camera.matrices(frustum, size.width, size.height)
