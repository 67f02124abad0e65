"""Keeps what `run --report` says, in files that outlast workers however they end."""

from __future__ import annotations

import atexit
import collections
import contextlib
import functools
import mmap
import os
import struct
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mjsim._accelerate.inherit import REPORT

FOLDER = os.environ.get(REPORT)
SAMPLES = "samples"  # a folder within, which `--check` makes
OPENGL = "OpenGL"

# The parts of a program's time. The rest is what its processes' lives have beside them.
PARTS = ("frames", "physics", "controllers", "compiles")
FRAMES, PHYSICS, CONTROLLERS, COMPILES = range(len(PARTS))
_LIFE = len(PARTS)

_TIMES = struct.Struct(f"{len(PARTS) + 1}d")
_TALLY = struct.Struct("d120s")  # a number of models, and what became of them
_RECORD = struct.Struct("dd64s")  # frames, seconds, and the name of the front end
_SPENT = ""  # the key of the times, among the front ends
_counters: dict[str, Any] = {}
_born = time.perf_counter()
os.register_at_fork(after_in_child=_counters.clear)


class _Call(threading.local):
    start: float | None = None  # of the front end's call that this thread is in


_call = _Call()


def _open(suffix: str, record: bytes) -> Any:
    """Returns the record as doubles, in a file."""
    # A worker may outlive the report.
    with contextlib.suppress(OSError):
        descriptor, _ = tempfile.mkstemp(suffix, dir=FOLDER)
        with open(descriptor, "r+b", buffering=0) as file:
            file.write(record)
            return memoryview(mmap.mmap(descriptor, 0)).cast("d")
    return memoryview(bytearray(record)).cast("d")


def _restart_clock() -> None:
    global _born
    _born = time.perf_counter()


def start_clock() -> None:
    """This process's life counts from now, and a forked child's from the fork."""
    _restart_clock()
    os.register_at_fork(after_in_child=_restart_clock)
    atexit.register(lambda: _add(FRAMES, 0) if _SPENT in _counters else None)


def _add(part: int, seconds: float) -> None:
    times = _counters.get(_SPENT)
    if times is None:
        times = _counters[_SPENT] = _open(".times", bytes(_TIMES.size))
    times[part] += seconds
    times[_LIFE] = time.perf_counter() - _born  # now, since a worker may be killed


def spend(part: int, seconds: float) -> None:
    """Adds to PHYSICS, CONTROLLERS or COMPILES. Call it only if there is a `FOLDER`."""
    if _call.start is None:
        _add(part, seconds)


def unspent() -> float:
    """Reads a clock that stands still for the seconds that are added to any part."""
    times = _counters.get(_SPENT)
    return time.perf_counter() - (sum(times[:_LIFE]) if times else 0.0)


def spending(part: int, function: Any) -> Any:
    """Returns the function, with its calls' time added to this part if there is a report."""
    if not FOLDER:
        return function

    def timed(*arguments: Any, **keywords: Any) -> Any:
        start = time.perf_counter()
        try:
            return function(*arguments, **keywords)
        finally:
            spend(part, time.perf_counter() - start)

    return timed


def count(frontend: str, frames: int, seconds: float) -> None:
    """Adds frames, and their time unless it is part of a call that is timed as a whole."""
    if frontend not in _counters:
        _counters[frontend] = _open(".frames", _RECORD.pack(0, 0, frontend.encode()))
    counter = _counters[frontend]
    counter[0] += frames
    if _call.start is None:
        counter[1] += seconds
        _add(FRAMES, seconds)


def tally(outcome: str) -> None:
    """Counts a model that the program has asked for."""
    if FOLDER:
        if outcome not in _counters:
            _counters[outcome] = _open(".models", _TALLY.pack(0, outcome.encode()))
        _counters[outcome][0] += 1


