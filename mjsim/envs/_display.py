"""What `render()` shows, with the arguments of Gymnasium's MuJoCo environments."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from mjsim._core.checks import MAX_SIDE, read_cameras, whole
from mjsim.batch import MjSimBatch
from mjsim.envs._options import Options
from mjsim.gl._video.source import VideoSource
from mjsim.gl._viewer.viewer import MjViewer

MODES = ["human", "rgb_array", "depth_array", "rgbd_tuple"]
NAMES = (
    "render_mode",
    "width",
    "height",
    "camera_id",
    "camera_name",
    "default_camera_config",
    "visual_options",
    "max_geom",
)
_CAMERA_KEYS = [name for name in dir(mujoco.MjvCamera) if not name.startswith("_")]


def adjust(batch: MjSimBatch, free_camera: Mapping[str, Any], flags: Mapping[int, bool]) -> None:
    context = batch.render_context
    for name, value in free_camera.items():
        if name not in _CAMERA_KEYS:
            raise ValueError(f"default_camera_config takes {_CAMERA_KEYS}, not {name!r}.")
        setattr(context.cam, name, value)
    for flag, value in flags.items():
        last = len(context.vopt.flags) - 1
        context.vopt.flags[whole("An mjtVisFlag in visual_options", int(flag), 0, last)] = value


class _Window:
    """A viewer on a copy of the first simulation."""

    def __init__(self, batch: MjSimBatch, width: int, height: int, camera_id: int) -> None:
        self.sim, self.variant = batch.get_sim(0), batch.variant[0]
        self.viewer = MjViewer(self.sim, width=width, height=height)
        self.viewer._apply_settings(batch.render_context._settings())
        if camera_id >= 0:
            self.viewer.cam.type = mujoco.mjtCamera.mjCAMERA_FIXED
            self.viewer.cam.fixedcamid = camera_id

    def follow(self, batch: MjSimBatch) -> None:
        model = self.sim.model
        terrain = model.hfield_data.copy()
        for texture in batch._copy_parameters(0, model):
            self.viewer.upload_texture(texture)
        if not np.array_equal(terrain, model.hfield_data):
            for hfield in range(model.nhfield):
                self.viewer.upload_hfield(hfield)
        self.sim.set_state(batch.get_state(0))
        self.viewer.render()


class Display:
    def __init__(
        self,
        batch: MjSimBatch,
        options: Options,
        render_mode: str | None = None,
        width: int = 480,
        height: int = 480,
        camera_id: int | None = None,
        camera_name: str | None = None,
        default_camera_config: Mapping[str, Any] | None = None,
        visual_options: Mapping[int, bool] | None = None,
        max_geom: int | None = None,  # the scene grows as it needs
    ) -> None:
        if render_mode is not None and render_mode not in MODES:
            raise ValueError(f"render_mode must be None or one of {MODES}, not {render_mode!r}.")
        if camera_id is not None and camera_name is not None:
            raise ValueError("Give camera_name or camera_id, not both.")
        camera = camera_id if camera_name is None else camera_name
        if camera is not None and options.pixels is not None and render_mode is None:
            raise ValueError(f"That camera is for render(). For pixels, use cameras={camera!r}.")
        if camera is None and default_camera_config is not None:
            camera = -1
        elif camera is None:
            cameras: Any = options.cameras or [0 if batch.model.ncam else -1]
            camera = cameras[0]
        adjust(batch, default_camera_config or {}, visual_options or {})
        context = batch.render_context
        context.shadows, context.reflections = options.shadows, options.reflections
        self.batch, self.mode = batch, render_mode
        self.size = whole("width", width, 1, MAX_SIDE), whole("height", height, 1, MAX_SIDE)
        self.camera_id = int(read_cameras(batch.model, [camera])[0])
        self._window: _Window | None = None

    def frames(self, source: VideoSource) -> tuple[Any, ...] | None:
        """Returns what the mode asks for, for each environment, or None without a mode."""
        if self.mode is None:
            message = 'There is nothing to render. Pass render_mode="rgb_array" to make.'
            warnings.warn(message, stacklevel=3)
            return None
        if self.mode == "human":
            if self._window is not None and self._window.variant != self.batch.variant[0]:
                self._window.viewer.close()  # a window draws one model
                self._window = None
            self._window = self._window or _Window(self.batch, *self.size, self.camera_id)
            self._window.follow(self.batch)
            return (None,)
        if self.mode == "depth_array":
            return tuple(
                self.batch.render(*self.size, camera_id=self.camera_id, rgb=False, depth=True)
            )
        arguments = source.arguments(*self.size, self.camera_id)
        if self.mode == "rgbd_tuple":
            return tuple(zip(*self.batch.render(*self.size, depth=True, **arguments)))
        return tuple(self.batch.render(*self.size, **arguments))

    def close(self) -> None:
        if self._window is not None:
            self._window.viewer.close()
        self.batch.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_window": None}
