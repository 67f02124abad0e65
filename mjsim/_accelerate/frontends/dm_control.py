"""dm_control's `Physics.render`, its cameras and its viewer."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from mjsim._accelerate import forks, platforms, report, surfaces
from mjsim._accelerate.frontends.gym_aloha import skip_dropped_cameras
from mjsim._accelerate.recording import SceneSettings
from mjsim._imports import opengl_disabled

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
        platform = platforms.chosen()
        self._stand_in = surfaces.StandIn(None if platform == "egl" else (max_width, max_height))
        # On these, dm_control draws on a thread of its own, and the caller's context stays current.
        self._is_aside = platform in ("egl", "osmesa")
        self._displaced: list[surfaces.StandIn | None] = []
        self._lock: Any = threading.RLock()
        forks.replace_if_held(self, "_lock", forks.Refusal)
        self._patients: list[Any] = []
        self._users = 0

    @property
    def thread(self) -> threading.Thread | None:
        return None if self.terminated else threading.current_thread()

    def make_current(self) -> Surface:
        if self.terminated:
            raise RuntimeError("This rendering context has been freed. Make a new one.")
        return self

    def __enter__(self) -> Surface:
        self._lock.acquire()
        self._displaced.append(surfaces.current.stand_in)
        self._stand_in.make_current()
        return self

    def __exit__(self, *exception: object) -> None:
        before = self._displaced.pop()
        if self._is_aside:
            surfaces.current.stand_in = before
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
    # Its viewer opens only under the name "glfw".
    module.BACKEND = platforms.chosen() or "glfw"
    report.note_patch(NAME, "Physics opens no OpenGL context", hasattr(module, "Renderer"))
    module.Renderer, module.USING_GPU = Surface, False
    platforms.import_chosen()
    platforms.import_on_demand(module)


def _patch_pyopengl(package: Any, execute: Callable[[], None]) -> None:
    execute()
    platforms.import_on_demand(package)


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


def _keep_cameras(engine: Any) -> None:
    """Keeps the cameras of `Physics.render`, each of which allocates a whole `MjvScene`."""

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


def _renew_lock_in_forks(make_contexts: Any) -> Any:
    """`Physics.contexts` holds a lock while it makes them, which a child can then do again."""

    @functools.wraps(make_contexts)
    def patched(self: Any) -> None:
        forks.replace_if_held(self, "_contexts_lock", threading.Lock)
        make_contexts(self)

    return patched


def _patch_engine(engine: Any, execute: Callable[[], None]) -> None:
    execute()
    if is_known := _is_known(engine):
        _keep_cameras(engine)
    report.note_patch(NAME, "Physics.render keeps its cameras", is_known)
    physics: Any = getattr(engine, "Physics", None)
    if hasattr(physics, "_make_rendering_contexts"):
        physics._make_rendering_contexts = _renew_lock_in_forks(physics._make_rendering_contexts)
    report.time_methods(NAME, physics, "render")
    report.time_methods(NAME, getattr(engine, "Camera", None), "__init__", "render")
    if is_known:
        physics.render = skip_dropped_cameras(physics.render)


HOOKS = {
    "dm_control._render": _patch_platform,
    "dm_control._render.pyopengl": _patch_pyopengl,
    "dm_control.mujoco.engine": _patch_engine,
}
