"""MjSim: one MuJoCo simulation."""

from mjsim._core cimport capi
from mjsim._core.checks cimport Actions, copy_action, read_actions, whole
from mjsim._core.engine cimport call, data_pointer, model_pointer
from mjsim._core.stepping cimport advance, refresh, reset_data
from mjsim.gl._frames cimport Channels
from mjsim.gl._rays cimport Rays
from mjsim.gl._scene cimport Scene
from mjsim.gl._view cimport ViewSettings

import copy
import types

from mjsim._stored import binary
from mjsim._core import cpus, names
from mjsim._core.checks import MAX_SUBSTEPS
from mjsim._core.engine import new_data
from mjsim._stored.state import MjSimState
from mjsim._stored.formats import FORMATS, check_format
from mjsim.gl._choice import check_backend, check_look_for
from mjsim.gl._lens import read_lenses
from mjsim.gl._video import notebook


cdef struct Request:
    const mjModel* m
    mjData* d
    int number  # substeps, or a keyframe
    const Actions* action


cdef void run_step(void* argument) noexcept nogil:
    cdef Request* request = <Request*>argument
    cdef mjData* d = request.d
    if request.action:
        copy_action(request.action, 0, d.ctrl)
    cdef int divergence = advance(request.m, d, request.number)
    if divergence < 0:
        return
    cdef int index = d.warning[divergence].lastinfo
    if divergence == capi.mjWARN_BADCTRL:
        capi.mju_error(
            "data.ctrl[%d] is NaN, infinite or huge, so MuJoCo took one substep with no control. "
            "Check the policy's output.", index,
        )
    capi.mju_error(
        "The simulation diverged. %s Call reset() or set_state() to go on; a smaller timestep or "
        "smaller forces may prevent it.", capi.mju_warningText(divergence, index),
    )


cdef void run_forward(void* argument) noexcept nogil:
    capi.mj_forward((<Request*>argument).m, (<Request*>argument).d)


cdef void run_refresh(void* argument) noexcept nogil:
    refresh((<Request*>argument).m, (<Request*>argument).d)


cdef void run_reset(void* argument) noexcept nogil:
    cdef Request* request = <Request*>argument
    reset_data(request.m, request.d, request.number)


