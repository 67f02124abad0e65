"""Chooses a renderer by name."""

import mujoco

from mjsim.gl._backend import Backend
from mjsim.gl._cpu.backend import CpuBackend
from mjsim.gl._opengl.backend import OpenGlBackend
from mjsim.gl._opengl.platforms.choice import opener

BACKENDS = ("cpu", "gpu", "egl", "osmesa", "glfw")


def check_backend(name: str) -> str:
    if name not in BACKENDS:
        raise ValueError(f"There is no backend {name!r}. Choose from: {', '.join(BACKENDS)}.")
    return str(name)


def make_backend(
    name: str, model: mujoco.MjModel, device_id: int | None, threads: int, look: str
) -> Backend:
    """`threads` and `look`, which `check_look` has passed, concern the CPU renderer alone."""
    if check_backend(name) != "cpu":
        return OpenGlBackend(name, model, opener(name, device_id))
    if device_id is not None:
        raise ValueError("device_id chooses a GPU, and the cpu backend uses none. Leave it out.")
    return CpuBackend(threads, look)
