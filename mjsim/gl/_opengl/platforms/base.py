"""What a platform offers, and how its library is found."""

from __future__ import annotations

import ctypes
import os
import re
from abc import ABC, abstractmethod
from typing import Any

_GL_VENDOR, _GL_RENDERER, _GL_VERSION = 0x1F00, 0x1F01, 0x1F02
_SOFTWARE = re.compile("llvmpipe|softpipe|lavapipe|swrast|swiftshader|software|basic render", re.I)
_VERSIONS = {"EGL": (".1", ""), "OSMesa": (".8", ".6", "")}


class GlContext(ABC):
    """An OpenGL context. One thread creates it, draws with it and frees it.

    The constructor leaves it current.
    """

    name: str
    device_id: int | None = None
    caveat: str | None = None  # worth a warning

    @abstractmethod
    def address(self, function: bytes) -> int | None:
        """Returns the entry point of an OpenGL function."""

    @abstractmethod
    def free(self) -> None: ...

    def attach(self) -> None:  # noqa: B027
        """Makes the context current, if `detach` or its owner may have released it."""

    def detach(self) -> None:  # noqa: B027
        """Ends a use. A context that no other code can reach stays current."""

    def prepare(self) -> None:  # noqa: B027
        """Runs on the caller's thread before each use."""

    def expose(self) -> None:  # noqa: B027
        """Lets MuJoCo find this platform's library, which it looks for once in a process."""

    def reroute(self) -> bool:
        """Tries another way for MuJoCo's calls to reach the context, if there is one."""
        return False

    def describe(self) -> dict[str, Any]:
        """Names the device. The context must be current."""
        get_string = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_uint)(
            self.address(b"glGetString") or 0
        )
        device, vendor, version = (
            (get_string(key) or b"unknown").decode(errors="replace")
            for key in (_GL_RENDERER, _GL_VENDOR, _GL_VERSION)
        )
        return {
            "platform": self.name,
            "device": device,
            "device_id": self.device_id,
            "vendor": vendor,
            "version": version,
            "hardware": not _SOFTWARE.search(device),
        }


def driver_fault(description: dict[str, Any]) -> str | None:
    """Says what a driver is known to draw wrong, where no OpenGL call can steer around it."""
    if description["device"].startswith("zink") and "Mesa 22." in description["version"]:
        return (
            "Zink in Mesa 22 reads freed memory when it draws MuJoCo's shapes, so a frame may lack "
            'a shape or its shadow. Unset MESA_LOADER_DRIVER_OVERRIDE, or use backend="cpu".'
        )
    return None


def load(name: str, remedy: str, mode: int = os.RTLD_LOCAL) -> ctypes.CDLL:
    """Loads a library without PyOpenGL, whose import would fix its platform for other packages."""
    failures = []
    for version in _VERSIONS[name]:
        try:
            return ctypes.CDLL(f"lib{name}.so{version}", mode)
        except OSError as error:
            failures.append(error)
    raise RuntimeError(f"The library lib{name} did not load ({failures[0]}). {remedy}")


def declare(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((name, library))


def is_global(symbol: str) -> bool:
    return hasattr(ctypes.CDLL(None), symbol)


def is_loaded(soname: str) -> bool:
    try:
        ctypes.CDLL(soname, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True
