"""Chooses a renderer by name."""

from __future__ import annotations

import mujoco

from mjsim._core import looks
from mjsim.gl._backend import Backend
from mjsim.gl._cpu.backend import CpuBackend
from mjsim.gl._opengl.backend import OpenGlBackend
from mjsim.gl._opengl.platforms.choice import opener

BACKENDS: dict[str, type[Backend]] = {
    "cpu": CpuBackend,
    **dict.fromkeys(("gpu", "egl", "osmesa", "glfw"), OpenGlBackend),
}


def check_backend(name: str) -> str:
    if not isinstance(name, str) or name not in BACKENDS:
        raise ValueError(f"There is no backend {name!r}. Choose from: {', '.join(BACKENDS)}.")
    return str(name)


def can_draw(name: str, feature: str) -> bool:
    """Takes a back end's name, since a batch opens its own only for the first frame."""
    return feature in BACKENDS[check_backend(name)].features


def require_feature(name: str, feature: str) -> None:
    if not can_draw(name, feature):
        raise ValueError(f'The {name} back end cannot draw {feature}. Use backend="cpu".')


def check_look_for(name: str, look: str | None) -> str:
    """Returns the release whose picture is asked for, if this back end can draw it."""
    look = looks.check_look(look)
    if looks.switches(look) != looks.switches(looks.INSTALLED) and not can_draw(
        name, "other looks"
    ):
        raise ValueError(
            f"The {name} backend draws only the look of the installed MuJoCo, not {look!r}. "
            f'Use backend="cpu", or look="{looks.INSTALLED}".'
        )
    return look


def make_backend(
    name: str, model: mujoco.MjModel, device_id: int | None, threads: int, look: str
) -> Backend:
    """`threads` and `look`, which `check_look_for` has passed, concern the CPU renderer alone."""
    if BACKENDS[check_backend(name)] is OpenGlBackend:
        return OpenGlBackend(name, model, opener(name, device_id))
    if device_id is not None:
        raise ValueError("device_id chooses a GPU, and the cpu backend uses none. Leave it out.")
    return CpuBackend(threads, look)