cdef class MjSim:
    """A model and its data, stepped and rendered without the GIL.

    `model` and `data` are the official `mujoco` objects. `step` advances `nsubsteps` physics
    steps. `backend` names the renderer behind `render`, and `look` the release of MuJoCo whose
    picture it draws, by default the installed one. `lenses` maps camera names or ids to a `Lens`,
    which replaces the model's. One thread may use a sim at a time.
    """

    def __cinit__(self):
        self._guard = Guard()
        self._guard.closed = True  # until there is a model

    def __init__(self, model, data=None, nsubsteps=1, backend="cpu", *, look=None, lenses=None):
        self.bind(model, data, nsubsteps, backend, look)
        cdef Request request = Request(self.m, self.d, 0, NULL)
        call(self._guard, run_refresh, &request, self.d)
        if read_lenses(model, lenses):
            self.get_context().lenses = lenses

    cdef int bind(self, model, data, nsubsteps, backend, look) except -1:
        if self.model is not None:
            raise RuntimeError("This simulation has a model already. Make a new MjSim.")
        self.m = model_pointer(model)
        if data is None:
            data = new_data(model)
        self.d = data_pointer(data, model)
        self.nsubsteps = nsubsteps
        self.backend = check_backend(backend)
        self.look = check_look_for(backend, look)
        self.model, self.data = model, data
        self._guard.closed = False
        return 0

    @property
    def nsubsteps(self):
        """Physics steps in one `step`."""
        return self.substeps

    @nsubsteps.setter
    def nsubsteps(self, value):
        self.substeps = whole("nsubsteps", value, 1, MAX_SUBSTEPS, True)

    def step(self, action=None):
        """Advances `nsubsteps` physics steps, after copying `action`, if given, to `data.ctrl`.

        Raises `MujocoException` on an engine error or when the simulation diverges.
        """
        cdef Request request = Request(self.m, self.d, self.substeps, NULL)
        cdef Actions controls
        if action is not None:
            self._guard.require_open()
            action = read_actions(action, None, self.m.nu, False, &controls)
            request.action = &controls
        call(self._guard, run_step, &request, self.d)

    def forward(self):
        """Computes the derived fields of `data` for the current state."""
        cdef Request request = Request(self.m, self.d, 0, NULL)
        call(self._guard, run_forward, &request, self.d)

    def reset(self, keyframe=None):
        """Returns to the model's initial state, or to the keyframe of this name or id."""
        key = -1 if keyframe is None else names.find(self.model, "keyframe", keyframe)
        cdef Request request = Request(self.m, self.d, key, NULL)
        call(self._guard, run_reset, &request, self.d)

    def get_state(self):
        """Returns a copy of all that an exact replay needs."""
        with self._guard:
            return MjSimState(self.model, self.data)

    def set_state(self, state):
        """Restores a state from `get_state`, and makes the derived fields current."""
        cdef Request request = Request(self.m, self.d, 0, NULL)
        if not isinstance(state, MjSimState):
            raise TypeError(f"set_state needs what get_state returns, not {type(state).__name__}.")
        with self._guard:
            state._restore(self.model, self.data)
            call(None, run_refresh, &request, self.d)

    cdef MjRenderContextOffscreen get_context(self):
        if self.context is None:
            self.context = MjRenderContextOffscreen(self, backend=self.backend)
        return self.context

    @property
    def render_context(self):
        """The `MjRenderContextOffscreen` behind `render`: its options, markers and uploads."""
        return self.get_context()

    @property
    def lenses(self):
        """The `lenses` of `render_context`."""
        return types.MappingProxyType({} if self.context is None else self.context.view.lenses)

    @lenses.setter
    def lenses(self, lenses):
        self.get_context().lenses = lenses

    def render(
        self, width, height, *, camera_name=None, camera_id=None, rgb=True, depth=False,
        segmentation=False, normals=False, background=None, out=None,
    ):
        """Draws the current state. See `MjRenderContextOffscreen.render`."""
        cdef Channels channels = Channels(rgb, depth, segmentation, normals)
        return self.get_context().render_one(
            width, height, camera_name, camera_id, channels, background, out
        )

    def render_cameras(
        self, width, height, cameras, *, rgb=True, depth=False, segmentation=False, normals=False,
        background=None, out=None,
    ):
        """Draws several cameras in one call. See `MjRenderContextOffscreen.render_cameras`."""
        cdef Channels channels = Channels(rgb, depth, segmentation, normals)
        return self.get_context().render_many(width, height, cameras, channels, background, out)

    def camera_matrices(self, width, height, *, camera_name=None, camera_id=None):
        """Returns the camera's `CameraMatrices` for the current state and this picture size."""
        return self.get_context().camera_matrices(
            width, height, camera_name=camera_name, camera_id=camera_id
        )

    def cast_rays(
        self, origins, directions, *, site=None, geomgroup=None, flg_static=True, bodyexclude=None,
        threads=1, out=None,
    ):
        """Returns the distance (float64) and geom (int32) that `mj_ray` gives for each ray.

        Both are -1 for a miss. `origins` and `directions` broadcast to `(k, 3)`, in the world or
        in the frame of `site`. Distances are in lengths of the direction. The filters are
        `mj_ray`'s, and a body may be named. Like a picture, rays see the current `qpos` without a
        `forward()`. `threads` share the rays, and None is all cores. `out` is a pair of arrays.
        """
        cdef RenderRequest request = self.ray_request
        threads = cpus.available() if threads is None else whole("threads", threads, 1, 256)
        with self._guard:
            rays = Rays(
                self.model, None, origins, directions, geomgroup, flg_static, bodyexclude, site, out
            )
            if request is None:
                request = RenderRequest()
                request.scene = Scene(self.model, ViewSettings(self.model))
                request.m, request.d, self.ray_request = self.m, self.d, request
            return rays.cast(request, threads)

    def _preview(self, width, height):
        """Draws on a context of its own, which leaves markers, uploads and OpenGL as they are."""
        self._guard.require_available()
        with MjRenderContextOffscreen(self, backend="cpu") as context:
            if self.context is not None and (settings := self.context._settings()):
                context._apply_settings(settings)
            return context.render(width, height)

    def _repr_html_(self):
        return notebook.sim_html(self)

    def close(self):
        """Frees the renderer, as soon as no call is using it.

        Stepping and rendering then raise; `data` stays readable.
        """
        if not self._guard.closed:
            self._guard.when_idle(self._free)

    def _free(self):
        if self.context is not None:
            self.context._free()
        self.ray_request = None
        self._guard.closed = True

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def __copy__(self):
        # Two sims on one data would step each other.
        return copy.deepcopy(self)

    def __reduce__(self):
        self._guard.require_available()
        stored = {
            "format": FORMATS["MjSim"],
            **binary.model_and_data("MjSim", self.model, self.data),
            "nsubsteps": self.substeps,
            "backend": self.backend,
            "look": self.look,
            "view": None if self.context is None else self.context._settings(),
            "attributes": vars(self),
        }
        return _unpickle, (type(self),), stored

    def __setstate__(self, stored):
        check_format("MjSim", stored)
        data = stored["data"]
        if "guard" not in stored:
            binary.mend(data)
        model = stored.get("model") or data.model
        self.bind(model, data, stored["nsubsteps"], stored["backend"], stored.get("look"))
        vars(self).update(stored["attributes"])
        if stored["view"] is not None:
            self.get_context()._apply_settings(stored["view"])


def _unpickle(cls):
    return MjSim.__new__(cls)
