"""Fast MuJoCo stepping and rendering for agents that learn from cameras."""

from mjsim._program import is_launching as _is_launching

# `mjsim run` only starts another interpreter, and need not wait for MuJoCo and NumPy to load.
if not _is_launching():
    from mjsim import _core  # noqa: F401 (it imports mujoco, even if MUJOCO_GL names no library)
    from mjsim._accelerate.activate import accelerate
    from mjsim._accelerate.renderer import Renderer
    from mjsim._core.errors import MujocoException, MujocoWarning
    from mjsim._mjcf.loaders import load_model_from_mjb, load_model_from_path, load_model_from_xml
    from mjsim._stored.state import MjSimState
    from mjsim.batch import MjSimBatch
    from mjsim.cymj import MjSim
    from mjsim.gl._camera import CameraMatrices, depth_to_points
    from mjsim.gl._lens import Lens
    from mjsim.gl._offscreen import MjRenderContextOffscreen
    from mjsim.gl._states import render_states
    from mjsim.gl._video.recorder import VideoRecorder
    from mjsim.gl._viewer.viewer import MjViewer
    from mjsim.gl._viewer.window import MjRenderContextWindow

__version__ = "0.3.0"

__all__ = [
    "CameraMatrices",
    "Lens",
    "MjRenderContextOffscreen",
    "MjRenderContextWindow",
    "MjSim",
    "MjSimBatch",
    "MjSimState",
    "MjViewer",
    "MujocoException",
    "MujocoWarning",
    "Renderer",
    "VideoRecorder",
    "accelerate",
    "depth_to_points",
    "load_model_from_mjb",
    "load_model_from_path",
    "load_model_from_xml",
    "render_states",
]
