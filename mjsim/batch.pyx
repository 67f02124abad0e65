"""MjSimBatch: many simulations of one scene, stepped and rendered on a pool of threads."""

cimport numpy as cnp
from cpython.object cimport PyObject_GenericSetAttr

from mjsim._batch cimport routines
from mjsim._batch.slots cimport ids_in
from mjsim._core cimport capi
from mjsim._core.checks cimport Actions, read_actions, read_camera, read_cameras, whole
from mjsim.gl._frames cimport Channels
from mjsim.gl._rays cimport Rays
from mjsim.gl._shots cimport Cameras

import copy
import difflib
import functools
import operator
import weakref

import mujoco
import numpy as np

from mjsim import _binary
from mjsim._batch import parameters, storage
from mjsim._core.checks import MAX_SUBSTEPS
from mjsim._core.looks import check_look
from mjsim._core.release.members import DATA_MEMBERS
from mjsim._state import _PARTS, MjSimState
from mjsim._stored import FORMATS, check_format
from mjsim.cymj import MjSim
from mjsim.gl._choice import check_backend
from mjsim.gl._scene import fields_shown
from mjsim.gl._video import notebook
from mjsim.gl._video.subject import Subject

cnp.import_array()


cdef object read_only(array):
    """Returns a view that, unlike NumPy's own, lives as long as any slice of it."""
    return np.asarray(memoryview(array).toreadonly())


cdef Slots settled(Slots slots):
    """Returns `slots`, unless a pending step may be writing its arrays."""
    slots._guard.require_settled()
    return slots


