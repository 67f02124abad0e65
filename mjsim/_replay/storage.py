"""A file for h5py that a kill, a power cut or a full disk leaves as it was at its last commit.

HDF5 updates its tables in place, so a file whose writer dies may never open again. Here, bytes past
the committed end go straight to disk, while changes of committed bytes wait in memory. A commit
saves those in a journal before it applies them. The signature is written last of all, so no program
takes an unfinished file for HDF5.
"""

from __future__ import annotations

import fcntl
import json
import os
from pathlib import Path
from typing import Any

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_LARGE_WRITE = 1 << 18


def companions(path: Path) -> tuple[Path, ...]:
    """The files that exist until `path` is finished: its bytes, the journal, the next journal."""
    return tuple(Path(f"{path}.{ending}") for ending in ("partial", "journal", "journal.new"))


class JournaledFile:
    """Goes on from an earlier run of the same `job`. That of another job needs `overwrite`.

    HDF5 does not survive a failed write, so the error waits for `check` or `commit`.
    """

    def __init__(self, path: Path, job: dict[str, Any], overwrite: bool) -> None:
        self.path, self._job = path, job
        self._partial, self._journal, self._next_journal = companions(path)
        self._patches: list[tuple[int, bytes]] = []
        self._position = self.size = self._committed = 0
        self._error: OSError | None = None
        self._descriptor = os.open(self._partial, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            self._lock()
            self._recover(overwrite)
        except BaseException:
            os.close(self._descriptor)
            raise

    def _lock(self) -> None:
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OSError(f"Another mjsim replay is writing {self.path}. Let it end.") from None
        except OSError:  # some clusters' file systems have no locks
            pass

    def _recover(self, overwrite: bool) -> None:
        found = os.fstat(self._descriptor).st_size
        if found and not (self._journal.exists() or overwrite):
            if os.pread(self._descriptor, len(_SIGNATURE), 0).strip(b"\0"):
                raise FileExistsError(
                    f"{self._partial} is in the way. Move it, or add --overwrite."
                )
        elif found and self._journal.exists():
            try:
                saved = json.loads(self._journal.read_text())
                changed = [key for key, value in self._job.items() if saved["job"][key] != value]
                fault = f"was begun with another {' and '.join(changed)}" if changed else ""
                if found < saved["size"]:
                    fault = "has been cut short"
            except (KeyError, TypeError, ValueError):
                fault = "has a damaged journal"
            if not fault:
                self.size = saved["size"]
                self._patches = [(at, bytes.fromhex(text)) for at, text in saved["patches"]]
            elif not overwrite:
                raise FileExistsError(
                    f"{self._partial} {fault}, so this run cannot go on from it. Add --overwrite "
                    "to start again."
                )
        if not self.size:
            self._journal.unlink(missing_ok=True)
            os.ftruncate(self._descriptor, 0)
        self._apply()

    def _put(self, at: int, data: bytes | memoryview) -> None:
        rest = memoryview(data)
        while rest:
            count = os.pwrite(self._descriptor, rest, at)
            at, rest = at + count, rest[count:]

    def _apply(self) -> None:
        self._committed = self.size
        for patch in self._patches:
            self._put(*patch)
        self._patches = []
        os.ftruncate(self._descriptor, self.size)

    # What h5py calls.

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def truncate(self, size: int) -> int:
        self.size = size
        return size

    def flush(self) -> None:
        pass

    def read(self, count: int) -> bytes:
        start = self._position
        data = bytearray(os.pread(self._descriptor, count, start).ljust(count, b"\0"))
        for at, patch in [(0, _SIGNATURE), *self._patches]:
            low, high = max(at, start), min(at + len(patch), start + count)
            if low < high:
                data[low - start : high - start] = patch[low - at : high - at]
        self._position += count
        return bytes(data)

    def write(self, buffer: Any) -> int:
        data, start = memoryview(buffer), self._position
        skipped = max(len(_SIGNATURE) - start, 0)
        held = max(self._committed - start, skipped)
        try:
            if self._error is None:
                self._put(start + held, data[held:])
                if len(data) >= _LARGE_WRITE:  # it starts for the disk now, so commits are short
                    os.posix_fadvise(self._descriptor, start, len(data), os.POSIX_FADV_DONTNEED)
        except OSError as error:
            self._error = error.with_traceback(None)  # whose frames point into HDF5's buffer
        if patch := bytes(data[skipped : None if self._error else held]):
            self._patches.append((start + skipped, patch))
        self._position += len(data)
        self.size = max(self.size, self._position)
        return len(data)

    # What the owner calls.

    def check(self) -> None:
        if self._error is not None:
            raise self._error

    def commit(self) -> None:
        """Call it when HDF5 has just flushed."""
        self.check()
        if self.size > self._committed:
            os.ftruncate(self._descriptor, self.size)
        os.fsync(self._descriptor)
        patches = [(at, patch.hex()) for at, patch in self._patches]
        with open(self._next_journal, "w") as file:
            json.dump({"job": self._job, "size": self.size, "patches": patches}, file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(self._next_journal, self._journal)
        self._apply()

    def finish(self) -> None:
        """Call it when HDF5 has closed the file."""
        self.commit()
        self._put(0, _SIGNATURE)
        os.fsync(self._descriptor)
        os.replace(self._partial, self.path)
        self._journal.unlink()

    def close(self) -> None:
        """Leaves what has been committed, and nothing else."""
        try:
            self._next_journal.unlink(missing_ok=True)
            if self._journal.exists():
                os.ftruncate(self._descriptor, self._committed)
            else:
                self._partial.unlink(missing_ok=True)
        finally:
            os.close(self._descriptor)
