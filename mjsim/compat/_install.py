"""Makes this package answer to the name `mujoco_py`."""

import importlib
import os
import sys

from mjsim.compat._missing import advice

_SUBMODULES = (
    "builder", "const", "cymj", "functions", "generated", "mjrenderpool", "mjviewer", "modder",
    "version",
)  # fmt: skip
_ALIASES = {
    "mujoco_py": "mjsim.compat",
    "mujoco_py.generated.const": "mjsim.compat.const",
    **{f"mujoco_py.{name}": f"mjsim.compat.{name}" for name in _SUBMODULES},
}
_SHIM = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_shim")


class _MissingModuleFinder:
    """Words the error for any other submodule."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name.startswith("mujoco_py."):
            raise ModuleNotFoundError(advice(*name.rsplit(".", 1)), name=name)


def install() -> None:
    """Makes `import mujoco_py` give `mjsim.compat`, in this process and those that it starts.

    Call it before importing anything that imports mujoco_py. For the sake of child processes it
    adds a folder, which holds nothing else, to `sys.path` and `PYTHONPATH`.
    """
    modules = {alias: importlib.import_module(name) for alias, name in _ALIASES.items()}
    if sys.modules.get("mujoco_py") not in (None, modules["mujoco_py"]):
        raise RuntimeError(
            "Another mujoco_py has been imported already. Call mjsim.compat.install() first, or "
            "start the program with `python -m mjsim.compat`."
        )
    sys.modules.update(modules)
    if _MissingModuleFinder not in sys.meta_path:
        sys.meta_path.insert(0, _MissingModuleFinder)

    # multiprocessing hands sys.path to its workers, and other launchers the environment.
    if _SHIM not in sys.path:
        sys.path.insert(0, _SHIM)
    inherited = os.environ.get("PYTHONPATH")
    folders = inherited.split(os.pathsep) if inherited else []
    if _SHIM not in folders:
        os.environ["PYTHONPATH"] = os.pathsep.join([_SHIM, *folders])
