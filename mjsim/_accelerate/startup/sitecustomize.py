"""Has a new interpreter call `mjsim.accelerate()` as soon as its program imports MuJoCo.

Until then it imports neither mjsim nor NumPy, so the program may still set their variables.
"""

from __future__ import annotations

import importlib.util
import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_PACKAGE = os.path.dirname(os.path.dirname(_FOLDER))


def _load_imports() -> object:
    """Loads mjsim/_imports.py without its package."""
    spec = importlib.util.spec_from_file_location("_imports", os.path.join(_PACKAGE, "_imports.py"))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _mjsim_is_here() -> bool:
    if "mjsim" in sys.modules or importlib.util.find_spec("mjsim"):
        return True
    if os.environ.get("MJSIM_ACCELERATE") == sys.prefix:  # the parent found it through its own path
        sys.path.append(os.path.dirname(_PACKAGE))
        return True
    print(f"mjsim: {sys.executable} has no mjsim, so it draws with OpenGL.", file=sys.stderr)
    return False


def _wait_for_mujoco(imports) -> None:  # type: ignore[no-untyped-def]
    def load(module, execute) -> None:  # type: ignore[no-untyped-def]
        interceptor.remove()
        if not _mjsim_is_here():
            return execute()
        with imports.opengl_disabled():
            execute()
            import mjsim
        mjsim.accelerate()

    # dm_control chooses a platform before it imports mujoco.
    interceptor = imports.Interceptor(dict.fromkeys(("mujoco", "dm_control", "mjsim"), load))
    interceptor.install()
    if "mujoco" in sys.modules:  # through a .pth file
        load(None, lambda: None)


def _run_the_hidden_one() -> None:
    """Imports the `sitecustomize` that Python would have found without this one."""
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _FOLDER]
    if os.environ.get("MJSIM_ACCELERATE", "0") not in ("", "0") and sys.version_info[:2] >= (3, 10):
        _wait_for_mujoco(_load_imports())
    _run_the_hidden_one()
