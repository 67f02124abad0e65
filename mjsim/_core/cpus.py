"""How many threads this process can keep busy. The build runs this too, so it imports no mjsim."""

import math
import os
from collections.abc import Iterator
from pathlib import Path


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _quotas(root: Path) -> Iterator[float]:
    """Yields the limit, in cores, of each control group above this process that has one."""
    mount = root / "sys/fs/cgroup"
    for line in _words(root / "proc/self/cgroup"):
        controllers, _, group = line.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        relative = Path(group.lstrip("/"))
        for level in (relative, *relative.parents):
            if controllers:
                folder = mount / controllers / level
                limit = _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
            else:
                limit = _words(mount / level / "cpu.max")
            if len(limit) == 2 and all(word.isdigit() and int(word) for word in limit):
                yield int(limit[0]) / int(limit[1])


def available(root: Path = Path("/")) -> int:
    """Counts the cores in this process's affinity mask, up to its control groups' quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *(math.ceil(quota) for quota in _quotas(root))])