cdef class MjSimBatch:
    """`count` simulations of `model`, each equal bit for bit to a lone `MjSim`.

    `model` may be a list of variants of one scene, with the same joints and actuators but other
    meshes, textures, sizes and masses. Simulation `i` starts as variant `i % len(model)`.

    The fields of `mujoco.MjData` are attributes with a leading axis of `count`: writeable views
    for the state (`qpos`, `qvel`, `ctrl`, ...), read-only ones for derived fields (`xpos`,
    `sensordata`, ...). `threads` defaults to the cores that the process may use. Wherever `ids`
    is taken, it is a list of distinct indices or a boolean mask, and None means all. `backend` and
    `look` are as for `MjSim`.
    """

    def __init__(
        self, model, count, nsubsteps=1, threads=None, backend="cpu", device_id=None, *, look=None
    ):
        if self.slots is not None:
            raise RuntimeError("This batch has a model already. Make a new MjSimBatch.")
        self.nsubsteps = nsubsteps
        self.backend, self.device_id = check_backend(backend), device_id
        self.look = check_look(look, backend)
        if backend != "cpu" and isinstance(model, (list, tuple)) and len(model) > 1:
            raise ValueError(f'The back end {backend!r} draws no variants. Use backend="cpu".')
        self.slots, self.threads_asked = Slots(model, count, threads), threads
        self.views, model = {}, self.slots.model
        start = 0
        for name, bit in _PARTS.items():
            end = start + mujoco.mj_stateSize(model, bit)
            shape = np.shape(getattr(self.slots.data, name))
            self.views[name] = self.slots.state[:, start:end].reshape(count, *shape)
            start = end
        for name in fields_shown(model):
            self.bind_output(name)

    cdef Slots open(self):
        if self.slots is None:
            raise RuntimeError("This batch has no model. Make it with MjSimBatch(model, count).")
        return self.slots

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
        if self.slots is not None:
            settled(self.slots)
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
                settled(self.slots)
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
        if name in _PARTS or name == "state":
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
        if self.slots is not None:
            self.slots.browsing = True  # debuggers and notebooks go on to read every name
        return sorted({*dir(type(self)), *vars(self), *_PARTS, *DATA_MEMBERS})

    cdef object bind_output(self, str name):
        """From now on, every call copies this field out; after a `dir`, while its view lives."""
        cdef bint browsing = self.slots.browsing
        view = self.slots.browsed[name]() if name in self.slots.browsed else None
        if view is None:
            view = self.compute_output(name)
        self.slots.browsing = browsing
        if browsing:
            self.slots.browsed[name] = weakref.ref(view)
            return view
        self.slots.browsed.pop(name, None)
        return self.views.setdefault(name, view)

    cdef object compute_output(self, str name):
        if mismatch := self.slots.outputs.mismatch(name):
            raise AttributeError(f"{mismatch}, so it has no view. Read get_sim(i).data.{name}.")
        with self.claim():
            return read_only(routines.add_output(self.slots, name))

    def expand(self, name):
        """Gives each simulation its own values of a model field, and returns them to be edited.

        `name` is as in `mujoco.MjModel`: "body_mass", "geom_rgba", "opt.gravity",
        "vis.headlight.diffuse". The array has a leading axis for the simulations, and begins as
        copies of the model's value. It is no way to different objects: another `geom_dataid` keeps
        the old mesh's mass, bounds and frame. Use variants for those.
        """
        with self.open()._guard:
            return parameters.expand(self.slots, name).view()

    def set_const(self, ids=None):
        """Runs `mj_setConst` for each simulation, as edits of masses, sizes and frames need."""
        with self.claim():
            parameters.set_const(self.slots, self.slots.select(ids))

    def set_variant(self, variant, ids=None, *, keyframe=None):
        """Makes `ids` new simulations of `variant`: an index in `models`, or one for each id.

        They are reset, and their expanded fields and textures take the variant's values.
        """
        with self.claim():
            ids = self.slots.select(ids)
            chosen, keys = self.slots.variants.read(variant, len(ids)), None
            if keyframe is not None:
                keys = self.slots.variants.find("keyframe", keyframe, chosen)
            if self.context is not None and self.context.backend is not None:
                self.context.backend.forget(ids)
            self.slots.set_variant(ids, chosen)
        with self.claim():  # which checks the new parameters
            routines.reset(self.slots, ids, keys)

    def set_texture(self, texture, pixels, ids=None):
        """Gives `ids` their own picture for the texture of this name or id, and copies no other.

        `pixels` is uint8 `(height, width, channels)` of the texture's size, or has a leading axis
        with a picture for each id. None returns to the model's. The next frame shows it.
        """
        with self.claim():
            changed = self.slots.textures.set(texture, pixels, self.slots.select(ids))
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
            ids = self.slots.select(ids)
            if actions is not None:
                actions = read_actions(actions, ids, self.slots.m.nu, True, &controls)
                given = &controls
            routines.step(self.slots, ids, given, self.substeps, observing)

    def step_async(self, actions=None, *, ids=None, observe=False):
        """Checks and copies the arguments of `step`, and begins it on another thread.

        Until `step_wait`, the batch refuses all else but `close`.
        """
        cdef Actions controls
        with self.claim():
            ids = self.slots.select(ids)
            if actions is not None:
                actions = read_actions(actions, ids, self.slots.m.nu, True, &controls).copy()
        step = functools.partial(MjSimBatch.step, self, actions, ids=ids, observe=bool(observe))
        self.slots._guard.start("batch", step)

    def step_wait(self):
        """Waits for the step that `step_async` began. After Ctrl-C, call it again."""
        self.open()._guard.finish("batch")

    def forward(self, ids=None):
        """Computes the derived fields for the current state."""
        with self.claim():
            routines.forward(self.slots, self.slots.select(ids))

    def reset(self, ids=None, *, keyframe=None):
        """Returns to the model's initial state, or to the keyframe of this name or id."""
        with self.claim():
            ids, variants, keys = self.slots.select(ids), self.slots.variants, None
            if keyframe is not None:
                keys = variants.find("keyframe", keyframe, variants.assignment[ids])
            routines.reset(self.slots, ids, keys)

    def get_state(self, index):
        """Returns one simulation's `MjSimState`, which also serves a lone `MjSim`."""
        with self.claim():
            return storage.get_state(self.slots, self.slots.select([operator.index(index)])[0])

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
            storage.set_states(self.slots, states, ids)
            routines.refresh(self.slots, ids)

    def get_sim(self, index):
        """Returns an independent `MjSim` with one simulation's parameters and state."""
        state = self.get_state(index)
        self.slots.require_steppable(index)
        model = copy.copy(self.slots.variants.model_of(index))
        self._copy_parameters(index, model)
        sim = MjSim(model, nsubsteps=self.substeps, backend=self.backend, look=self.look)
        sim.set_state(state)
        return sim

    def _copy_parameters(self, int index, model):
        return parameters.copy_parameters(self.slots, index, model)

    cdef BatchRenderContext get_context(self):
        if self.context is None:
            self.context = BatchRenderContext(self.open(), self.backend, self.device_id, self.look)
        return self.context

    @property
    def render_context(self):
        """The settings of all pictures: `cam`, `vopt`, `flags`, markers, overlays and uploads."""
        return self.get_context()

    def render(
        self, width, height, *, camera_name=None, camera_id=None, rgb=True, depth=False,
        segmentation=False, normals=False, background=None, ids=None, out=None,
    ):
        """As `MjSim.render`, but each result has a leading axis with a picture for each id.

        `background` is one picture for all, or has that axis too.
        """
        cdef int camera = read_camera(self.model, self.slots.m, camera_name, camera_id)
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
        cdef int camera = read_camera(self.model, self.slots.m, camera_name, camera_id)
        context = self.get_context()
        with context.claim():
            ids = self.slots.select(ids)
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
            ids = self.slots.select(ids)
            rays = Rays(
                self.model, len(ids), origins, directions, geomgroup, flg_static, bodyexclude, site,
                out,
            )
            return rays.cast(context.rows_of(ids_in(ids)), 1)

    def _preview(self, width, height, **arguments):
        """Draws on a context of its own, which leaves markers, uploads and OpenGL as they are."""
        cdef MjSimBatch alias = MjSimBatch.__new__(MjSimBatch)
        alias.slots, alias.backend, alias.look = self.open(), "cpu", self.look
        self.slots._guard.require_available()
        with alias.get_context() as context:
            if self.context is not None and (settings := self.context._settings()):
                context._apply_settings(settings)
            return alias.render(width, height, **arguments)

    def _subject(self):
        return Subject(self)

    def _repr_html_(self):
        return notebook.batch_html(self)

    def close(self):
        """Ends the threads and frees the renderers, as soon as no call is using them.

        Views already taken stay readable.
        """
        if self.slots is not None and not self.slots._guard.closed:
            self.slots._guard.when_idle(self._free)

    def _free(self):
        if self.context is not None:
            self.context._free()
        self.slots.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def __reduce__(self):
        self.open()._guard.require_available()
        stored = {
            "format": FORMATS["MjSimBatch"],
            "guard": storage.guard(self.slots),
            "arguments": (
                self.models, len(self), self.substeps, self.threads_asked, self.backend,
                self.device_id,
            ),
            "look": self.look,
            **storage.save(self.slots, self.slots.browsed),
            "view": None if self.context is None else self.context._settings(),
            "attributes": vars(self),
        }
        return _unpickle, (type(self),), stored

    def __setstate__(self, stored):
        check_format("MjSimBatch", stored)
        if "guard" not in stored:
            for data in stored["own_data"] or ():
                _binary.mend(data)
        MjSimBatch.__init__(self, *stored["arguments"], look=stored.get("look"))
        storage.load(self.slots, stored)
        for name in stored["outputs"]:
            self.views[name] = read_only(self.slots.outputs.arrays[name])
        vars(self).update(stored["attributes"])
        if stored["view"] is not None:
            self.get_context()._apply_settings(stored["view"])


def _unpickle(cls):
    return MjSimBatch.__new__(cls)
