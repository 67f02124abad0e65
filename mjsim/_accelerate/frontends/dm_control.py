"""dm_control's `Physics.render`, its cameras and its viewer."""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from mjsim._accelerate import surfaces
from mjsim._imports import opengl_disabled
from mjsim.gl._cpu.backend import SceneSettings

NAME = "dm_control"
CALLERS = ("dm_control.",)

_MAX_CAMERAS = 32
_RENDER_PARAMETERS = (
    *("self", "height", "width", "camera_id", "overlays", "depth", "segmentation"),
    *("scene_option", "render_flag_overrides", "scene_callback"),
)
_CAMERA_FIELDS = {"_physics", "_scene", "_scene_callback", "_render_camera", "_rgb_buffer"}


def model_of(camera: Any) -> Any:
    return camera._physics.model.ptr


class Surface:
    """Takes the place of `_render.Renderer`. Calls run on the caller's thread, one at a time."""

    def __init__(self, max_width: int, max_height: int) -> None:
        self.terminated = False
        self._size = (max_width, max_height)
        self._lock = threading.RLock()
        self._patients: list[Any] = []
        self._users = 0

    @property
    def thread(self) -> threading.Thread | None:
        return None if self.terminated else threading.current_thread()

    def make_current(self) -> "Surface":
        if self.terminated:
            raise RuntimeError("This rendering context has been freed. Make a new one.")
        surfaces.current.size = self._size
        return self

    def __enter__(self) -> "Surface":
        self._lock.acquire()
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        return function(*arguments, **keywords)

    def to_pixels(self, buffer: Any) -> Any:
        return buffer[::-1]

    def keep_alive(self, patient: Any) -> None:
        self._patients.append(patient)

    def dont_keep_alive(self, patient: Any) -> None:
        self._patients = [other for other in self._patients if other is not patient]

    def increment_refcount(self) -> None:
        self._users += 1

    def decrement_refcount(self) -> None:
        self._users -= 1

    def free(self) -> None:
        if not self._users:
            self.terminated, self._patients = True, []


def _patch_platform(module: Any, execute: Callable[[], None]) -> None:
    with opengl_disabled():
        execute()
    chosen = os.environ.get("MUJOCO_GL")
    # Its viewer opens only under the name "glfw".
    module.BACKEND = chosen if chosen in ("egl", "osmesa") else "glfw"
    module.Renderer, module.USING_GPU = Surface, False


def _is_known(engine: Any) -> bool:
    """Whether `Physics.render` only makes a camera and draws it, and cameras are as expected."""
    try:
        render, camera = engine.Physics.render.__code__, engine.Camera.__init__.__code__
    except AttributeError:
        return False
    return (
        render.co_varnames[: render.co_argcount + render.co_kwonlyargcount] == _RENDER_PARAMETERS
        and render.co_names == ("Camera", "render", "_scene", "free")
        and engine.Physics.render.__defaults__ == (240, 320, -1, (), False, False, None, None, None)
        and {*_CAMERA_FIELDS, "mjv_defaultFreeCamera"} <= set(camera.co_names)
    )


def _patch_engine(engine: Any, execute: Callable[[], None]) -> None:
    """Keeps the cameras of `Physics.render`, each of which allocates a whole `MjvScene`."""
    execute()
    if not _is_known(engine):
        return

    @functools.wraps(engine.Physics.render)
    def render(
        self: Any,
        height: int = 240,
        width: int = 320,
        camera_id: int | str = -1,
        overlays: Any = (),
        depth: bool = False,
        segmentation: bool = False,
        scene_option: Any = None,
        render_flag_overrides: Any = None,
        scene_callback: Any = None,
    ) -> Any:
        # They go with the contexts, when the model is replaced. One in use is out of the table.
        idle = vars(self.contexts.gl).setdefault("_idle_cameras", {})
        key = repr((height, width, camera_id))
        camera, as_new = idle.pop(key, (None, None))
        if camera is None:
            camera = engine.Camera(physics=self, height=height, width=width, camera_id=camera_id)
            as_new = SceneSettings(camera._scene)
        else:
            as_new.restore()
            camera._physics, camera._rgb_buffer = self, np.empty((height, width, 3), np.uint8)
            if camera_id == -1:
                mujoco.mjv_defaultFreeCamera(self.model.ptr, camera._render_camera)
        camera._scene_callback = scene_callback
        image = camera.render(
            overlays=overlays,
            depth=depth,
            segmentation=segmentation,
            scene_option=scene_option,
            render_flag_overrides=render_flag_overrides,
        )
        # The picture is the caller's, and the physics must not be kept alive by a cycle.
        camera._physics = camera._scene_callback = camera._rgb_buffer = None
        if len(idle) >= _MAX_CAMERAS:
            idle.clear()
        idle[key] = camera, as_new
        return image

    engine.Physics.render = render


HOOKS = {"dm_control._render": _patch_platform, "dm_control.mujoco.engine": _patch_engine}
