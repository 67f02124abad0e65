"""One private X server for the whole run, since GLFW keeps to the first display that it opens."""

import functools
import os
import shutil
import subprocess

# The server must outlive every window, so it stops when this process's end closes the pipe.
_SERVER = """
Xvfb -displayfd 1 -screen 0 1280x1024x24 -noreset -nolisten tcp &
exec >&-; read _; kill $!
"""


@functools.lru_cache(maxsize=None)
def _server():
    assert shutil.which("Xvfb"), "Xvfb is missing. Install scripts/system-packages.txt."
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        _SERVER, shell=True, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
    )
    number = process.stdout.readline().strip()
    assert number, "Xvfb did not start."
    os.dup(process.stdin.fileno())  # stays open while Python tears its objects down
    return process, f":{number}"


def name():
    """Starts the server if need be, and returns its value of DISPLAY."""
    return _server()[1]


def use(monkeypatch):
    """Points DISPLAY at the server, for as long as `monkeypatch` lasts."""
    monkeypatch.setenv("DISPLAY", name())
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.delenv("XDG_SESSION_TYPE", raising=False)
