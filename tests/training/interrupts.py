"""Presses Ctrl-C in a long-running command."""

import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMANDS = (
    "benchmarks/soak.py",
    "examples/train_pixels.py",
    "examples/train_state.py",
    "examples/ray_rollouts.py --rounds 1000",
)


def interrupt(command: str) -> tuple[float, int, str]:
    """Returns the seconds from the signal to the exit, the exit status, and what was printed."""
    script, *arguments = command.split()
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, "-u", str(ROOT / script), *arguments],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
        ) as process,
    ):
        assert process.stdout
        try:
            for line in process.stdout:
                if "steps" in line:  # the work has begun
                    break
            time.sleep(1)
            start = time.perf_counter()
            process.send_signal(signal.SIGINT)
            status = process.wait(30)
            return time.perf_counter() - start, status, process.stdout.read()
        finally:
            process.kill()
