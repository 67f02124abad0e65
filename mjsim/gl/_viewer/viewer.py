"""MjViewer: a window that answers the mouse and the keys."""

from __future__ import annotations

import itertools
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mujoco

from mjsim.gl._viewer.pacing import RateMeter
from mjsim.gl._viewer.window import MjRenderContextWindow

if TYPE_CHECKING:
    from mjsim.gl._context import _Simulation

# GLFW's codes, so that importing mjsim need not load it.
_RELEASE, _PRESS = 0, 1
_SHIFT = 1
_LEFT_BUTTON, _RIGHT_BUTTON = 0, 1
_ESCAPE, _TAB, _BACKSPACE, _RIGHT = 256, 258, 259, 262

_CONTACTS = (mujoco.mjtVisFlag.mjVIS_CONTACTPOINT, mujoco.mjtVisFlag.mjVIS_CONTACTFORCE)
_ZOOM_PER_NOTCH = 0.05
_HELP = {
    "Orbit, pan, zoom": "left, right drag, scroll",
    "Next camera, reset": "Tab, Backspace",
    "Pause, one step": "Space, Right",
    "Go fast": "F",
    "Contacts": "C",
    "Screenshot": "T",
    "Hide text": "H",
    "Close": "Esc",
}


class MjViewer(MjRenderContextWindow):
    """A window to watch and inspect a simulation in. Call `render` once a step.

    While `paused`, `render` does not return until the user steps or resumes. `show_overlay`
    switches the rates and the list of keys.
    """

    def __init__(
        self,
        sim: _Simulation,
        go_fast: bool = False,
        shadows: bool = True,
        reflections: bool = True,
        *,
        width: int = 960,
        height: int = 720,
        title: str = "mjsim",
    ) -> None:
        super().__init__(
            sim, go_fast, shadows, reflections, width=width, height=height, title=title
        )
        self.show_overlay = True
        self._meter = RateMeter(3)
        self._cursor: tuple[float, float] | None = None
        self._drags: dict[int, mujoco.mjtMouse] = {}

    @property
    def paused(self) -> bool:
        return self._paused

    @paused.setter
    def paused(self, value: bool) -> None:
        self._paused, self._steps_wanted = value, 0

    def key_callback(self, window: Any, key: int, scancode: int, action: int, mods: int) -> None:
        """Acts on a key, given as GLFW gives it. Override it to add your own."""
        if key == _RIGHT and action != _RELEASE and self.paused:
            self._steps_wanted += 1
        if action != _PRESS:
            return
        if key == ord(" "):
            self.paused = not self.paused
        elif key == _TAB:
            self._cycle_camera(-1 if mods & _SHIFT else 1)
        elif key == _BACKSPACE:
            mujoco.mjv_defaultFreeCamera(self.model, self.cam)
        elif key == ord("F"):
            self.go_fast = not self.go_fast
        elif key == ord("C"):
            for flag in _CONTACTS:
                self.vopt.flags[flag] = not self.vopt.flags[flag]
        elif key == ord("T"):
            self._save_screenshot()
        elif key == ord("H"):
            self.show_overlay = not self.show_overlay
        elif key == _ESCAPE:
            self._surface.dismiss()

    def _handle(self, kind: str, *details: Any) -> None:
        if kind == "key":
            self.key_callback(self._surface.window, *details)
        elif kind == "mouse_button":
            self._press(*details)
        elif kind == "cursor_pos":
            self._drag(*details)
        elif kind == "scroll":
            self._move_camera(mujoco.mjtMouse.mjMOUSE_ZOOM, 0, _ZOOM_PER_NOTCH * details[1])

    def _press(self, button: int, action: int, mods: int) -> None:
        mouse, shifted = mujoco.mjtMouse, mods & _SHIFT
        if action == _RELEASE:
            self._drags.pop(button, None)
        elif button == _LEFT_BUTTON:
            self._drags[button] = mouse.mjMOUSE_ROTATE_V
        elif button == _RIGHT_BUTTON:
            self._drags[button] = mouse.mjMOUSE_MOVE_H if shifted else mouse.mjMOUSE_MOVE_V
        else:
            self._drags[button] = mouse.mjMOUSE_ZOOM

    def _drag(self, x: float, y: float) -> None:
        (last_x, last_y), self._cursor = self._cursor or (x, y), (x, y)
        for action in self._drags.values():
            height = self._surface.cursor_height()
            self._move_camera(action, (x - last_x) / height, (y - last_y) / height)

    def _move_camera(self, action: mujoco.mjtMouse, right: float, down: float) -> None:
        mujoco.mjv_moveCamera(self.model, action, right, down, self.cam)

    def _camera_id(self) -> int:
        fixed = int(self.cam.type) == int(mujoco.mjtCamera.mjCAMERA_FIXED)
        return self.cam.fixedcamid if fixed else -1

    def _cycle_camera(self, step: int) -> None:
        kinds = mujoco.mjtCamera
        self.cam.fixedcamid = (self._camera_id() + 1 + step) % (self.model.ncam + 1) - 1
        self.cam.type = kinds.mjCAMERA_FREE if self.cam.fixedcamid < 0 else kinds.mjCAMERA_FIXED

    def _save_screenshot(self) -> None:
        paths = (Path(f"screenshot-{number:03}.png") for number in itertools.count(1))
        try:
            self.screenshot(next(path for path in paths if not path.exists()))
        except (ImportError, OSError) as error:  # a key must not end a long run
            warnings.warn(f"The screenshot was not saved. {error}", RuntimeWarning, stacklevel=1)

    def _captions(self) -> Iterable[tuple[str, str, str]]:
        self._meter.update(time.perf_counter(), self._simulated, self._steps, self._frames)
        if not self.show_overlay:
            return ()
        speed, steps, frames = self._meter.rates
        camera = self._camera_id()
        name = mujoco.mj_id2name(self.model, mujoco.mjtObj.mjOBJ_CAMERA, camera)
        status = {
            "Time": f"{self.data.time:.2f} s",
            "Speed": "paused" if self.paused else f"{speed:,.2f} x real time",
            "Steps/s": f"{steps:,.0f}",
            "Frames/s": f"{frames:.0f}",
            "Camera": "free" if camera < 0 else name or str(camera),
        }
        return [
            (place, "\n".join(rows), "\n".join(rows.values()))
            for place, rows in (("topleft", status), ("bottomleft", _HELP))
        ]
