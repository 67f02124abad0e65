"""How many threads this process can keep busy. The build runs this too, so it imports no mjsim."""

from __future__ import annotations

import itertools
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _quotas(root: Path) -> Iterator[float]:
    """Yields the limit, in cores, of each control group above this process that has one."""
    top = root / "sys/fs/cgroup"
    for line in _read(root / "proc/self/cgroup").splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers:
            mounts, files = [top], ["cpu.max"]
        elif "cpu" in controllers.split(","):
            # A mount's name need not list its controllers in the order of /proc.
            mounts, files = list(top.glob("*cpu*")), ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        relative = Path(group.lstrip("/"))
        for mount, level in itertools.product(mounts, (relative, *relative.parents)):
            limit = [word for file in files for word in _read(mount / level / file).split()]
            if len(limit) == 2 and all(map(_is_count, limit)):
                yield int(limit[0]) / int(limit[1])


def _is_count(word: str) -> bool:
    return word.strip().isdecimal() and int(word) > 0


def _settings() -> list[int]:
    """Returns the limits that the user or a scheduler has given, on any version of Python."""
    words = [os.environ.get(name, "") for name in ("PYTHON_CPU_COUNT", "SLURM_CPUS_PER_TASK")]
    words.append(str(sys._xoptions.get("cpu_count", "")))
    return [int(word) for word in words if _is_count(word)]


def available(root: Path = Path("/")) -> int:
    """Returns the least of the affinity mask's cores, the cgroups' quotas and the settings."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *map(math.ceil, _quotas(root)), *_settings()])
