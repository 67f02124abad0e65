"""What `render()` shows, with the arguments of Gymnasium's MuJoCo environments."""

from collections.abc import Mapping
from typing import Any

from mjsim.batch import MjSimBatch
from mjsim.envs._options import Options, whole

MODES = ["rgb_array", "depth_array", "rgbd_tuple"]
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


def adjust(batch: MjSimBatch, free_camera: Mapping[str, Any], flags: Mapping[int, bool]) -> None:
    context = batch.render_context
    for name, value in free_camera.items():
        setattr(context.cam, name, value)
    for flag, value in flags.items():
        context.vopt.flags[flag] = value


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
            camera = options.cameras[0] if options.cameras else 0 if batch.model.ncam else -1
        adjust(batch, default_camera_config or {}, visual_options or {})
        self.batch, self.mode = batch, render_mode
        self.size = whole("width", width, 1, 16384), whole("height", height, 1, 16384)
        self.camera_id = int(batch.render_context._camera_ids([camera])[0])

    def frames(self) -> tuple[Any, ...]:
        """Returns what the mode asks for, for each environment."""
        if self.mode is None:
            raise RuntimeError('There is nothing to render. Pass render_mode="rgb_array" to make.')
        depth = self.mode != "rgb_array"
        result = self.batch.render(*self.size, camera_id=self.camera_id, depth=depth)
        if self.mode == "rgbd_tuple":
            return tuple(zip(*result, strict=True))
        return tuple(result[1] if depth else result)
