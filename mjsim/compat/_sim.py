"""mujoco-py's `MjSim`."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Sequence
from numbers import Number
from typing import IO, Any, Callable, Dict, Union

import numpy as np
from numpy.typing import ArrayLike

from mjsim.compat._callbacks import build_callback_fn
from mjsim.compat._context import MjRenderContext, MjRenderContextOffscreen
from mjsim.compat._data import PyMjData
from mjsim.compat._engine import Runner
from mjsim.compat._fields import Array, OldStruct
from mjsim.compat._loaders import load_model_from_xml
from mjsim.compat._missing import advice
from mjsim.compat._model import PyMjModel
from mjsim.compat._state import MjSimState
from mjsim.compat.mjviewer import MjViewer

UddCallback = Callable[[Any], Dict[str, Any]]
SubstepCallback = Union[Callable[[PyMjModel, PyMjData], object], str, int]

_KEPT_CONTEXTS = 4  # stay in `render_contexts` though the program holds them no more


def _udd_layout(state: dict[str, Any]) -> dict[str, Any]:
    return {
        key: "a number" if isinstance(value, Number) else getattr(value, "shape", type(value))
        for key, value in state.items()
    }


def _copy(array: Array | None) -> Any:
    return None if array is None else array.copy()


class MjSim(Runner):
    """A model and its data. Only `forward` and `step` compute the derived fields.

    `udd_callback(sim)` runs at each `step` and returns the next `udd_state`, a dict of numbers
    and arrays. `render_callback(sim, context)` runs before each frame.
    """

    def __init__(
        self,
        model: PyMjModel,
        data: PyMjData | None = None,
        nsubsteps: int = 1,
        udd_callback: UddCallback | None = None,
        substep_callback: SubstepCallback | None = None,
        userdata_names: Sequence[str] | None = None,
        render_callback: Callable[[Any, Any], object] | None = None,
    ) -> None:
        if not isinstance(model, PyMjModel) or not isinstance(data, (PyMjData, type(None))):
            raise TypeError(
                "This MjSim takes a model from mjsim.compat's loaders, and the data of another "
                f"such sim, not {type(model).__name__} and {type(data).__name__}. For a "
                "mujoco.MjModel, use mjsim.MjSim."
            )
        super().__init__(model, PyMjData(model) if data is None else data)
        self.nsubsteps = nsubsteps
        self.extras: dict[Any, Any] = {}
        self.render_callback = render_callback
        self.render_contexts: list[Any] = []
        self._render_context_offscreen: Any = None
        self._render_context_window: Any = None
        self.udd_callback = udd_callback
        self.set_substep_callback(substep_callback, userdata_names)

    __reduce_ex__ = __deepcopy__ = OldStruct._refuse_copy

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(advice("MjSim", name))

    def reset(self) -> None:
        """Returns to the initial state. Call `forward` for the derived fields."""
        self._run("mj_resetData")
        self.udd_state = None
        self.step_udd()

    def set_constants(self) -> None:
        """Recomputes what the model derives from `qpos0`, after edits of masses or poses."""
        self._run("mj_setConst")

    @property
    def udd_callback(self) -> UddCallback | None:
        return self._udd_callback

    @udd_callback.setter
    def udd_callback(self, callback: UddCallback | None) -> None:
        self._udd_callback, self.udd_state = callback, None
        self.step_udd()

    def step_udd(self) -> None:
        """Calls the udd callback, whose keys and shapes must stay the same between resets."""
        if self._udd_callback is None:
            self.udd_state = {}
            return
        before = None if self.udd_state is None else _udd_layout(self.udd_state)
        self.udd_state = self._udd_callback(self)
        if before is None:
            return
        after = _udd_layout(self.udd_state)
        if before != after or any(isinstance(kind, type) for kind in after.values()):
            raise AssertionError(
                "udd_state must hold numbers and arrays, with the same keys and shapes at each "
                f"step. It had {before}, and now has {after}."
            )

    def set_substep_callback(
        self, substep_callback: SubstepCallback | None, userdata_names: Sequence[str] | None = None
    ) -> None:
        """Sets what runs before each substep.

        It is a Python function of (model, data), C source for `builder.build_callback_fn`, the
        address of such a C function, or None.
        """
        if userdata_names is not None:
            self.model.set_userdata_names(userdata_names)
        if isinstance(substep_callback, str):
            substep_callback = build_callback_fn(substep_callback, self.model.userdata_names)
        if substep_callback is None or callable(substep_callback):
            self._substep_function, self.substep_callback_ptr = substep_callback, 0
        elif type(substep_callback) is int:
            self._substep_function, self.substep_callback_ptr = None, substep_callback
        else:
            raise TypeError(
                "A substep callback is a function, C source, an address or None, "
                f"not {substep_callback!r}."
            )

    def get_state(self) -> MjSimState:
        """Returns a copy of the state."""
        data, udd_state = self.data, copy.deepcopy(self.udd_state) if self.udd_state else {}
        return MjSimState(data.time, _copy(data.qpos), _copy(data.qvel), _copy(data.act), udd_state)

    def set_state(self, value: MjSimState) -> None:
        """Restores a state. Call `forward` for the derived fields."""
        data = self.data
        for name in ("qpos", "qvel", "act"):
            array, given = getattr(data, name), getattr(value, name)
            if array is not None and np.size(given) != array.size:
                raise ValueError(
                    f"The state's {name} has {np.size(given)} value(s), and the model's "
                    f"{array.size}. Use a state of this model."
                )
        data.time = value.time
        for array, given in zip((data.qpos, data.qvel, data.act), value[1:4]):
            if array is not None:
                array[:] = given
        self.udd_state = copy.deepcopy(value.udd_state) if value.udd_state else {}

    def set_state_from_flattened(self, value: ArrayLike) -> None:
        """Restores the result of `get_state().flatten()`."""
        self.set_state(MjSimState.from_flattened(value, self))

    def add_render_context(self, render_context: Any) -> None:
        """Lists a context. The first of each kind serves `render`."""
        if render_context not in self.render_contexts:
            self._drop_unused_contexts()
            self.render_contexts.append(render_context)
        if render_context.offscreen:
            self._render_context_offscreen = self._render_context_offscreen or render_context
        else:
            self._render_context_window = self._render_context_window or render_context

    def _drop_unused_contexts(self) -> None:
        """Programs that make a context for each frame would otherwise fill the memory."""
        later = self.render_contexts[_KEPT_CONTEXTS:]
        # A window lives until it is closed, and another object may take no weak reference.
        kept = [each for each in later if not isinstance(each, MjRenderContext)]
        listed = [weakref.ref(each) for each in later if isinstance(each, MjRenderContext)]
        del later, self.render_contexts[_KEPT_CONTEXTS:]
        self.render_contexts += kept + [each for ref in listed if (each := ref()) is not None]

    def render(
        self,
        width: Any = None,
        height: Any = None,
        *,
        camera_name: str | None = None,
        depth: bool = False,
        mode: str = "offscreen",
        device_id: int = -1,
        segmentation: bool = False,
    ) -> Any:
        """Draws the poses stored in `data`. See `MjRenderContextOffscreen.read_pixels`.

        With no `camera_name` the last camera stays. `mode="window"` shows a viewer instead.
        """
        camera_id = None if camera_name is None else self.model.camera_name2id(camera_name)
        if mode == "window":
            return (self._render_context_window or MjViewer(self)).render()
        if mode != "offscreen":
            raise ValueError(f'mode must be "offscreen" or "window", not {mode!r}.')
        context = self._render_context_offscreen
        if context is None:
            context = MjRenderContextOffscreen(self, device_id=device_id)
        return context._picture(width, height, camera_id, depth, segmentation)

    def ray_fast_group(
        self, pnt: Array, vec: Array, geomgroup: Array, flg_static: int = 1, bodyexclude: int = -1
    ) -> tuple[float, int]:
        return self.ray(pnt, vec, bool(flg_static), bodyexclude, geomgroup)

    def ray_fast_nogroup(
        self, pnt: Array, vec: Array, flg_static: int = 1, bodyexclude: int = -1
    ) -> tuple[float, int]:
        return self.ray(pnt, vec, bool(flg_static), bodyexclude)

    def save(self, file: IO[Any], format: str = "xml", keep_inertials: bool = False) -> None:
        """Writes the model as "xml" or "mjb", with the state as a last keyframe.

        Inertials are always kept, since they carry the old masses.
        """
        if format not in ("xml", "mjb"):
            raise ValueError(f'format must be "xml" or "mjb", not {format!r}.')
        spec, state = self.model._spec(), self.get_state()._asdict()
        del state["udd_state"]
        spec.add_key(**{name: value for name, value in state.items() if value is not None})
        spec.compile()
        text = spec.to_xml()
        file.write(text if format == "xml" else load_model_from_xml(text).get_mjb())
