import mujoco

from mjsim.gl._backend import Backend

def simd_targets() -> list[str]: ...

class CpuBackend(Backend):
    def __init__(self, model: mujoco.MjModel, threads: int = 1) -> None: ...
