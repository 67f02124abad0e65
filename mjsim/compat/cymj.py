"""The names that clients take from `mujoco_py.cymj`. `_mj_step` is `functions.mj_step`."""

import mujoco as _mujoco

from mjsim.compat import _c_api
from mjsim.compat._context import MjRenderContext, MjRenderContextOffscreen
from mjsim.compat._data import PyMjData
from mjsim.compat._errors import get_error_callback, set_error_callback
from mjsim.compat._loaders import load_model_from_mjb, load_model_from_path, load_model_from_xml
from mjsim.compat._missing import Missing as _Missing
from mjsim.compat._model import PyMjModel
from mjsim.compat._pid import set_pid_control
from mjsim.compat._sim import MjSim
from mjsim.compat._state import MjSimState
from mjsim.compat._view import GlfwContext
from mjsim.compat._warnings import get_warning_callback, set_warning_callback, wrap_mujoco_warning
from mjsim.compat.mjviewer import MjRenderContextWindow

PyMjvCamera, PyMjvFigure, PyMjvGeom = _mujoco.MjvCamera, _mujoco.MjvFigure, _mujoco.MjvGeom
PyMjvGLCamera, PyMjvOption = _mujoco.MjvGLCamera, _mujoco.MjvOption
PyMjvPerturb, PyMjvScene = _mujoco.MjvPerturb, _mujoco.MjvScene

__getattr__ = _Missing("cymj", lambda name: _c_api.find(name[1:]) if name[:1] == "_" else None)

__all__ = [
    "GlfwContext",
    "MjRenderContext",
    "MjRenderContextOffscreen",
    "MjRenderContextWindow",
    "MjSim",
    "MjSimState",
    "PyMjData",
    "PyMjModel",
    "get_error_callback",
    "get_warning_callback",
    "load_model_from_mjb",
    "load_model_from_path",
    "load_model_from_xml",
    "set_error_callback",
    "set_pid_control",
    "set_warning_callback",
    "wrap_mujoco_warning",
]
