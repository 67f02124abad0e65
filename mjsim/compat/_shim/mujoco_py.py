"""What `import mujoco_py` finds in a child process. It puts mjsim.compat in its own place."""

import sys

import mjsim.compat

del sys.modules[__name__]
mjsim.compat.install()
