"""Chooses among EGL's devices, which it numbers as CUDA numbers its own."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Sequence
from typing import NamedTuple

MUJOCO_VARIABLE = "MUJOCO_EGL_DEVICE_ID"  # counts in EGL's own order


class Device(NamedTuple):
    handle: int
    software: bool = False
    uuid: bytes | None = None
    cuda_index: int | None = None
    nvidia: bool = True


def _cuda() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None


@functools.lru_cache(maxsize=None)
def cuda_uuids() -> list[bytes] | None:
    """Returns the GPUs that CUDA sees, in its order, or None where CUDA does not run."""
    no_device = 100
    if (cuda := _cuda()) is None:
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


def _visible(gpus: list[Device], setting: str | None) -> list[Device | None]:
    """Applies CUDA_VISIBLE_DEVICES, whose list ends at the first entry that names no GPU."""
    if setting is None:
        return list(gpus)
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


class Choice(NamedTuple):
    """The devices to try, in order, each with its number. None is a GPU that only CUDA can use."""

    candidates: Sequence[tuple[int | None, Device | None]]
    caveat: str | None = None


def named_by_environment() -> str:
    return os.environ.get(MUJOCO_VARIABLE, "").strip()


def _named_by_mujoco(devices: list[Device], setting: str) -> Choice:
    if not (setting.isdecimal() and int(setting) < len(devices)):
        raise ValueError(
            f"{MUJOCO_VARIABLE} is {setting!r}, and EGL lists {len(devices)} device(s), which "
            "count from 0. Choose one of them, or unset it."
        )
    return Choice([(int(setting), devices[int(setting)])])


def _numbered(gpus: list[Device]) -> tuple[list[Device | None], str | None]:
    """Returns the GPU of each `device_id`, and any doubt about it. CUDA's own come first."""
    setting = os.environ.get("CUDA_VISIBLE_DEVICES")
    own, others = [gpu for gpu in gpus if gpu.nvidia], [gpu for gpu in gpus if not gpu.nvidia]
    if not own and _cuda() is None:  # AMD's libraries follow the variable too
        return _visible(others, setting), None
    if (uuids := cuda_uuids()) is not None:
        by_uuid = {gpu.uuid: gpu for gpu in own}
        by_index = {gpu.cuda_index: gpu for gpu in own if gpu.uuid is None}  # older drivers
        in_order = [by_uuid.get(uuid) or by_index.get(index) for index, uuid in enumerate(uuids)]
        return in_order + others, None
    doubt = (
        f"CUDA does not start here, as in a forked worker, so the GPUs{visibility()} were counted "
        "in EGL's order, which may not be CUDA's. Start workers with spawn, or name the GPU by its "
        f"UUID in CUDA_VISIBLE_DEVICES, or by EGL's number in {MUJOCO_VARIABLE}."
    )
    return _visible(own, setting) + others, doubt if len(own) > 1 else None


def choose(devices: list[Device], device_id: int | None) -> Choice:
    """Asks CUDA only where the answer can matter, since a process that has cannot fork for it."""
    if device_id is None and (named := named_by_environment()):
        return _named_by_mujoco(devices, named)
    setting = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = [device for device in devices if not device.software]
    own = [gpu for gpu in gpus if gpu.nvidia]
    if gpus and not own and device_id is None and _cuda() is not None:
        return Choice([(None, gpu) for gpu in gpus])  # CUDA's GPUs only compute

    numbered: list[Device | None]
    by_uuid = setting and all(entry.strip().startswith("GPU-") for entry in setting.split(","))
    listed = _visible(own, setting)
    if not gpus:
        numbered, doubt = [], None
    elif own and (
        setting in ("", "-1")
        or (by_uuid and len(listed) == len(str(setting).split(",")))
        or (len(own) == 1 and setting in (None, "0") and not device_id)
    ):
        numbered, doubt = listed + [gpu for gpu in gpus if not gpu.nvidia], None
    else:
        numbered, doubt = _numbered(gpus)

    if device_id is None:
        return Choice(list(enumerate(numbered)), None if setting is None else doubt)
    if device_id >= len(numbered):
        raise ValueError(
            f"device_id is {device_id}, and EGL finds {len(numbered)} GPU(s){visibility()}. "
            "They count from 0, as in CUDA. Choose one of them, or leave device_id out."
        )
    return Choice([(device_id, numbered[device_id])], doubt)


def visibility() -> str:
    """Returns a clause for an error about missing GPUs."""
    setting = os.environ.get("CUDA_VISIBLE_DEVICES")
    return "" if setting is None else f" under CUDA_VISIBLE_DEVICES={setting!r}"
