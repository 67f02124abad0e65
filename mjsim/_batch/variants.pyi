from collections.abc import Sequence

import mujoco

def read_models(
    given: mujoco.MjModel | Sequence[mujoco.MjModel],
) -> tuple[mujoco.MjModel, ...]: ...
