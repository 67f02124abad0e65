"""MuJoCo's C API and its error trap. Importing this finds the layouts that extensions need."""

try:
    from mjsim._core.built import TABLE_NAME
except ModuleNotFoundError:
    raise ImportError(
        "This is mjsim's source tree, which has not been built. Run `pip install -e .` in it, "
        "or start Python in another folder to use an installed mjsim."
    ) from None

from mjsim._imports import import_mujoco

import_mujoco()

from mjsim._core.release import TABLE  # noqa: E402

# proxies.h copies this into each extension.
globals()[TABLE_NAME] = TABLE.words.tobytes()
