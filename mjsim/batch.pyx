"""MjSimBatch: many simulations of one scene, stepped and rendered on a pool of threads."""

cimport numpy as cnp
from cpython.object cimport PyObject_GenericSetAttr

from mjsim._batch cimport routines
from mjsim._batch.state cimport ids_in
from mjsim._core cimport capi
from mjsim._core.checks cimport Actions, read_actions, read_camera, read_cameras, whole
from mjsim.gl._frames cimport Channels
from mjsim.gl._rays cimport Rays
from mjsim.gl._request cimport Cameras

import copy
import difflib
import functools
import operator
import types
import weakref

import numpy as np

from mjsim._stored import binary
from mjsim._batch import parameters, state_layout, storage
from mjsim._core.checks import MAX_SUBSTEPS
from mjsim._core.release.members import DATA_MEMBERS
from mjsim._core.release.states import PARTS
from mjsim._stored.state import MjSimState
from mjsim._stored.formats import FORMATS, check_format
from mjsim.cymj import MjSim
from mjsim.gl._choice import check_backend, check_look_for, require_feature
from mjsim.gl._scene import fields_shown
from mjsim.gl._video import notebook
from mjsim.gl._video.source import VideoSource

cnp.import_array()


cdef object read_only(array):
    """Returns a view that, unlike NumPy's own, lives as long as any slice of it."""
    return np.asarray(memoryview(array).toreadonly())


cdef BatchState settled(BatchState batch_state):
    """Returns `batch_state`, unless a pending step may be writing its arrays."""
    batch_state._guard.require_settled()
    return batch_state


