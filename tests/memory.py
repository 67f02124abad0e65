"""Reads this process's memory, for tests and benchmarks."""

import ctypes
from pathlib import Path

import mujoco

import mjsim


def resident_bytes(peak: bool = False) -> int:
    # The C library keeps what was freed, for as long as it pleases.
    ctypes.CDLL(None).malloc_trim(0)
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.split("VmHWM:" if peak else "VmRSS:")[1].split()[0])


class _Mallinfo(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_size_t)
        for name in (
            *("arena", "ordblks", "smblks", "hblks", "hblkhd"),
            *("usmblks", "fsmblks", "uordblks", "fordblks", "keepcost"),
        )
    )


def allocated_bytes() -> int:
    """What malloc has handed out. Unlike resident memory, it does not follow fragmentation."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _Mallinfo
    info = mallinfo()
    return int(info.uordblks + info.hblkhd)


def added_memory(model: mujoco.MjModel, camera: int, count: int = 40) -> float:
    """Bytes that one more sim of a model already drawn makes resident, beyond its MjData."""
    datas = [mujoco.MjData(model) for _ in range(count + 1)]
    for data in datas:
        mujoco.mj_forward(model, data)
    sims, sizes = [], []
    for data in datas:
        sims.append(mjsim.MjSim(model, data))
        sims[-1].render(84, 84, camera_id=camera)
        sizes.append(resident_bytes())
    return (sizes[-1] - sizes[0]) / count
