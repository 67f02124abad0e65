"""OSMesa: Mesa's software renderer, with no display and no device."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
from collections.abc import Iterator
from ctypes import c_char_p, c_int, c_ubyte, c_uint, c_void_p

from mjsim.gl._opengl.platforms import egl
from mjsim.gl._opengl.platforms.base import GlContext, declare, is_global, is_loaded, load

_REMEDY = 'Run `apt install libosmesa6`, or use backend="egl" or "cpu".'
_GL_RGBA, _GL_UNSIGNED_BYTE, _GL_VERSION = 0x1908, 0x1401, 0x1F02


class _OsMesa:
    def __init__(self) -> None:
        mesa = load("OSMesa", _REMEDY)
        self.address = declare(mesa, "OSMesaGetProcAddress", c_void_p, c_char_p)
        self.create_context = declare(
            mesa, "OSMesaCreateContextExt", c_void_p, c_uint, c_int, c_int, c_int, c_void_p
        )
        self.make_current = declare(
            mesa, "OSMesaMakeCurrent", c_ubyte, c_void_p, c_void_p, c_uint, c_int, c_int
        )
        self.destroy_context = declare(mesa, "OSMesaDestroyContext", None, c_void_p)


_osmesa = functools.lru_cache(maxsize=None)(_OsMesa)

# OSMesa insists on a window buffer and may share it between contexts. Nothing is drawn there.
_PIXEL = ctypes.create_string_buffer(4)


class OsMesaContext(GlContext):
    name = "osmesa"

    def __init__(self) -> None:
        self._carrier: GlContext | None = None
        self._handle = _osmesa().create_context(_GL_RGBA, 0, 0, 0, None)
        if not (self._handle and self._make_current(self._handle)):
            self.free()
            raise RuntimeError(f"OSMesa could not create a context. {_REMEDY}")

    @staticmethod
    def _make_current(handle: int | None) -> bool:
        if handle is None:
            return _osmesa().make_current(None, None, 0, 0, 0)
        return _osmesa().make_current(handle, _PIXEL, _GL_UNSIGNED_BYTE, 1, 1)

    def address(self, function: bytes) -> int | None:
        if self._carrier is not None and self.name == self._carrier.name:
            return self._carrier.address(function)
        return _osmesa().address(function)

    def expose(self) -> None:
        if is_global("eglGetProcAddress"):
            self.reroute()
        elif any(map(is_loaded, ("libEGL.so.1", "libGL.so.1", "libGLX.so.0"))):
            # Only when MuJoCo might pick another library: this also exposes Mesa's LLVM, which
            # clashes with the copies inside other packages.
            load("OSMesa", _REMEDY, os.RTLD_GLOBAL)

    def reroute(self) -> bool:
        """Takes calls meant for EGL or GLX.

        Those go to Mesa while a Mesa EGL context, the carrier, is current. An older Mesa hands
        them to whichever of its contexts became current last. In Mesa 25 the two libraries share
        nothing, so as a second step the carrier, which has the same driver, does all the drawing.
        """
        if self._carrier is not None:
            before, self.name = self.name, self._carrier.name
            return before != self.name
        self._make_current(None)
        with contextlib.suppress(RuntimeError):
            self._carrier = egl.open_software()
        return self._make_current(self._handle) and self._carrier is not None

    def free(self) -> None:
        if self._handle:
            self._make_current(None)
            _osmesa().destroy_context(self._handle)
            self._handle = None
        if self._carrier is not None:
            self._carrier.free()
            self._carrier = None


@contextlib.contextmanager
def standing_by() -> Iterator[None]:
    """Surrounds MuJoCo's first call, beside another platform's context.

    MuJoCo may take the functions of an OSMesa that another library has loaded. If those then find
    no context, it never tries again, and so OSMesa is lost to the process too.
    """
    spare = None
    if is_global("OSMesaGetProcAddress"):
        with contextlib.suppress(RuntimeError):
            get_string = ctypes.CFUNCTYPE(c_char_p, c_uint)(_osmesa().address(b"glGetString"))
            spare = None if get_string(_GL_VERSION) else OsMesaContext()
    try:
        yield
    finally:
        if spare is not None:
            spare.free()
