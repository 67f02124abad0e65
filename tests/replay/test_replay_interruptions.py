"""After Ctrl-C, a kill or a full disk no output looks whole, and the next run goes on."""

import contextlib
import errno
import itertools
import os
import random
import signal
import subprocess
import sys
import time

import h5py
import made_up
import numpy as np
import pytest
from support import environment, python_path, run

from mjsim._replay.storage import JournaledFile


def add_groups(path, count):
    """Commits after each group, and returns how many an earlier call had stored."""
    storage = JournaledFile(path, {"job": 1}, overwrite=False)
    with contextlib.closing(storage), h5py.File(storage, "r+" if storage.size else "w") as file:
        found = len(file)
        for index in range(found, count):
            file.create_group(f"g{index}")["values"] = np.full(500, index)
            file.flush()
            storage.commit()
        file.close()
        storage.finish()
    return found


def test_the_file_survives_a_failure_of_any_system_call(tmp_path, monkeypatch):
    """From the call that fails on, nothing reaches the disk: not even the cleaning up."""
    found, real = set(), {name: getattr(os, name) for name in ("pwrite", "ftruncate", "replace")}
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    for last in itertools.count():
        path, calls = tmp_path / f"{last}.hdf5", itertools.count()

        def failing(name, calls=calls, last=last):
            def call(*arguments):
                turn = next(calls)
                if turn == last and name == "pwrite":
                    real[name](arguments[0], arguments[1][: len(arguments[1]) // 2], arguments[2])
                if turn >= last:
                    raise OSError(errno.ENOSPC, "No space left on device")
                return real[name](*arguments)

            return call

        with monkeypatch.context() as patch, contextlib.suppress(OSError):
            for name in real:
                patch.setattr(os, name, failing(name))
            add_groups(path, 3)
            break
        assert not path.exists()
        found.add(add_groups(path, 3))
        with h5py.File(path) as file:
            assert [set(file[f"g{index}/values"][()]) for index in range(3)] == [{0}, {1}, {2}]
    assert found == {0, 1, 2, 3}


def test_another_job_and_a_second_writer_are_refused(tmp_path):
    path = tmp_path / "out.hdf5"
    with contextlib.closing(JournaledFile(path, {"--size": 1}, False)) as storage:
        storage.write(bytes(100))
        storage.commit()
        with pytest.raises(OSError, match="Another mjsim replay is writing"):
            JournaledFile(path, {"--size": 1}, True)
    with pytest.raises(FileExistsError, match="begun with another --size"):
        JournaledFile(path, {"--size": 2}, False)
    os.truncate(f"{path}.partial", 50)
    with pytest.raises(FileExistsError, match="cut short"):
        JournaledFile(path, {"--size": 1}, False)
    with contextlib.closing(JournaledFile(path, {"--size": 2}, True)) as storage:
        assert storage.size == 0
    assert not os.listdir(tmp_path)


class Command:
    def __init__(self, folder):
        self.folder = folder
        made_up.install_assets(folder / "site")
        self.variables = {"PYTHONPATH": f"{python_path()}:{folder / 'site'}"}
        texts = [made_up.text(stove=index / 100) for index in range(20)]
        made_up.write(folder / "in.hdf5", texts, rows=20)
        self.finish("whole.hdf5")
        self.whole = made_up.contents(folder / "whole.hdf5")

    def words(self, output):
        return [sys.executable, "-m", "mjsim", "replay", "in.hdf5", output, "--compress"]

    def finish(self, output, *before, status=0):
        command = *before, *self.words(output)
        return run(*command, cwd=self.folder, status=status, **self.variables).stderr

    def interrupt(self, output, number, delay):
        """Sends a signal a moment after the run has committed something."""
        journal = self.folder / f"{output}.journal"
        old = journal.read_text() if journal.exists() else None
        options = {"cwd": self.folder, "env": environment(**self.variables), "text": True}
        with subprocess.Popen(self.words(output), stderr=subprocess.PIPE, **options) as process:
            while process.poll() is None and not (journal.exists() and journal.read_text() != old):
                time.sleep(0.002)
            time.sleep(delay)
            process.send_signal(number)
            return process.stderr.read(), process.wait()

    def check_goes_on(self, output):
        assert not (self.folder / output).exists()
        assert not h5py.is_hdf5(self.folder / f"{output}.partial")
        assert "Going on after" in self.finish(output)
        assert made_up.contents(self.folder / output) == self.whole
        assert [path.name for path in self.folder.glob(f"{output}*")] == [output]


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    return Command(tmp_path_factory.mktemp("interrupted"))


@pytest.mark.slow
def test_ctrl_c(command):
    said, status = command.interrupt("stopped.hdf5", signal.SIGINT, 0.05)
    assert status == 130 and "Run the same command again" in said and "Traceback" not in said
    command.check_goes_on("stopped.hdf5")


@pytest.mark.slow
def test_kills(command):
    rng = random.Random(0)
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
        assert command.interrupt("killed.hdf5", number, rng.uniform(0, 0.05))[1] == -number
    command.check_goes_on("killed.hdf5")


@pytest.mark.slow
def test_a_full_disk(command):
    limit = (command.folder / "whole.hdf5").stat().st_size // 2
    said = command.finish("full.hdf5", "prlimit", f"--fsize={limit}", status=1)
    assert "cannot be written: File too large. Make room" in said and "Traceback" not in said
    command.check_goes_on("full.hdf5")
