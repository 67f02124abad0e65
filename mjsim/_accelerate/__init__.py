"""MuJoCo's mjr_* calls on the CPU renderer, for programs that know nothing of mjsim."""

import mjsim._core  # noqa: F401 (it imports mujoco, even without the OpenGL that MUJOCO_GL names)
