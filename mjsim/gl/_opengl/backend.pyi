from collections.abc import Callable

import mujoco

from mjsim.gl._backend import Backend
from mjsim.gl._opengl.platforms.base import GlContext

class OpenGlBackend(Backend):
    def __init__(
        self, name: str, model: mujoco.MjModel, open_context: Callable[[], GlContext]
    ) -> None: ...
