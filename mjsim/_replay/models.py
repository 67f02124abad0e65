"""Goes from one demonstration's model to the next, mostly without compiling its assets again.

Meshes and textures take nearly all of a compile, but recorded models usually differ only in a size
or a pose. So each text is compiled as a skeleton without its assets, and what differs between two
skeletons is written into the compiled model.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from mjsim._core.engine import new_data
from mjsim._core.release.members import MODEL_MEMBERS
from mjsim._mjcf.loaders import load_model_from_xml
from mjsim._replay import mjcf

_IGNORED = re.compile(
    r"\w+_(invweight|M|length|pos|poscom|mat|dir)0$|body_subtreemass|dof_length"  # mj_setConst's
    r"|bvh_|oct_|body_bvh"  # for collisions
    r"|body_simple|dof_simplenum|[CM]_|map[DM]2"  # the shape of the mass matrix
)
_FLAT_MESH = re.compile(r"mesh volume is too small: (.+?) ?\. Try setting inertia to shell")
_ARRAYS = [
    name
    for name, (_, size) in MODEL_MEMBERS.items()
    if not size and not _IGNORED.match(name) and hasattr(mujoco.MjModel, name)
]


def compile_text(text: str) -> mujoco.MjModel:
    try:
        return load_model_from_xml(text)
    except ValueError as error:
        cause = re.sub(r"^The XML text(, line \d+)?: ", "", str(error))
        raise ValueError(
            f"MuJoCo {mujoco.__version__} does not compile its model: {cause} Check the assets, or "
            "install the MuJoCo version that it was recorded with."
        ) from None


def _compile_whole(source: mjcf.Model) -> mujoco.MjModel:
    """Newer versions refuse a flat mesh unless it is declared a shell, and name one at a time."""
    while True:
        try:
            return compile_text(source.text())
        except ValueError as error:
            flat = _FLAT_MESH.search(str(error))
            if not (flat and source.make_shell(flat[1])):
                raise


def _extent(model: mujoco.MjModel, data: mujoco.MjData) -> float:
    """The longest side of the box around a model. Newer versions find it only in a compile."""
    data.qpos[:] = model.qpos0
    mujoco.mj_kinematics(model, data)
    is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    radii = np.where(is_plane, 0.1 * model.geom_size[:, :2].max(1), model.geom_rbound)[:, None]
    points = data.xpos[1:], data.xipos[1:], data.xanchor, data.site_xpos
    corners = np.concatenate([*points, data.geom_xpos - radii, data.geom_xpos + radii])
    return float(np.ptp(corners, axis=0).max()) if len(corners) else 0.0


class Edit(NamedTuple):
    array: NDArray[Any]
    where: NDArray[np.bool_]
    values: NDArray[Any]


class Compiled:
    """A model, which `adopt` turns into others of its family."""

    def __init__(self, source: mjcf.Model, skeleton: mujoco.MjModel) -> None:
        self._family, self._skeleton = source.family(), skeleton
        self.model = _compile_whole(source)
        self.data = new_data(self.model)
        self._given = source.statistics()
        # The extent sets the clipping planes. A rangefinder's ray would need the other statistics.
        self._can_adopt = not self.model.nsensor and (
            "extent" in self._given or self.model.stat.extent == _extent(self.model, self.data)
        )

    def edits_for(self, family: bytes, skeleton: mujoco.MjModel) -> list[Edit] | None:
        """Returns None if the change needs the real assets. It only reads the model."""
        if family != self._family or not self._can_adopt:
            return None
        if "extent" not in self._given and skeleton.stat.extent <= 2 * skeleton.stat.meansize:
            return None  # the bodies' mean size has set it, and not their box
        edits = []
        for name in _ARRAYS:
            old, new = (np.asarray(getattr(each, name)) for each in (self._skeleton, skeleton))
            if old.tobytes() == new.tobytes():
                continue
            array = np.asarray(getattr(self.model, name))
            # Whole numbers describe the structure, and the sizes of other arrays follow from them.
            is_value = array.dtype.kind == "f" or name.endswith("_sameframe")
            if not (is_value and array.shape == old.shape == new.shape):
                return None
            where = old != new
            # Where a stand-in has had a part in a number, the real model has another.
            if not np.array_equal(array[where], old[where]):
                return None
            edits.append(Edit(array, where, new[where]))
        return edits

    def adopt(self, edits: list[Edit], skeleton: mujoco.MjModel) -> None:
        for array, where, values in edits:
            array[where] = values
        self.model.body_simple[:] = 0  # or MuJoCo may refuse an inertia that has turned
        mujoco.mj_setConst(self.model, self.data)  # where tracking cameras and lights start
        self.model.stat.extent = _extent(self.model, self.data)
        for name in self._given:
            setattr(self.model.stat, name, getattr(skeleton.stat, name))
        self._skeleton = skeleton
