"""Counts frames for `run --report`, in files that outlast workers however they end."""

import collections
import contextlib
import mmap
import os
import struct
import tempfile
from pathlib import Path

VARIABLE = "MJSIM_REPORT"
FOLDER = os.environ.get(VARIABLE)
SAMPLES = "samples"  # a folder within, which `--check` makes
OPENGL = "OpenGL"

_RECORD = struct.Struct("dd64s")  # frames, seconds, and the name of the front end
_counters: dict[str, memoryview] = {}
os.register_at_fork(after_in_child=_counters.clear)


def _open(frontend: str) -> memoryview:
    record = _RECORD.pack(0, 0, frontend.encode())
    # A worker may outlive the report.
    with contextlib.suppress(OSError):
        descriptor, _ = tempfile.mkstemp(".frames", dir=FOLDER)
        with open(descriptor, "r+b", buffering=0) as file:
            file.write(record)
            return memoryview(mmap.mmap(descriptor, 0))
    return memoryview(bytearray(record))


def count(frontend: str, frames: int, seconds: float) -> None:
    if frontend not in _counters:
        _counters[frontend] = _open(frontend).cast("d")  # type: ignore[assignment]
    counter = _counters[frontend]
    counter[0] += frames
    counter[1] += seconds  # type: ignore[call-overload]


def summary(folder: Path) -> str:
    records = collections.defaultdict(list)
    for file in folder.glob("*.frames"):
        if len(content := file.read_bytes()) == _RECORD.size:
            frames, seconds, name = _RECORD.unpack(content)
            records[name.rstrip(b"\0").decode()].append((frames, seconds))
    left = sum(frames for frames, _ in records.pop(OPENGL, []))
    total = sum(frames for rows in records.values() for frames, _ in rows)
    lines = [f"mjsim drew {total:.0f} frames."]
    if total:
        lines.append(
            f"  {'Front end':<16}{'Frames':>9}{'Seconds':>10}{'ms each':>10}{'Processes':>11}"
        )
    for name, rows in sorted(records.items()):
        frames, seconds = map(sum, zip(*rows, strict=True))
        each = 1e3 * seconds / max(frames, 1)
        lines.append(f"  {name:<16}{frames:>9.0f}{seconds:>10.3f}{each:>10.3f}{len(rows):>11}")
    if left:
        lines.append(f"OpenGL drew {left:.0f}, for windows or contexts that mjsim could not take.")
    return "\n".join(lines)
