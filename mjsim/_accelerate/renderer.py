"""`mjsim.Renderer`, for programs that would rather import it than be patched."""

from __future__ import annotations

import mujoco

from mjsim._accelerate.context import Context
from mjsim._accelerate.framebuffer import Array
from mjsim._accelerate.recording import COLOR, IDENTITY, METRES
from mjsim._core.checks import MAX_SIDE, read_cameras, whole
from mjsim._core.looks import INSTALLED, check_look
from mjsim.gl._scene import adapt_to_look

_FIXED = int(mujoco.mjtCamera.mjCAMERA_FIXED)
_ALL = int(mujoco.mjtCatBit.mjCAT_ALL)


def _check_data(data: mujoco.MjData, model: mujoco.MjModel) -> None:
    """That of a copy of the model will do."""
    if not isinstance(data, mujoco.MjData):
        raise TypeError(f"data must be a mujoco.MjData, not {type(data).__name__}.")
    sizes = len(data.qpos), len(data.xpos), len(data.geom_xpos), len(data.site_xpos)
    if sizes != (model.nq, model.nbody, model.ngeom, model.nsite):
        raise ValueError("This data belongs to another model. Make it with mujoco.MjData(model).")


def _camera(model: mujoco.MjModel, key: int | str) -> mujoco.MjvCamera:
    try:
        (index,) = read_cameras(model, [key]).tolist()
    except ValueError as error:  # programs look for the official words
        fault = f'"{key}" does not exist' if isinstance(key, str) else f"id {key} is out of range"
        raise ValueError(f"The camera {fault}. {error}") from None
    camera = mujoco.MjvCamera()
    if index < 0:
        mujoco.mjv_defaultFreeCamera(model, camera)
    else:
        camera.type, camera.fixedcamid = _FIXED, index
    return camera


class Renderer:
    """`mujoco.Renderer` on the CPU renderer, with its arguments, methods and results.

    It needs no OpenGL, and the model's `offwidth` and `offheight` do not limit it. `look` names
    the release of MuJoCo whose picture is drawn.
    """

    __module__ = "mjsim"

    def __init__(
        self,
        model: mujoco.MjModel,
        height: int = 240,
        width: int = 320,
        max_geom: int = 10000,
        font_scale: mujoco.mjtFontScale = mujoco.mjtFontScale.mjFONTSCALE_150,
        *,
        look: str | None = None,
    ) -> None:
        self._height = whole("height", height, 1, MAX_SIDE)
        self._width = whole("width", width, 1, MAX_SIDE)
        self._look = check_look(look)
        self._context: Context | None = Context(model, "mjsim.Renderer", self._look, font_scale)
        self._model = model
        room = 10000 if max_geom is None else whole("max_geom", max_geom, 0, 1 << 20)
        self._scene = mujoco.MjvScene(model, maxgeom=room)
        self._scene_option = mujoco.MjvOption()
        self._plane = COLOR

    @property
    def model(self) -> mujoco.MjModel:
        """The model that was given."""
        return self._model

    @property
    def scene(self) -> mujoco.MjvScene:
        """What `render` draws. Set its flags, or append geoms after `update_scene`."""
        return self._scene

    @property
    def height(self) -> int:
        """In pixels."""
        return self._height

    @property
    def width(self) -> int:
        """In pixels."""
        return self._width

    @property
    def look(self) -> str:
        """The release of MuJoCo whose picture is drawn."""
        return self._look

    def enable_depth_rendering(self) -> None:
        """Has `render` return (height, width) float32 distances along the view."""
        self._plane = METRES

    def disable_depth_rendering(self) -> None:
        """Goes back from depth to colour."""
        if self._plane == METRES:
            self._plane = COLOR

    def enable_segmentation_rendering(self) -> None:
        """Has `render` return (height, width, 2) int32 ids and types; -1 is the background."""
        self._plane = IDENTITY

    def disable_segmentation_rendering(self) -> None:
        """Goes back from segmentation to colour."""
        if self._plane == IDENTITY:
            self._plane = COLOR

    def update_scene(
        self,
        data: mujoco.MjData,
        camera: int | str | mujoco.MjvCamera = -1,
        scene_option: mujoco.MjvOption | None = None,
    ) -> None:
        """Fills `scene` from the poses stored in `data`. The camera -1 is the default free one."""
        model = self._model
        _check_data(data, model)
        if not isinstance(camera, mujoco.MjvCamera):
            camera = _camera(model, camera)
        option = scene_option or self._scene_option
        mujoco.mjv_updateScene(model, data, option, None, camera, _ALL, self._scene)
        if self._look != INSTALLED:
            adapt_to_look(model, self._scene, option, self._look)

    def render(self, *, out: Array | None = None) -> Array:
        """Returns the picture of `scene`, in `out` if given. Colour is (height, width, 3) uint8."""
        return self._open().picture(self._scene, self._width, self._height, self._plane, out)

    def upload_texture(self, texture: int | str) -> None:
        """Shows edits of `model.tex_data` for the texture of this name or id."""
        self._open().upload(self._model, "texture", texture)

    def upload_mesh(self, mesh: int | str) -> None:
        """Shows edits of the vertices, normals or faces of the mesh of this name or id."""
        self._open().upload(self._model, "mesh", mesh)

    def upload_hfield(self, hfield: int | str) -> None:
        """Shows edits of `model.hfield_data` for the height field of this name or id."""
        self._open().upload(self._model, "height field", hfield)

    def close(self) -> None:
        """Frees the renderer, after which `render` raises."""
        self._context = None

    def __enter__(self) -> Renderer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> Context:
        if self._context is None:
            raise RuntimeError("render cannot be called after close. Make a new Renderer.")
        return self._context
