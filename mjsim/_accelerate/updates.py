"""Follows the calls that fill an `MjvScene`, for a look and for `run --check`."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import mujoco

from mjsim._accelerate import check, settings
from mjsim._accelerate.redirect import duplicate, redirect
from mjsim._core.looks import INSTALLED
from mjsim.gl._scene import adapt_to_look

_PARAMETERS = {
    "mjv_updateScene": ("m", "d", "opt", "pert", "cam", "catmask", "scn"),
    "mjv_updateCamera": ("m", "d", "cam", "scn"),
    "mjv_addGeoms": ("m", "d", "opt", "pert", "catmask", "scn"),
}
_USER = int(mujoco.mjtCamera.mjCAMERA_USER)


def _adapt(model: Any, scene: Any, option: Any, camera: Any, look: str) -> None:
    """Adapts only what the call has written: geoms if it took an option, and eyes if a camera."""
    is_aimed = camera is not None and camera.type != _USER
    kept = [] if is_aimed else [(e, e.frustum_bottom, e.frustum_top) for e in scene.camera]
    count = scene.ngeom
    if option is None:
        scene.ngeom, option = 0, mujoco.MjvOption()
    adapt_to_look(model, scene, option, look)
    scene.ngeom = count
    for eye, bottom, top in kept:
        eye.frustum_bottom, eye.frustum_top = bottom, top


def _follower(original: Callable[..., None], names: tuple[str, ...]) -> Callable[..., None]:
    def follow(*arguments: Any, **given: Any) -> None:
        original(*arguments, **given)
        given.update(zip(names, arguments))
        model, scene, camera = given["m"], given["scn"], given.get("cam")
        if check.FOLDER and camera is not None:
            check.note_camera(model, scene, camera)
        look = settings.current.look
        # mjsim's own classes have a look each.
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if look and look != INSTALLED and not caller.startswith("mjsim."):
            _adapt(model, scene, given.get("opt"), camera, look)

    return follow


@functools.lru_cache(maxsize=None)
def install() -> None:
    for name, parameters in _PARAMETERS.items():
        function = getattr(mujoco._functions, name)
        redirect(function, _follower(duplicate(function), parameters))
