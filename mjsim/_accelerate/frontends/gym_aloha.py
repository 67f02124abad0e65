"""gym-aloha, whose task draws three cameras at each step while its environment returns one."""

from __future__ import annotations

import functools
import sys
from types import FrameType
from typing import Any

from mjsim._accelerate import report, settings, source

_TASKS = "gym_aloha.tasks.sim"
_DROPPED = ("angle", "front_close")
# By `source.digest`, in gym-aloha 0.1.0 to 0.1.5 and dm_control 1.0.9 to 1.0.54. The images pass
# through these functions alone, from the innermost outwards, and `_format_raw_obs` drops them.
_GET_OBSERVATION = {"438b6abba9a04336"}
_DM_STEP_OR_RESET = {"3348f77b49f85a69", "ba9e90c91b34152e"}
_GYM_STEP_OR_RESET = {"eb28a9394d3e28b7", "f577bf8c31a6c550", "cbbc8a3af6c4d23d"}
_FORMAT_RAW_OBS = "75b4b47cca33f152"

_digest = functools.lru_cache(maxsize=64)(source.digest)


def _is_unseen(frame: FrameType) -> bool:
    """Whether no code can see this caller's image. A wrapper or an override shows in the stack."""
    for known in (_GET_OBSERVATION, _DM_STEP_OR_RESET):
        if _digest(frame.f_code) not in known or frame.f_back is None:
            return False
        frame = frame.f_back
    if _digest(frame.f_code) not in _GYM_STEP_OR_RESET:
        return False
    code = getattr(frame.f_locals["self"]._format_raw_obs, "__code__", None)
    return code is not None and _digest(code) == _FORMAT_RAW_OBS


def _skips(caller: FrameType) -> bool:
    if settings.current.frames_only or caller.f_globals.get("__name__") != _TASKS:
        return False
    unseen = _is_unseen(caller)
    report.note_patch("gym-aloha", "cameras that the environment drops are not drawn", unseen)
    return unseen


def skip_dropped_cameras(render: Any) -> Any:
    """Wraps `Physics.render`. A hook on gym-aloha could come too early, as it imports MuJoCo."""

    @functools.wraps(render)
    def patched(self: Any, *arguments: Any, **keywords: Any) -> Any:
        camera = keywords.get("camera_id")
        if camera in _DROPPED and _skips(sys._getframe(1)):
            self.model.name2id(camera, "camera")  # which raises if there is none
            return None
        return render(self, *arguments, **keywords)

    return patched
