"""mujoco-py's API and conventions, on mjsim. `install()` makes it importable as `mujoco_py`."""

# ruff: noqa: E402
from mjsim._core.release import require as _require

_require("compat")

from mjsim._core.errors import MujocoException
from mjsim.compat import builder, const, cymj, functions, generated, modder
from mjsim.compat._context import MjRenderContext, MjRenderContextOffscreen
from mjsim.compat._install import install
from mjsim.compat._loaders import load_model_from_mjb, load_model_from_path, load_model_from_xml
from mjsim.compat._missing import Missing as _Missing
from mjsim.compat._sim import MjSim
from mjsim.compat._state import MjSimState
from mjsim.compat._upgrade import upgrade_model
from mjsim.compat._view import GlfwContext
from mjsim.compat._warnings import ignore_mujoco_warnings
from mjsim.compat.mjrenderpool import MjRenderPool
from mjsim.compat.mjviewer import MjRenderContextWindow, MjViewer, MjViewerBasic
from mjsim.compat.version import __version__, get_version

__getattr__ = _Missing("mujoco_py")

__all__ = [
    "GlfwContext",
    "MjRenderContext",
    "MjRenderContextOffscreen",
    "MjRenderContextWindow",
    "MjRenderPool",
    "MjSim",
    "MjSimState",
    "MjViewer",
    "MjViewerBasic",
    "MujocoException",
    "__version__",
    "builder",
    "const",
    "cymj",
    "functions",
    "generated",
    "get_version",
    "ignore_mujoco_warnings",
    "install",
    "load_model_from_mjb",
    "load_model_from_path",
    "load_model_from_xml",
    "modder",
    "upgrade_model",
]
