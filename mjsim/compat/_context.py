"""mujoco-py's offscreen contexts."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

import mjsim
from mjsim._core import looks
from mjsim.compat._drawing import colours
from mjsim.compat._fields import Array
from mjsim.compat._frame import Frame
from mjsim.compat._view import View, checked_image
from mjsim.gl._choice import can_draw

BACKEND_VARIABLE = "MJSIM_COMPAT_BACKEND"


class MjRenderContext(View):
    """Draws a sim into a buffer, from which `read_pixels` takes pictures.

    The CPU renderer draws, unless `device_id` names a GPU. The environment variable
    MJSIM_COMPAT_BACKEND overrides that with any of mjsim's back ends. The other arguments chose
    between mujoco-py's OpenGL platforms, and have no effect.
    """

    offscreen = True

    def __init__(
        self,
        sim: Any,
        offscreen: object = True,
        device_id: int | None = -1,
        opengl_backend: str | None = None,
        quiet: bool = False,
    ) -> None:
        if offscreen is False:
            raise ValueError("This context draws offscreen. For a window, use MjViewer.")
        self._device_id = None if device_id is None or device_id < 0 else device_id
        self._frame: Frame | Array | None = None  # an array holds the colours alone
        self._attach(sim)

    def _open(self, sim: Any) -> mjsim.MjRenderContextOffscreen:
        chosen = os.environ.get(BACKEND_VARIABLE)
        backend = chosen or ("cpu" if self._device_id is None else "gpu")
        device_id = self._device_id if backend in ("gpu", "egl") else None
        try:
            # The oldest look is the nearest to mujoco-py's.
            look = looks.COMPAT if can_draw(backend, "other looks") else None
            return mjsim.MjRenderContextOffscreen(sim, backend, device_id, look=look)
        except Exception as error:
            if backend != "cpu":
                cause = f"{BACKEND_VARIABLE}={chosen}" if chosen else f"device_id={device_id}"
                note = f"{cause} asked for this. Set {BACKEND_VARIABLE}=cpu for the CPU."
                error.args = (f"{error} {note}",)
            raise

    def _draw(
        self, width: int, height: int, camera_id: int | None, depth: bool, segmentation: bool
    ) -> Frame:
        self._prepare(self._native)
        frame = Frame.drawn(self._native, width, height, camera_id, depth, segmentation)
        self._follow_scene()
        return frame

    def _last_frame(self) -> Frame | None:
        return Frame(self._frame) if isinstance(self._frame, np.ndarray) else self._frame

    def _picture(
        self, width: int, height: int, camera_id: int | None, depth: bool, segmentation: bool
    ) -> Any:
        """`render` and `read_pixels` in one, which spares the depth unless it is wanted."""
        if type(self) not in _STOCK_CLASSES:  # a subclass may override either
            self.render(width, height, camera_id=camera_id, segmentation=segmentation)
            return self.read_pixels(width, height, depth=depth, segmentation=segmentation)
        if depth or segmentation or self._scene is not None:
            self._frame = frame = self._draw(width, height, camera_id, depth, segmentation)
            return frame.read(width, height, depth, segmentation)
        return colours(self, width, height, camera_id)

    def render(
        self, width: int, height: int, camera_id: int | None = None, segmentation: bool = False
    ) -> None:
        """Draws the poses stored in the data. With no `camera_id` the last camera stays."""
        self._frame = self._draw(width, height, camera_id, True, segmentation)

    def read_pixels(
        self, width: int, height: int, depth: bool = True, segmentation: bool = False
    ) -> Any:
        """Returns the last frame, or draws one if that lacks what is asked for.

        Row 0 is the bottom. The picture is uint8 `(height, width, 3)`, or with `segmentation`
        int32 `(height, width, 2)` of `(objtype, objid)`. With `depth` it comes in a pair with
        float32 `(height, width)`, which runs non-linearly from 0 at the near plane to 1 at the far.
        """
        frame = self._last_frame()
        if frame is None or not frame.holds(width, height, depth, segmentation):
            frame = self._draw(width, height, None, depth, segmentation)
        return frame.read(width, height, depth, segmentation)

    def read_pixels_depth(self, buffer: Array) -> None:
        """Reads the depth into a `(height, width)` array."""
        height, width = buffer.shape
        buffer[:] = self.read_pixels(width, height)[1]

    def draw_pixels(self, image: Array, left: int, bottom: int) -> None:
        """Pastes a picture, bottom row first, over the last frame."""
        if (frame := self._last_frame()) is None:
            raise RuntimeError("There is no frame to draw on. Call render first.")
        image = checked_image(image)[max(-bottom, 0) :, max(-left, 0) :]
        target = frame.rgb[::-1][max(bottom, 0) :, max(left, 0) :]
        rows, columns = map(min, image.shape[:2], target.shape[:2])
        target[:rows, :columns] = image[:rows, :columns]

    def update_offscreen_size(self, width: int, height: int) -> None:
        """Has no work to do: any size can be drawn."""

    def update_sim(self, new_sim: Any) -> None:
        super().update_sim(new_sim)
        self._frame = None


class MjRenderContextOffscreen(MjRenderContext):
    """The same as `MjRenderContext`."""


_STOCK_CLASSES = (MjRenderContextOffscreen, MjRenderContext)
