"""What to use in place of the parts of mujoco-py that are not provided."""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable
from typing import Any

_RAW_RENDERING = "MjRenderContextOffscreen or MjViewer, or mujoco's own MjvScene and MjrContext"

# By the start of the name. The first match holds.
_REPLACEMENTS = {
    "MjBatchRenderer": "mjsim.MjSimBatch.render, or MjRenderPool",
    "mjbatchrenderer": "mjsim.MjSimBatch.render, or MjRenderPool",
    "utils": "mujoco.__path__ to find MuJoCo, and copy.copy to copy a camera",
    "OffscreenOpenGLContext": "the backend argument of MjRenderContextOffscreen",
    "PyMjVFS": "load_model_from_path, or mjsim.load_model_from_xml(text, assets)",
    "PyMj": "the struct of the mujoco package that has this name without Py",
    "mj_loadXML": "load_model_from_path",
    "mj_loadModel": "load_model_from_path",
    "mj_copyData": "sim.get_state() and sim.set_state, or mujoco.mj_copyData",
    "mj_makeData": "MjSim(model).data",
    "mj_delete": "del: memory is freed with the last reference",
    "mj_warning": "warnings.warn",
    "mju_warning": "functions.mju_warning",
    "mju_error": "functions.mju_error",
    "mjv_": "context.scn, or cymj.PyMjvScene(model, maxgeom), which frees itself",
    "mjr_": _RAW_RENDERING,
    "mjui_": "mujoco.viewer",
    "KEY_": "the constant of the glfw package that has this name",
    "COL_": "contype and conaffinity, or <pair> elements",
    "collision": "contype and conaffinity, or <pair> elements",
    "ENBL_SENSORNOISE": "your own noise on data.sensordata, scaled by model.sensor_noise",
    "apirate": "nothing: it had no effect on the simulation",
    "geom_solmix": "geom_priority to choose whose solref and solimp count",
    "ten_J_": "data.ten_J, which is dense",
    "efc_JT": "data.efc_J, which is its transpose",
    "qLDiagSqrtInv": "numpy.sqrt(data.qLDiagInv)",
    "nstack": "narena, which counts bytes",
}


def advice(owner: str, name: str) -> str:
    """Words the error for a name that `owner` lacks."""
    starts = (start for start in _REPLACEMENTS if name.lstrip("_").startswith(start))
    if start := next(starts, None):
        return f"mjsim.compat does not provide {owner}.{name}. Use {_REPLACEMENTS[start]}."
    return (
        f"mjsim.compat does not provide {owner}.{name}. If the spelling is right, use mjsim's own "
        "API or the mujoco package: docs/migration.md has a table of names."
    )


class Missing:
    """The `__getattr__` of a module: what `find` gives, or an error that says what to use."""

    def __init__(self, owner: str, find: Callable[[str], Any] = lambda name: None) -> None:
        self._owner, self._find = owner, find

    def __call__(self, name: str) -> Any:
        if found := self._find(name):
            return found
        # `from module import name` would replace an AttributeError with words of its own.
        caller = sys._getframe(1)
        importing = caller.f_code.co_code[caller.f_lasti] == dis.opmap["IMPORT_FROM"]
        raise (ImportError if importing else AttributeError)(advice(self._owner, name))
