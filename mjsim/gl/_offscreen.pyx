"""MjRenderContextOffscreen: pictures as NumPy arrays, from any back end."""

cimport numpy as cnp

from mjsim._core.checks cimport read_camera, read_cameras
from mjsim.gl._frames cimport Outputs, make_outputs
from mjsim.gl._request cimport Cameras, RenderRequest

from mjsim.gl._choice import check_backend, check_look_for, make_backend

cnp.import_array()


cdef class MjRenderContextOffscreen(RenderContext):
    """Draws a simulation into arrays.

    `backend` names the renderer and `device_id` its GPU. `threads` lets the CPU renderer split
    large frames. `shadows` and `reflections` switch those effects. `go_fast` never changes a
    pixel, and offscreen there is nothing to wait for. `look` names the release of MuJoCo whose
    picture is drawn, and `lenses` gives cameras a `Lens`. Both default to the simulation's.
    """

    def __init__(
        self, sim, backend="cpu", device_id=None, go_fast=True, shadows=True, reflections=True,
        *, threads=1, look=None, lenses=None,
    ):
        look = getattr(sim, "look", None) if look is None else look
        look = check_look_for(check_backend(backend), look)
        self.bind(sim, RenderRequest(), shadows, reflections)
        self.view.use_look(look)
        self.view.use_lenses(getattr(sim, "lenses", None) if lenses is None else lenses)
        self.go_fast, self.backend_name = go_fast, str(backend)
        self.backend = make_backend(backend, self.model, device_id, threads, look)

    cdef object render_one(
        self, width, height, camera_name, camera_id, Channels channels, background, out
    ):
        cdef Outputs outputs
        cdef int camera
        with self.claim():
            camera = read_camera(self.model, self.m, camera_name, camera_id)
            outputs = make_outputs(width, height, -1, -1, channels, background, out, 1)
            self.draw(Cameras(&camera, 1), &outputs.frames)
        return outputs.result

    cdef object render_many(self, width, height, cameras, Channels channels, background, out):
        cdef Outputs outputs
        cdef cnp.ndarray ids
        with self.claim():
            ids = read_cameras(self.model, cameras)
            outputs = make_outputs(width, height, -1, len(ids), channels, background, out, 1)
            self.draw(Cameras(<int*>cnp.PyArray_DATA(ids), len(ids)), &outputs.frames)
        return outputs.result

    def render(
        self, width, height, *, camera_name=None, camera_id=None, rgb=True, depth=False,
        segmentation=False, normals=False, background=None, out=None,
    ):
        """Draws the current state from one camera, or from `cam` if none is named.

        Returns a tuple of the outputs that are asked for, in this order, or a lone one bare:

        - `rgb`: uint8 `(height, width, 3)` with row 0 at the top. Without it nothing is shaded.
        - `depth`: float32 `(height, width)` metres along the optical axis.
        - `segmentation`: int32 `(height, width, 2)` of `(objid, objtype)`; -1 where nothing is hit.
        - `normals`: float32 `(height, width, 3)` unit vectors in the world; 0 where nothing is hit.

        `background` is a uint8 `(height, width, 3)` picture that takes the place of the sky. `out`
        is an array to draw into, or a tuple of them in the same order: NumPy's, a torch tensor or
        any other in the CPU's memory, with any strides.
        """
        cdef Channels channels = Channels(rgb, depth, segmentation, normals)
        return self.render_one(width, height, camera_name, camera_id, channels, background, out)

    def render_cameras(
        self, width, height, cameras, *, rgb=True, depth=False, segmentation=False, normals=False,
        background=None, out=None,
    ):
        """As `render`, for a list of camera names or ids: each result gains a leading axis.

        `background` may have that axis too. Poses, skins and flexes are computed once for all the
        cameras.
        """
        cdef Channels channels = Channels(rgb, depth, segmentation, normals)
        return self.render_many(width, height, cameras, channels, background, out)

    def camera_matrices(self, width, height, *, camera_name=None, camera_id=None):
        """Returns the camera's `CameraMatrices` for the current state and this picture size."""
        with self.claim():
            camera = read_camera(self.model, self.m, camera_name, camera_id)
            return self.matrices(width, height, camera, False)
