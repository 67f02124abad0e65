"""The C API and its error trap. Importing this loads MuJoCo, before any extension needs it."""

import mujoco

try:
    from mjsim._core.built import MUJOCO_VERSION
except ModuleNotFoundError:
    raise ImportError(
        "This is mjsim's source tree, which has not been built. Run `pip install -e .` in it, "
        "or start Python in another folder to use an installed mjsim."
    ) from None

if mujoco.__version__ != MUJOCO_VERSION:
    raise ImportError(
        f"mjsim was built against mujoco {MUJOCO_VERSION}, but {mujoco.__version__} is installed. "
        f"Run `pip install mujoco=={MUJOCO_VERSION}`, or rebuild in mjsim's source tree with "
        "`pip install Cython setuptools && pip install --no-build-isolation --force-reinstall "
        "--no-deps .`"
    )
