"""Opens the platform that a backend's name asks for."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mjsim._core.checks import whole
from mjsim.gl._opengl.platforms import devices, egl
from mjsim.gl._opengl.platforms.base import GlContext
from mjsim.gl._opengl.platforms.glfw import GlfwContext
from mjsim.gl._opengl.platforms.osmesa import OsMesaContext


def _open_hardware(device_id: int | None) -> GlContext:
    attempts: list[Callable[[], GlContext]] = [partial(egl.open_gpu, device_id)]
    if device_id is None and not devices.named_by_environment():
        # A display may reach a GPU that EGL does not list. Otherwise this names what there is.
        attempts += [egl.open_software, GlfwContext]
    findings = []
    for attempt in attempts:
        try:
            context = attempt()
        except RuntimeError as error:
            if attempt is attempts[0]:
                findings.append(str(error).replace(f" {egl.DRIVER_REMEDY}", ""))
            continue
        found = context.describe()
        if found["hardware"]:
            return context
        context.free()
        findings.append(f"{context.name.upper()} offers {found['device']}, which is software.")
    raise RuntimeError(
        f"There is no hardware OpenGL. {' '.join(findings)} {egl.DRIVER_REMEDY} "
        'Without a GPU, use backend="cpu".'
    )


def opener(backend: str, device_id: int | None) -> Callable[[], GlContext]:
    """Checks the arguments, and returns what opens their context."""
    if device_id is not None:
        device_id = whole("device_id", device_id)
        if device_id < 0:
            raise ValueError(f"device_id counts from 0, as in CUDA, and cannot be {device_id}.")
    if backend in ("egl", "gpu"):
        return partial(egl.open_any if backend == "egl" else _open_hardware, device_id)
    if device_id is not None:
        raise ValueError(
            f'The {backend} backend cannot choose a GPU. Leave device_id out, or use backend="gpu".'
        )
    return OsMesaContext if backend == "osmesa" else GlfwContext
