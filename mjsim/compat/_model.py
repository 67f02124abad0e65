"""`PyMjModel`: an official model that shows mujoco-py's names and layouts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from mjsim._core.errors import MujocoException
from mjsim.compat._engine import copy_signature
from mjsim.compat._errors import BadType, BadValue
from mjsim.compat._fields import Array, Mirror, OldStruct, array_field
from mjsim.compat._names import Names
from mjsim.compat._options import PyMjOption
from mjsim.compat._upgrade import margins

_WELD_POSE, _WELD_IS_DERIVED = slice(3, 10), 11  # columns of eq_data
_WIDTHS = {int(mujoco.mjtJoint.mjJNT_FREE): (7, 6), int(mujoco.mjtJoint.mjJNT_BALL): (4, 3)}
_MIDPHASE = int(mujoco.mjtDisableBit.mjDSBL_MIDPHASE)


def _official(model: mujoco.MjModel, name: str) -> Any:
    return getattr(mujoco.MjModel, name).fget(model)


class PyMjModel(OldStruct, Names, mujoco.MjModel, struct="mjModel"):
    """A `mujoco.MjModel` on which empty arrays are None and renamed fields have their old names."""

    def __init__(self, source: mujoco.MjModel | None = None) -> None:
        """Copies `source`. With none, the model is empty."""
        if source is None:
            source = mujoco.MjSpec().compile()
        # The official class has no constructor but this one.
        mujoco.MjModel.__setstate__(self, mujoco.MjModel.__getstate__(source))
        self._mirrors: list[Mirror] = []
        self._xml: str | None = None  # the upgraded text, unless the source was binary
        margin, gap = _official(self, "geom_margin"), _official(self, "geom_gap")
        self._old_margins = 2 * np.column_stack([margin + gap, gap])
        # Clients move and resize geoms in place, which would leave the midphase's boxes behind.
        _official(self, "opt").disableflags |= _MIDPHASE
        welds = _official(self, "eq_type") == int(mujoco.mjtEq.mjEQ_WELD)
        _official(self, "eq_data")[welds, _WELD_IS_DERIVED] = 0
        self._constants_changed()

    def __copy__(self) -> PyMjModel:
        self._push()
        twin = type(self)(self)
        twin._xml, twin._old_margins = self._xml, self._old_margins.copy()
        twin.set_userdata_names(self.userdata_names)
        return twin

    def _push(self) -> None:
        for mirror in self._mirrors:
            mirror.push()

    def _constants_changed(self) -> None:
        # A newer short cut ignores edits of an orientation that started out as the body's.
        for name in ("body_sameframe", "geom_sameframe", "site_sameframe"):
            same = _official(self, name)
            same[same >= int(mujoco.mjtSameFrame.mjSAMEFRAME_BODYROT)] = 0
        for mirror in self._mirrors:
            mirror.pull()

    def _mirror(self, read: Any, write: Any) -> Array:
        self._mirrors.append(Mirror(read, write))
        return self._mirrors[-1].array

    eq_active = array_field(lambda self: _official(self, "eq_active0"))
    light_directional = array_field(lambda self: _official(self, "light_type"))
    mat_texid = array_field(
        lambda self: _official(self, "mat_texid")[:, int(mujoco.mjtTextureRole.mjTEXROLE_RGB)]
    )
    nmeshtexvert = mujoco.MjModel.nmeshtexcoord
    uintptr = mujoco.MjModel._address

    @property
    def opt(self) -> PyMjOption:
        # Not cached: its link back to the model is hidden from the collector, so both would leak.
        return PyMjOption(_official(self, "opt"))

    @array_field
    def tex_rgb(self) -> Array:
        if (_official(self, "tex_nchannel") != 3).any():
            raise MujocoException("A texture does not have 3 channels. Use model.tex_data.")
        return _official(self, "tex_data")

    @array_field
    def eq_data(self) -> Array:
        """Seven columns, which for a weld are its position and quaternion."""
        rows = _official(self, "eq_data")
        welds = _official(self, "eq_type") == int(mujoco.mjtEq.mjEQ_WELD)
        if welds.all() or not welds.any():
            return rows[:, _WELD_POSE] if welds.any() else rows[:, :7]
        places = np.arange(len(rows))[:, None], np.arange(7) + _WELD_POSE.start * welds[:, None]
        return self._mirror(lambda: rows[places], lambda old: rows.__setitem__(places, old))

    @array_field
    def tendon_lengthspring(self) -> Array:
        rows = _official(self, "tendon_lengthspring")
        return self._mirror(lambda: rows[:, 0], lambda old: np.copyto(rows, old[:, None]))

    def _margin_mirror(self, column: int) -> Array:
        """Mirrors `geom_margin` or `geom_gap`, of which a contact took its two geoms' larger."""
        old, new = self._old_margins, [_official(self, f"geom_{name}") for name in margins.NAMES]
        welds = self.body_weldid[_official(self, "geom_bodyid")]
        masks = _official(self, "geom_contype"), _official(self, "geom_conaffinity")

        def write(values: Array) -> None:
            old[:, column] = values
            colliders = map(margins.Collider, *(each.tolist() for each in (*masks, welds)))
            new[0][:], new[1][:] = margins.convert(old, list(colliders))[0].T

        return self._mirror(lambda: old[:, column], write)

    geom_margin = array_field(lambda self: self._margin_mirror(0))
    geom_gap = array_field(lambda self: self._margin_mirror(1))

    def _address_of(self, joint: str, addresses: Array, part: int) -> Any:
        index = self.joint_name2id(joint)
        start, widths = addresses[index], _WIDTHS.get(self.jnt_type.item(index))
        return (start, start + widths[part]) if widths else start

    def get_joint_qpos_addr(self, name: str) -> Any:
        """Returns a joint's index in `qpos`, or (start, end) for a ball or free joint."""
        return self._address_of(name, self.jnt_qposadr, 0)

    def get_joint_qvel_addr(self, name: str) -> Any:
        """Returns a joint's index in `qvel`, or (start, end) for a ball or free joint."""
        return self._address_of(name, self.jnt_dofadr, 1)

    def set_userdata_names(self, userdata_names: Sequence[str]) -> None:
        """Names the first entries of `data.userdata`."""
        if isinstance(userdata_names, str) or not all(isinstance(n, str) for n in userdata_names):
            raise BadType(f"userdata_names must be a list of strings, not {userdata_names!r}.")
        if len(userdata_names) > self.nuserdata:
            raise BadValue(
                f"The model has room for {self.nuserdata} user value(s), not "
                f'{len(userdata_names)}. Raise it with <size nuserdata="..."/>.'
            )
        self.userdata_names: tuple[str, ...] = tuple(userdata_names)
        self._userdata_id2name = dict(enumerate(userdata_names))
        self._userdata_name2id = {name: index for index, name in enumerate(userdata_names)}

    def get_mjb(self) -> bytes:
        """Returns the model, with its edits and assets, for `load_model_from_mjb`."""
        self._push()
        content = np.empty(mujoco.mj_sizeModel(self), np.uint8)
        mujoco.mj_saveModel(self, None, content)
        return content.tobytes()

    def _spec(self) -> mujoco.MjSpec:
        if self._xml is None:
            raise MujocoException("A model loaded from MJB has no XML. Save it with get_mjb().")
        self._push()
        try:
            spec = mujoco.MjSpec.from_string(self._xml)
            copy_signature(self, spec.compile())
            spec.copy_back(self)
        except ValueError as error:
            raise MujocoException(f"{error} Save the model with get_mjb() instead.") from None
        return spec

    def get_xml(self) -> str:
        """Returns the upgraded model with its edits, as MJCF that any loader reads alike."""
        return self._spec().to_xml()