cdef class MjSimBatch:
    """`count` simulations of `model`, each equal bit for bit to a lone `MjSim`.

    `model` may be a list of variants of one scene, with the same joints and actuators but other
    meshes, textures, sizes and masses. Simulation `i` starts as variant `i % len(model)`.

    The fields of `mujoco.MjData` are attributes with a leading axis of `count`: writeable views
    for the state (`qpos`, `qvel`, `ctrl`, ...), read-only ones for derived fields (`xpos`,
    `sensordata`, ...). `threads` defaults to the cores that the process may use. Wherever `ids`
    is taken, it is a list of distinct indices or a boolean mask, and None means all. `backend`,
    `look` and `lenses` are as for `MjSim`.
    """

    def __init__(
        self, model, count, nsubsteps=1, threads=None, backend="cpu", device_id=None, *, look=None,
        lenses=None,
    ):
        if self.batch_state is not None:
            raise RuntimeError("This batch has a model already. Make a new MjSimBatch.")
        self.nsubsteps = nsubsteps
        self.backend, self.device_id = check_backend(backend), device_id
        self.look = check_look_for(backend, look)
        if isinstance(model, (list, tuple)) and len(model) > 1:
            require_feature(backend, "variants")
        self.batch_state, self.threads_asked = BatchState(model, count, threads), threads
        self.views, model = {}, self.batch_state.model
        for name, span in state_layout.spans(model).items():
            shape = np.shape(getattr(self.batch_state.data, name))
            self.views[name] = self.batch_state.state[:, span].reshape(count, *shape)
        for name in fields_shown(model):
            self.bind_output(name)
        if lenses is not None:
            self.lenses = lenses

    cdef BatchState open(self):
        if self.batch_state is None:
            raise RuntimeError("This batch has no model. Make it with MjSimBatch(model, count).")
        return self.batch_state

    cdef Guard claim(self):
        return self.open().claim()

    def __len__(self):
        return self.open().count

    @property
    def model(self):
        """The model, or the first variant. Edits show in its simulations, unless expanded."""
        return self.open().model

    @property
    def models(self):
        """All the variants, as a tuple."""
        return self.open().variants.models

    @property
    def variant(self):
        """Each simulation's index in `models`, read-only: see `set_variant`."""
        return read_only(settled(self.open()).variants.assignment)

    @property
    def threads(self):
        """The number of threads at work, the caller's included."""
        return self.open().threads

    @property
    def nsubsteps(self):
        """Physics steps in one `step`."""
        return self.substeps

    @nsubsteps.setter
    def nsubsteps(self, value):
        if self.batch_state is not None:
            settled(self.batch_state)
        self.substeps = whole("nsubsteps", value, 1, MAX_SUBSTEPS, True)

    @property
    def state(self):
        """A writeable row for each simulation, laid out as `MjSimState.flatten()`."""
        return settled(self.open()).state.view()

    @property
    def failed(self):
        """Which simulations have diverged or met an error since their last reset or `set_state`."""
        return read_only(settled(self.open()).failed)

    @property
    def errors(self):
        """MuJoCo's message for each failed simulation, in a dict by id."""
        return settled(self.open()).errors()

    def __getattr__(self, name):
        if self.views is not None:
            if name in self.views:
                settled(self.batch_state)
                return self.views[name]
            if name in DATA_MEMBERS:
                return self.bind_output(str(name))
        close = difflib.get_close_matches(name, [*DATA_MEMBERS, "time"])
        if name in parameters.MODEL_MEMBERS:
            close = [f"expand({name!r})"]
        elif name == "contact" or name.startswith("efc_"):  # their sizes vary
            close = [f"get_sim(i).data.{name}"]
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise AttributeError(f"MjSimBatch has no attribute {name!r}.{hint}")

    def __setattr__(self, name, value):
        if name in PARTS or name == "state":
            getattr(self, name)[...] = value
        elif name == "variant":
            raise AttributeError("variant is read-only. Call set_variant(variant, ids).")
        elif name in DATA_MEMBERS:
            raise AttributeError(f"MuJoCo computes {name}. Write the state, then call forward().")
        elif name in parameters.MODEL_MEMBERS:
            raise AttributeError(f"{name} belongs to the model. Write to expand({name!r}).")
        else:
            PyObject_GenericSetAttr(self, name, value)

    def __dir__(self):
        if self.batch_state is not None:
            self.batch_state.browsing = True  # debuggers and notebooks go on to read every name
        return sorted({*dir(type(self)), *vars(self), *PARTS, *DATA_MEMBERS})

    cdef object bind_output(self, str name):
        """From now on, every call copies this field out; after a `dir`, while its view lives."""
        cdef bint browsing = self.batch_state.browsing
        view = self.batch_state.browsed[name]() if name in self.batch_state.browsed else None
        if view is None:
            view = self.compute_output(name)
        self.batch_state.browsing = browsing
        if browsing:
            self.batch_state.browsed[name] = weakref.ref(view)
            return view
        self.batch_state.browsed.pop(name, None)
        return self.views.setdefault(name, view)

    cdef object compute_output(self, str name):
        if mismatch := self.batch_state.outputs.mismatch(name):
            raise AttributeError(f"{mismatch}, so it has no view. Read get_sim(i).data.{name}.")
        with self.claim():
            return read_only(routines.add_output(self.batch_state, name))

    def expand(self, name):
        """Gives each simulation its own values of a model field, and returns them to be edited.

        `name` is as in `mujoco.MjModel`: "body_mass", "geom_rgba", "opt.gravity",
        "vis.headlight.diffuse". The array has a leading axis for the simulations, and begins as
        copies of the model's value. It is no way to different objects: another `geom_dataid` keeps
        the old mesh's mass, bounds and frame. Use variants for those.
        """
        with self.open()._guard:
            return parameters.expand(self.batch_state, name).view()

    def set_const(self, ids=None):
        """Runs `mj_setConst` for each simulation, as edits of masses, sizes and frames need."""
        with self.claim():
            parameters.set_const(self.batch_state, self.batch_state.select(ids))

    def set_variant(self, variant, ids=None, *, keyframe=None):
        """Makes `ids` new simulations of `variant`: an index in `models`, or one for each id.

        They are reset, and their expanded fields and textures take the variant's values.
        """
        with self.claim():
            ids = self.batch_state.select(ids)
            chosen, keys = self.batch_state.variants.read(variant, len(ids)), None
            if keyframe is not None:
                keys = self.batch_state.variants.find("keyframe", keyframe, chosen)
            if self.context is not None and self.context.backend is not None:
                self.context.backend.forget(ids)
            self.batch_state.set_variant(ids, chosen)
        with self.claim():  # which checks the new parameters
            routines.reset(self.batch_state, ids, keys)

    def set_texture(self, texture, pixels, ids=None):
        """Gives `ids` their own picture for the texture of this name or id, and copies no other.

        `pixels` is uint8 `(height, width, channels)` of the texture's size, or has a leading axis
        with a picture for each id. None returns to the model's. The next frame shows it.
        """
        with self.claim():
            changed = self.batch_state.textures.set(texture, pixels, self.batch_state.select(ids))
            for index, sims in changed.items() if self.context is not None else ():
                self.context.reload(capi.mjOBJ_TEXTURE, index, sims)

    def step(self, actions=None, *, ids=None, observe=False):
        """Advances `nsubsteps` physics steps, after copying `actions`, if given, to `ctrl`.

        `actions` has a row for each of `ids`. As after `mj_step`, derived fields are one substep
        old; `observe` brings those that depend on position and velocity up to date. A simulation
        that diverges raises nothing: see `failed`.
        """
        cdef Actions controls
        cdef Actions* given = NULL
        cdef bint observing = observe
        with self.claim():
            ids = self.batch_state.select(ids)
            if actions is not None:
                actions = read_actions(actions, ids, self.batch_state.m.nu, True, &controls)
                given = &controls
            routines.step(self.batch_state, ids, given, self.substeps, observing)

    def step_async(self, actions=None, *, ids=None, observe=False):
        """Checks and copies the arguments of `step`, and begins it on another thread.

        Until `step_wait`, the batch refuses all else but `close`.
        """
        cdef Actions controls
        with self.claim():
            ids = self.batch_state.select(ids)
            if actions is not None:
                actions = read_actions(actions, ids, self.batch_state.m.nu, True, &controls).copy()
        step = functools.partial(MjSimBatch.step, self, actions, ids=ids, observe=bool(observe))
        self.batch_state._guard.start("batch", step)

    def step_wait(self, timeout=None):
        """Waits for the step that `step_async` began.

        After `timeout` seconds it raises `multiprocessing.TimeoutError`. The step then goes on, as
        it does after Ctrl-C, so call this again.
        """
        self.open()._guard.finish("batch", timeout)

    def forward(self, ids=None):
        """Computes the derived fields for the current state."""
        with self.claim():
            routines.forward(self.batch_state, self.batch_state.select(ids))

    def reset(self, ids=None, *, keyframe=None):
        """Returns to the model's initial state, or to the keyframe of this name or id."""
        with self.claim():
            ids, variants, keys = self.batch_state.select(ids), self.batch_state.variants, None
            if keyframe is not None:
                keys = variants.find("keyframe", keyframe, variants.assignment[ids])
            routines.reset(self.batch_state, ids, keys)

    def get_state(self, index):
        """Returns one simulation's `MjSimState`, which also serves a lone `MjSim`."""
        with self.claim():
            sim = self.batch_state.select([operator.index(index)])[0]
            return storage.get_state(self.batch_state, sim)

    def set_state(self, states, ids=None):
        """Restores one `MjSimState` to all of `ids`, or a list with a state for each."""
        ids = self.open().select(ids)
        if isinstance(states, MjSimState):
            states = [states] * len(ids)
        if not isinstance(states, (list, tuple)) or not all(
            [isinstance(state, MjSimState) for state in states]
        ):
            raise TypeError("set_state needs what get_state returns, or a list of those.")
        if len(states) != len(ids):
            raise ValueError(f"set_state needs one state or {len(ids)}, not {len(states)}.")
        with self.claim():
            storage.set_states(self.batch_state, states, ids)
            routines.refresh(self.batch_state, ids)

    def get_sim(self, index):
        """Returns an independent `MjSim` with one simulation's parameters and state."""
        state = self.get_state(index)
        self.batch_state.require_steppable(index)
        model = copy.copy(self.batch_state.variants.model_of(index))
        self._copy_parameters(index, model)
        sim = MjSim(model, None, self.substeps, self.backend, look=self.look, lenses=self.lenses)
        sim.set_state(state)
        return sim

    def _timesteps(self):
        """Returns whose timesteps count, and an array of them."""
        if (rows := self.open().parameters.arrays.get("opt.timestep")) is not None:
            return "simulation", rows
        return "variant", np.array([model.opt.timestep for model in self.models])

    def _copy_parameters(self, int index, model):
        return parameters.copy_parameters(self.batch_state, index, model)

    cdef BatchRenderContext get_context(self):
        if self.context is None:
            self.context = BatchRenderContext(self.open(), self.backend, self.device_id, self.look)
        return self.context

    @property
    def render_context(self):
        """The settings of all pictures: `cam`, `vopt`, `flags`, markers, overlays and uploads."""
        return self.get_context()

    @property
    def lenses(self):
        """The `lenses` of `render_context`, which all simulations share."""
        return types.MappingProxyType({} if self.context is None else self.context.view.lenses)

    @lenses.setter
    def lenses(self, lenses):
        self.get_context().lenses = lenses

    def render(
        self, width, height, *, camera_name=None, camera_id=None, rgb=True, depth=False,
        segmentation=False, normals=False, background=None, ids=None, out=None,
    ):
        """As `MjSim.render`, but each result has a leading axis with a picture for each id.

        `background` is one picture for all, or has that axis too.
        """
        cdef int camera = read_camera(self.model, self.batch_state.m, camera_name, camera_id)
        cdef Channels channels = Channels(rgb, depth, segmentation, normals)
        return self.get_context().render(
            width, height, Cameras(&camera, 1), False, ids, channels, background, out
        )

    def render_cameras(
        self, width, height, cameras, *, rgb=True, depth=False, segmentation=False, normals=False,
        background=None, ids=None, out=None,
    ):
        """As `render`, for a list of camera names or ids: results begin `(ids, cameras)`.

        `background` may begin with the first of those axes, or with both.
        """
        cdef cnp.ndarray numbers = read_cameras(self.model, cameras)
        cdef Cameras chosen = Cameras(<int*>cnp.PyArray_DATA(numbers), len(numbers))
        cdef Channels channels = Channels(rgb, depth, segmentation, normals)
        return self.get_context().render(
            width, height, chosen, True, ids, channels, background, out
        )

    def camera_matrices(self, width, height, *, camera_name=None, camera_id=None, ids=None):
        """Returns `CameraMatrices` whose arrays have a leading axis with a row for each id."""
        cdef int camera = read_camera(self.model, self.batch_state.m, camera_name, camera_id)
        context = self.get_context()
        with context.claim():
            ids = self.batch_state.select(ids)
            context.rows_of(ids_in(ids))
            return context.matrices(width, height, camera, True)

    def cast_rays(
        self, origins, directions, *, site=None, geomgroup=None, flg_static=True, bodyexclude=None,
        ids=None, out=None,
    ):
        """As `MjSim.cast_rays`, on all threads. The results are `(n, k)`, with a row for each id.

        `origins` and `directions` broadcast to `(n, k, 3)`: `(k, 3)` gives all the same rays.
        """
        context = self.get_context()
        with context.claim():
            ids = self.batch_state.select(ids)
            rays = Rays(
                self.model, len(ids), origins, directions, geomgroup, flg_static, bodyexclude, site,
                out,
            )
            return rays.cast(context.rows_of(ids_in(ids)), 1)

    def _preview(self, width, height, **arguments):
        """Draws on a context of its own, which leaves markers, uploads and OpenGL as they are."""
        cdef MjSimBatch alias = MjSimBatch.__new__(MjSimBatch)
        alias.batch_state, alias.backend, alias.look = self.open(), "cpu", self.look
        self.batch_state._guard.require_available()
        with alias.get_context() as context:
            if self.context is not None and (settings := self.context._settings()):
                context._apply_settings(settings)
            return alias.render(width, height, **arguments)

    def _video_source(self):
        return VideoSource(self)

    def _repr_html_(self):
        return notebook.batch_html(self)

    def close(self):
        """Ends the threads and frees the renderers, as soon as no call is using them.

        Views already taken stay readable.
        """
        if self.batch_state is not None and not self.batch_state._guard.closed:
            self.batch_state._guard.when_idle(self._free)

    def _free(self):
        if self.context is not None:
            self.context._free()
        self.batch_state.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def __reduce__(self):
        self.open()._guard.require_available()
        stored = {
            "format": FORMATS["MjSimBatch"],
            "guard": storage.preamble(self.batch_state),
            "arguments": (
                self.models, len(self), self.substeps, self.threads_asked, self.backend,
                self.device_id,
            ),
            "look": self.look,
            **storage.save(self.batch_state, self.batch_state.browsed),
            "view": None if self.context is None else self.context._settings(),
            "attributes": vars(self),
        }
        return _unpickle, (type(self),), stored

    def __setstate__(self, stored):
        check_format("MjSimBatch", stored)
        if "guard" not in stored:
            for data in stored["own_data"] or ():
                binary.mend(data)
        MjSimBatch.__init__(self, *stored["arguments"], look=stored.get("look"))
        storage.load(self.batch_state, stored)
        for name in stored["outputs"]:
            self.views[name] = read_only(self.batch_state.outputs.arrays[name])
        vars(self).update(stored["attributes"])
        if stored["view"] is not None:
            self.get_context()._apply_settings(stored["view"])


def _unpickle(cls):
    return MjSimBatch.__new__(cls)
