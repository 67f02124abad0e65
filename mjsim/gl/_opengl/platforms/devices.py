"""Numbers EGL's devices as CUDA numbers its own."""

import ctypes
import functools
import os
from typing import NamedTuple


class Device(NamedTuple):
    handle: int
    software: bool = False
    uuid: bytes | None = None
    cuda_index: int | None = None


@functools.cache
def cuda_uuids() -> list[bytes] | None:
    """Returns the GPUs that CUDA sees, in its order, or None where CUDA does not run."""
    no_device = 100
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    count = ctypes.c_int()
    status = cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count))
    if status:
        return [] if status == no_device and "CUDA_VISIBLE_DEVICES" in os.environ else None
    uuids = []
    for index in range(count.value):
        device, uuid = ctypes.c_int(), ctypes.create_string_buffer(16)
        cuda.cuDeviceGet(ctypes.byref(device), index)
        cuda.cuDeviceGetUuid(uuid, device)
        uuids.append(uuid.raw)
    return uuids


def _visible(gpus: list[Device], setting: str) -> list[Device | None]:
    """Applies CUDA_VISIBLE_DEVICES, whose list ends at the first entry that names no GPU."""
    chosen: list[Device | None] = []
    for entry in map(str.strip, setting.split(",")):
        if entry.startswith("GPU-"):
            prefix = entry[4:].replace("-", "").lower()
            matches = [gpu for gpu in gpus if gpu.uuid and gpu.uuid.hex().startswith(prefix)]
        else:
            matches = gpus[int(entry) :][:1] if entry.isdecimal() else []
        if len(matches) != 1:
            break
        chosen += matches
    return chosen


def numbered(devices: list[Device]) -> list[Device | None]:
    """Returns the GPU of each `device_id`; None stands for one that only CUDA can use."""
    gpus = [device for device in devices if not device.software]
    uuids = cuda_uuids() if gpus else None
    if uuids is None:
        setting = os.environ.get("CUDA_VISIBLE_DEVICES")
        return list(gpus) if setting is None else _visible(gpus, setting)
    by_uuid = {gpu.uuid: gpu for gpu in gpus}
    by_index = {gpu.cuda_index: gpu for gpu in gpus if gpu.uuid is None}  # older drivers
    return [by_uuid.get(uuid) or by_index.get(index) for index, uuid in enumerate(uuids)]


def visibility() -> str:
    """Returns a clause for an error about missing GPUs."""
    setting = os.environ.get("CUDA_VISIBLE_DEVICES")
    return "" if setting is None else f" under CUDA_VISIBLE_DEVICES={setting!r}"