def _timed(frontend: str, method: Any) -> Any:
    @functools.wraps(method)
    def timed(*arguments: Any, **keywords: Any) -> Any:
        if _call.start is not None:
            return method(*arguments, **keywords)
        _call.start = time.perf_counter()
        try:
            return method(*arguments, **keywords)
        finally:
            seconds, _call.start = time.perf_counter() - _call.start, None
            count(frontend, 0, seconds)

    return timed


def time_methods(frontend: str, owner: type | None, *names: str) -> None:
    """Under `--report`, counts all the time of those of these methods that the class has."""
    for name in names:
        if FOLDER and hasattr(owner, name):
            setattr(owner, name, _timed(frontend, getattr(owner, name)))


@contextlib.contextmanager
def untimed() -> Iterator[None]:
    start = time.perf_counter()
    yield
    if _call.start is not None:
        _call.start += time.perf_counter() - start


def note_patch(frontend: str, effect: str, applied: bool) -> None:
    if FOLDER:
        with contextlib.suppress(OSError):
            Path(FOLDER, f"{frontend}|{effect}|{applied:d}.patch").touch()


def _frames(folder: Path) -> list[str]:
    records = collections.defaultdict(list)
    for file in folder.glob("*.frames"):
        if len(content := file.read_bytes()) == _RECORD.size:
            frames, seconds, name = _RECORD.unpack(content)
            if frames:
                records[name.rstrip(b"\0").decode()].append((frames, seconds))
    left = sum(frames for frames, _ in records.pop(OPENGL, []))
    total = sum(frames for rows in records.values() for frames, _ in rows)
    lines = [f"mjsim drew {total:.0f} frames."]
    if total:
        lines.append(
            f"  {'Front end':<16}{'Frames':>9}{'Seconds':>10}{'ms each':>10}{'Processes':>11}"
        )
    for name, rows in sorted(records.items()):
        frames, seconds = map(sum, zip(*rows))
        each = 1e3 * seconds / frames
        lines.append(f"  {name:<16}{frames:>9.0f}{seconds:>10.3f}{each:>10.3f}{len(rows):>11}")
    if left:
        lines.append(f"OpenGL drew {left:.0f}, for windows or contexts that mjsim could not take.")
    return lines


def _times(folder: Path) -> list[str]:
    contents = [file.read_bytes() for file in folder.glob("*.times")]
    rows = [_TIMES.unpack(content) for content in contents if len(content) == _TIMES.size]
    if not rows:
        return []
    *parts, lives = map(sum, zip(*rows))
    total = max(lives, sum(parts), 1e-9)  # threads overlap
    lines = [f"Time since MuJoCo's import, in {len(rows)} process{'es' * (len(rows) > 1)}:"]
    for name, seconds in zip((*PARTS, "the rest"), (*parts, total - sum(parts))):
        lines.append(f"  {name:<16}{seconds:>9.3f} s{seconds / total:>6.0%}")
    return lines


def _models(folder: Path) -> list[str]:
    counts: collections.Counter[str] = collections.Counter()
    for file in folder.glob("*.models"):
        if len(content := file.read_bytes()) == _TALLY.size:
            number, outcome = _TALLY.unpack(content)
            counts[outcome.rstrip(b"\0").decode()] += int(number)
    lines = [f"  {number:>7} {outcome}" for outcome, number in sorted(counts.items())]
    return ["Models:", *lines] if lines else []


def _patches(folder: Path) -> list[str]:
    patches = sorted(file.stem.split("|") for file in folder.glob("*.patch"))
    lines = ["Patches:"] if patches else []
    for frontend, effect, applied in patches:
        lines.append(
            f"  {frontend:<16}{'applied' if applied == '1' else 'not applied':<13}{effect}"
        )
    if any(applied == "0" for *_, applied in patches):
        lines.append(
            "mjsim leaves code alone that it does not recognise. The pictures are the same, but "
            "may take longer. A newer mjsim may know this version."
        )
    return lines


def summary(folder: Path) -> str:
    return "\n".join([*_frames(folder), *_times(folder), *_models(folder), *_patches(folder)])
