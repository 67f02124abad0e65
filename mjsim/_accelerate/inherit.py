"""What a new interpreter does as it starts, if its parent is accelerated or is `mjsim run`.

`sitecustomize` loads this file without its package. It imports neither mjsim nor NumPy until the
program imports MuJoCo, so the program may still set their variables. It runs on Python 3.7 too,
to tell a child that has MuJoCo there that it is not accelerated.
"""

from __future__ import annotations

import atexit
import contextlib
import importlib.machinery
import importlib.util
import os
import sys
from typing import Any, Callable, NoReturn

REPORT = "MJSIM_REPORT"  # the variable that names the reporter's folder
VERDICT, STRICT = "verdict", "strict"  # in it: a pipe, and a file that `--min-psnr` makes
PASSED = b"ok"
_FAILED = 1  # the exit code

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_PACKAGE = os.path.dirname(_FOLDER)


def request_of(process: int) -> str:
    """Names the pipe through which the program, and none of its workers, asks for the report."""
    return f"{process}.request"


def _load(folder: str, name: str) -> Any:
    """Loads a module of mjsim without the package."""
    spec = importlib.machinery.PathFinder.find_spec(name, [folder])
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _mjsim_is_here() -> bool:
    if "mjsim" in sys.modules:
        return True
    spec = importlib.util.find_spec("mjsim")
    if spec and spec.origin:  # PYTHONPATH may lead to the build for another Python
        extensions = os.path.join(os.path.dirname(spec.origin), "_accelerate")
        if importlib.machinery.PathFinder.find_spec("redirect", [extensions]):
            return True
    elif os.environ.get("MJSIM_ACCELERATE") == sys.prefix:  # the parent found it by its own path
        sys.path.append(os.path.dirname(_PACKAGE))
        return True
    print(f"mjsim: {sys.executable} has no mjsim, so it draws with OpenGL.", file=sys.stderr)
    return False


def _wait_for_mujoco() -> None:
    imports = _load(_PACKAGE, "_imports")

    def load(module: Any, execute: Callable[[], None]) -> None:
        interceptor.remove()
        if not _mjsim_is_here():
            return execute()
        with imports.opengl_disabled():
            execute()
            import mjsim
        if hasattr(mjsim, "accelerate"):  # or else this process is another `mjsim run`
            mjsim.accelerate()

    def load_before(module: Any, execute: Callable[[], None]) -> None:
        load(None, lambda: None)
        execute()

    # dm_control chooses a platform before it imports mujoco, and robosuite imports mujoco in the
    # middle of a module that is patched.
    hooks = {"mujoco": load, "dm_control": load, "mjsim": load, "robosuite": load_before}
    interceptor = imports.Interceptor(hooks)
    interceptor.install()
    if "mujoco" in sys.modules:  # through a .pth file
        load(None, lambda: None)


def _ask_for_report(folder: str) -> bool:
    """Waits until the report is printed, and returns whether the check has passed."""
    try:
        # Opened so, neither pipe blocks if the reporter has been killed.
        verdict = os.open(os.path.join(folder, VERDICT), os.O_RDONLY | os.O_NONBLOCK)
        request = os.path.join(folder, request_of(os.getpid()))
        os.write(os.open(request, os.O_WRONLY | os.O_NONBLOCK), b"?")
        os.set_blocking(verdict, True)
        return os.read(verdict, len(PASSED)) == PASSED
    except (OSError, KeyboardInterrupt, SystemExit):
        return False


def _report_at_exit(folder: str) -> None:
    program, abrupt_exit = os.getpid(), os._exit
    is_strict = os.path.exists(os.path.join(folder, STRICT))

    def has_failed() -> bool:
        return os.getpid() == program and not _ask_for_report(folder) and is_strict

    def end() -> None:
        for stream in (sys.stdout, sys.stderr):  # so that the report comes last
            with contextlib.suppress(AttributeError, OSError, ValueError):
                stream.flush()
        if has_failed():
            _load(_FOLDER, "exit_status").replace_success(_FAILED)

    def _exit(status: int) -> NoReturn:
        abrupt_exit(_FAILED if has_failed() and not status else status)

    atexit.register(end)  # as the first to be registered, it runs last
    os._exit = _exit


def start() -> None:
    if os.environ.get("MJSIM_ACCELERATE", "0") not in ("", "0"):
        _wait_for_mujoco()
    folder = os.environ.get(REPORT)
    if folder and os.path.exists(os.path.join(folder, request_of(os.getpid()))):
        _report_at_exit(folder)
