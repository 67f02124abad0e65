"""What mujoco-py's offscreen contexts and viewers share: camera, markers, overlays, uploads."""

from __future__ import annotations

import functools
import re
from typing import Any

import mujoco
import numpy as np

from mjsim.compat._fields import Array
from mjsim.compat._missing import advice
from mjsim.compat._scene import ContextScene
from mjsim.gl import _annotations

_G = mujoco.mjtGeom
_DRAWN = {"pos", "type", "size", "mat", "rgba", "label", "emission", "specular", "shininess"}
# Fields of the old mjvGeom that change nothing on an untextured decoration.
_UNDRAWN = {
    "camdist", "category", "modelrbound", "objid", "objtype", "reflectance", "segid", "texcoord",
    "texid", "texrepeat", "texuniform", "transparent",
}  # fmt: skip
_LABEL_BYTES, _OVERLAY_BYTES = 99, 499


def _clip(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _marker(given: dict[str, Any]) -> dict[str, Any]:
    """Translates the fields of an old mjvGeom for mjsim's `add_marker`."""
    if unknown := given.keys() - _DRAWN - _UNDRAWN - {"dataid"}:
        raise ValueError(
            f"A marker has no field {min(unknown)}. Choose from: {', '.join(sorted(_DRAWN))}."
        )
    fields: dict[str, Any] = {"type": int(_G.mjGEOM_BOX), "size": 0.1}
    fields.update({k: given[k] for k in given.keys() & _DRAWN})
    fields["label"] = _clip(given.get("label") or "", _LABEL_BYTES)
    if "dataid" in given:
        is_mesh = fields["type"] == int(_G.mjGEOM_MESH)
        fields["asset"] = given["dataid"] // 2 if is_mesh else given["dataid"]
    return fields


def checked_image(image: Any) -> Array:
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
        raise ValueError(f"The image must be uint8 (h, w, 3), not {image.dtype} {image.shape}.")
    return image


class GlfwContext:
    """Clients made one so that offscreen rendering would start. It now starts by itself."""

    def __init__(self, offscreen: bool = False, quiet: bool = False) -> None:
        self.window: Any = None

    def make_context_current(self) -> None:
        """Has no work to do: a context is made current when it draws."""


class View:
    """Shows a sim through one of mjsim's own contexts, which the subclass opens."""

    offscreen: bool
    _scene: ContextScene | None = None

    def _attach(self, sim: Any) -> None:
        if not hasattr(sim, "add_render_context"):
            raise TypeError(
                f"This context takes an MjSim of mjsim.compat, not {type(sim).__name__}. For "
                "mjsim's own, use mjsim.MjRenderContextOffscreen or mjsim.MjViewer."
            )
        self._markers: list[dict[str, Any]] = []
        self._overlay: dict[int, list[str]] = {}
        self._native, self.sim = self._open(sim), sim
        sim.forward()
        sim.add_render_context(self)
        cam = self.cam
        cam.type, cam.fixedcamid, cam.trackbodyid = int(mujoco.mjtCamera.mjCAMERA_FREE), -1, -1
        cam.distance, cam.azimuth, cam.elevation = sim.model.stat.extent, 90, -45
        if sim.model.ngeom:
            cam.lookat[:] = np.median(sim.data.geom_xpos, axis=0)

    def _open(self, sim: Any) -> Any:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(advice(type(self).__name__, name))

    @property
    def cam(self) -> mujoco.MjvCamera:
        return self._native.cam

    @property
    def vopt(self) -> mujoco.MjvOption:
        return self._native.vopt

    @property
    def scn(self) -> ContextScene:
        """The scene of the last frame, with its `camera` and the `flags` of `const.RND_*`."""
        if self._scene is None:  # only those who ask for it pay for keeping it
            self._scene = ContextScene(self.sim.model, self._native.flags)
            self._scene.follow(self)
        return self._scene

    @functools.cached_property
    def pert(self) -> mujoco.MjvPerturb:
        """For `functions.mjv_initPerturb` and its kin. It is not drawn."""
        return mujoco.MjvPerturb()

    def _follow_scene(self) -> None:
        if self._scene is not None:
            self._scene.follow(self)

    @property
    def con(self) -> Any:
        """What `functions.mjr_upload*` take as their context."""
        return self._native

    @property
    def opengl_context(self) -> GlfwContext:
        context = GlfwContext()
        context.window = None if self.offscreen else self._native.window
        return context

    def update_sim(self, new_sim: Any) -> None:
        """Shows another sim from now on, with the same camera and options."""
        if new_sim is self.sim:
            return
        old, self._native = self._native, self._open(new_sim)
        self._native._apply_settings(old._settings())
        old.close()
        self.sim, self._scene = new_sim, None
        new_sim.add_render_context(self)

    def _set_mujoco_buffers(self) -> None:
        """Reads all textures, meshes and height fields from the model again."""
        model, native = self.sim.model, self._native
        for upload, count in (
            (native.upload_texture, model.ntex),
            (native.upload_mesh, model.nmesh),
            (native.upload_hfield, model.nhfield),
        ):
            for index in range(count):
                upload(index)

    def upload_texture(self, tex_id: int) -> None:
        """Shows edits of `model.tex_rgb`."""
        self._native.upload_texture(tex_id)

    def move_camera(self, action: int, reldx: float, reldy: float) -> None:
        """Moves the free camera as a drag of the mouse would. `action` is a `const.MOUSE_*`."""
        mujoco.mjv_moveCamera(self.sim.model, action, reldx, reldy, self.cam)

    def add_marker(self, **marker_params: Any) -> None:
        """Adds a shape with the fields of an `mjvGeom`. Offscreen, it stays in `_markers`."""
        _annotations.marker(self.sim.model, **_marker(marker_params))  # a bad one fails now
        self._markers.append(marker_params)

    def add_overlay(self, gridpos: int, text1: str, text2: str) -> None:
        """Adds a line of two columns at a `const.GRID_*`. Offscreen, it stays in `_overlay`."""
        columns = self._overlay.setdefault(gridpos, ["", ""])
        columns[0] += f"{text1}\n"
        columns[1] += f"{text2}\n"

    def _prepare(self, native: Any, overlay: bool = True) -> None:
        """Hands the next frame's markers and text to one of mjsim's contexts."""
        if self.sim.render_callback is not None:
            self.sim.render_callback(self.sim, self)
        for marker in self._markers:
            native.add_marker(**_marker(marker))
        if overlay and self._overlay:
            for gridpos, columns in self._overlay.items():
                texts = (_clip(re.sub(r"\n\Z", "", text), _OVERLAY_BYTES) for text in columns)
                native.add_overlay(gridpos, *texts)
