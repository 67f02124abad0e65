"""MuJoCo's C API and its error trap. Importing this finds the layouts that extensions need."""

try:
    from mjsim._core.built import TABLE_NAME
except ModuleNotFoundError:
    raise ImportError(
        "This is mjsim's source tree, which has not been built. Run `pip install -e .` in it, "
        "or start Python in another folder to use an installed mjsim."
    ) from None

import numpy

from mjsim._imports import import_mujoco

if numpy.lib.NumpyVersion(numpy.__version__) < "1.21.0":
    raise ImportError(
        f"mjsim needs NumPy 1.21 or later, and {numpy.__version__} is installed. "
        "Run `pip install 'numpy==1.21.*'` for the release nearest to yours."
    )

import_mujoco()

from mjsim._core.release import TABLE  # noqa: E402

# proxies.h copies this into each extension.
globals()[TABLE_NAME] = TABLE.words.tobytes()
