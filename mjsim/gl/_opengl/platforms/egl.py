"""EGL: a context on a GPU, or on Mesa's software device, with no display."""

from __future__ import annotations

import ctypes
import functools
import os
from ctypes import byref, c_char_p, c_int, c_uint, c_void_p
from typing import Any

from mjsim.gl._opengl.platforms import devices
from mjsim.gl._opengl.platforms.base import GlContext, declare, load
from mjsim.gl._opengl.platforms.devices import Device

DRIVER_REMEDY = (
    "For an NVIDIA GPU, install the driver's EGL library (libnvidia-gl; in a container, set "
    "NVIDIA_DRIVER_CAPABILITIES=all). For another GPU or none, run "
    "`apt install libegl1 libegl-mesa0 libgl1-mesa-dri`."
)
_LIBRARY_REMEDY = f"Run `apt install libegl1`. {DRIVER_REMEDY}"

_NONE, _EXTENSIONS, _OPENGL_API, _PLATFORM_DEVICE = 0x3038, 0x3055, 0x30A2, 0x313F
_SURFACE_TYPE, _PBUFFER_BIT, _RENDERABLE_TYPE, _OPENGL_BIT = 0x3033, 1, 0x3040, 8
_CUDA_DEVICE, _DEVICE_UUID = 0x323A, 0x335C
_MAX_DEVICES = 128


class _Egl:
    def __init__(self) -> None:
        egl, pointer = load("EGL", _LIBRARY_REMEDY), c_void_p
        self.address = declare(egl, "eglGetProcAddress", pointer, c_char_p)
        self.error = declare(egl, "eglGetError", c_int)
        self.initialize = declare(egl, "eglInitialize", c_uint, pointer, pointer, pointer)
        self.bind_api = declare(egl, "eglBindAPI", c_uint, c_uint)
        self.choose_config = declare(
            egl, "eglChooseConfig", c_uint, pointer, pointer, pointer, c_int, pointer
        )
        self.create_context = declare(egl, "eglCreateContext", pointer, *[pointer] * 4)
        self.make_current = declare(egl, "eglMakeCurrent", c_uint, *[pointer] * 4)
        self.destroy_context = declare(egl, "eglDestroyContext", c_uint, pointer, pointer)
        self.release_thread = declare(egl, "eglReleaseThread", c_uint)

    def extension(self, name: bytes, result: Any, *arguments: Any) -> Any:
        address = self.address(name)
        if not address:
            raise RuntimeError(f"EGL has no driver that offers {name.decode()}. {DRIVER_REMEDY}")
        return ctypes.CFUNCTYPE(result, *arguments)(address)


_egl = functools.lru_cache(maxsize=None)(_Egl)


def _device(handle: int) -> Device:
    extension = _egl().extension
    query = extension(b"eglQueryDeviceStringEXT", c_char_p, c_void_p, c_int)
    offers = (query(handle, _EXTENSIONS) or b"").split()
    uuid, size, index = ctypes.create_string_buffer(16), c_int(), ctypes.c_ssize_t()
    has_uuid = b"EGL_EXT_device_persistent_id" in offers and extension(
        b"eglQueryDeviceBinaryEXT", c_uint, c_void_p, c_int, c_int, c_void_p, c_void_p
    )(handle, _DEVICE_UUID, len(uuid), uuid, byref(size))
    nvidia = b"EGL_NV_device_cuda" in offers
    # The answer may cost a start of CUDA, so only a driver too old for UUIDs is asked.
    has_index = (
        nvidia
        and not has_uuid
        and extension(b"eglQueryDeviceAttribEXT", c_uint, c_void_p, c_int, c_void_p)(
            handle, _CUDA_DEVICE, byref(index)
        )
    )
    return Device(
        handle,
        software=b"EGL_MESA_device_software" in offers,
        uuid=uuid.raw if has_uuid else None,
        cuda_index=index.value if has_index else None,
        nvidia=nvidia,
    )


def list_devices() -> list[Device]:
    handles, count = (c_void_p * _MAX_DEVICES)(), c_int()
    query = _egl().extension(b"eglQueryDevicesEXT", c_uint, c_int, c_void_p, c_void_p)
    query(_MAX_DEVICES, handles, byref(count))
    return [_device(handle) for handle in handles[: count.value] if handle]


class EglContext(GlContext):
    name = "egl"

    def __init__(self, device: Device, device_id: int | None = None) -> None:
        egl = _egl()
        self.device_id, self._software = device_id, device.software
        self._handle = None
        get_display = egl.extension(
            b"eglGetPlatformDisplayEXT", c_void_p, c_uint, c_void_p, c_void_p
        )
        # Every library in the process gets this same display, so it is never terminated.
        self._display = get_display(_PLATFORM_DEVICE, device.handle, None)
        self._require(self._display and egl.initialize(self._display, None, None), "start")
        wanted = (c_int * 5)(_SURFACE_TYPE, _PBUFFER_BIT, _RENDERABLE_TYPE, _OPENGL_BIT, _NONE)
        config, count = c_void_p(), c_int()
        egl.choose_config(self._display, wanted, byref(config), 1, byref(count))
        self._require(count.value and egl.bind_api(_OPENGL_API), "offer desktop OpenGL")
        self._handle = egl.create_context(self._display, config, None, None)
        self._require(self._handle, "create a context")
        self._require(egl.make_current(self._display, None, None, self._handle), "use a context")

    def _require(self, success: object, action: str) -> None:
        if not success:
            code = _egl().error()
            self.free()
            gpu = "GPU" if self.device_id is None else f"GPU {self.device_id}"
            device = "software device" if self._software else gpu
            raise RuntimeError(f"EGL's {device} could not {action} (error {code:#x}).")

    def address(self, function: bytes) -> int | None:
        return _egl().address(function)

    def expose(self) -> None:
        expose()

    def free(self) -> None:
        if self._handle:
            _egl().make_current(self._display, None, None, None)
            _egl().destroy_context(self._display, self._handle)
            self._handle = None
        _egl().release_thread()


def expose() -> None:
    """Has MuJoCo take its OpenGL functions from EGL, which it prefers when it can see it."""
    load("EGL", _LIBRARY_REMEDY, os.RTLD_GLOBAL)


def open_software() -> EglContext:
    for device in list_devices():
        if device.software:
            return EglContext(device)
    raise RuntimeError("EGL has no software device.")


def open_gpu(device_id: int | None) -> EglContext:
    """Opens the GPU of this number, or else the first that starts."""
    choice = devices.choose(list_devices(), device_id)
    failures = []
    for number, gpu in choice.candidates:
        if gpu is None:
            failures.append(f"CUDA's GPU {number} has no EGL device.")
            continue
        try:
            context = EglContext(gpu, None if gpu.software else number)
        except RuntimeError as error:
            failures.append(str(error))
        else:
            context.caveat = choice.caveat
            return context
    raise RuntimeError(" ".join(failures) or f"EGL finds no GPU{devices.visibility()}.")


def open_any(device_id: int | None) -> EglContext:
    """Opens a GPU, or without a `device_id` the software device if no GPU starts."""
    has_gpu = any(not device.software for device in list_devices())
    try:
        return open_gpu(device_id)
    except RuntimeError as error:
        failure = str(error)
    if device_id is not None or devices.named_by_environment():
        raise RuntimeError(f"{failure} {DRIVER_REMEDY}")
    try:
        context = open_software()
    except RuntimeError as error:
        raise RuntimeError(f"{failure} {error} {DRIVER_REMEDY}") from None
    if has_gpu:
        context.caveat = f'{failure} Drawing in software; backend="gpu" makes this an error.'
    return context
