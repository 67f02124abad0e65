"""The process that prints `run --report`, however the program ends, and removes the folder.

The program keeps the launcher's process id, so its signals and its exit status need no forwarding.
This process is no child of the program's, and not in its process group. A program that ends by
itself asks for the report and waits for the verdict: see `inherit.py`.
"""

from __future__ import annotations

import contextlib
import os
import select
import shutil
import signal
import tempfile
import traceback
from pathlib import Path

from mjsim._accelerate import findings, inherit, report

_POLL_SECONDS = 0.05
# Job managers send these to every process of a job.
_IGNORED = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2")


class _Program:
    """Made in the program's process, which loses these descriptors with its `exec`."""

    def __init__(self, folder: Path) -> None:
        self._has_asked = False
        self._status = os.open("/proc/self/stat", os.O_RDONLY)
        pipes = [folder / name for name in (inherit.request_of(os.getpid()), inherit.VERDICT)]
        for pipe in pipes:
            os.mkfifo(pipe)
        self._request, self._verdict = (os.open(pipe, os.O_RDWR) for pipe in pipes)

    def close_other_files(self) -> None:
        """Whoever reads a pipe of the program's must see it end when the program closes it."""
        kept = {2, self._status, self._request, self._verdict}
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - kept:
            os.dup2(nothing, descriptor)

    def _is_gone(self) -> bool:
        try:
            return os.pread(self._status, 4096, 0).rpartition(b") ")[2][:1] in b"ZX"
        except OSError:
            return True

    def wait(self) -> None:
        while not self._has_asked and not self._is_gone():
            self._has_asked = bool(select.select([self._request], [], [], _POLL_SECONDS)[0])

    def has_given_up(self) -> bool:
        """Whether it was stopped while it waited for the verdict, as by Ctrl-C."""
        return self._has_asked and self._is_gone()

    def answer(self, passed: bool) -> None:
        os.write(self._verdict, inherit.PASSED if passed else b"no")


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # nobody may be listening
        os.write(2, f"{text}\n".encode(errors="replace"))


def _serve(program: _Program, folder: Path, checking: bool, min_psnr: float | None) -> None:
    passed = False
    try:
        program.close_other_files()
        program.wait()
        if not folder.is_dir():
            _say(f"mjsim has no report, because {folder} was removed. Set TMPDIR to another place.")
            return
        _say(report.summary(folder))
        if checking:
            text, passed = findings.judge(folder / report.SAMPLES, min_psnr, program.has_given_up)
            _say(text)
    except Exception:
        _say(traceback.format_exc())
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        program.answer(passed)


def start(checking: bool, min_psnr: float | None) -> dict[str, str]:
    """Starts the reporter of this process. Returns the variables that lead the program to it."""
    folder = Path(tempfile.mkdtemp(prefix="mjsim-")).resolve()
    if checking:
        (folder / report.SAMPLES).mkdir()
    if min_psnr is not None:
        (folder / inherit.STRICT).touch()
    program = _Program(folder)
    if not (child := os.fork()):
        try:
            os.setsid()
            for name in _IGNORED:
                signal.signal(getattr(signal, name), signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            if not os.fork():
                _serve(program, folder, checking, min_psnr)
        finally:
            os._exit(0)
    with contextlib.suppress(ChildProcessError):  # if SIGCHLD is ignored
        os.waitpid(child, 0)
    return {inherit.REPORT: str(folder)}
