"""`python -m mjsim run`. The program gets a new interpreter, so it runs just as under `python`."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from mjsim._accelerate import check, report
from mjsim._accelerate.activate import inherited_variables

_FORWARDED = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2")


def _is_from_keyboard(number: int) -> bool:
    """Whether the terminal may have sent this signal, in which case the program has it too."""
    if number in (signal.SIGINT, signal.SIGQUIT):
        with contextlib.suppress(OSError), open("/dev/tty") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _wait_for(command: list[str], variables: dict[str, str]) -> int:
    """Runs the program, and passes on to it the signals that this process gets."""
    program = subprocess.Popen(command, env=variables, close_fds=False)

    def forward(number: int, frame: object) -> None:
        if not _is_from_keyboard(number):
            program.send_signal(number)

    numbers = [getattr(signal, name) for name in _FORWARDED]
    handlers = {number: signal.signal(number, forward) for number in numbers}
    status = program.wait()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return status


def run(program: list[str], reporting: bool, checking: bool) -> int:
    """`program` is what would follow `python`. Returns its exit code, if this process lives on."""
    if sys.flags.ignore_environment or sys.flags.no_site or program[0] in ("-E", "-I", "-S"):
        sys.exit(
            "error: run reaches the program through PYTHONPATH and site, which -E, -I and -S "
            "switch off. Leave those out, or call mjsim.accelerate() in the program."
        )
    # The interpreter's own options stand before "-m mjsim", which may be one word or two.
    *options, module = sys.orig_argv[1 : 1 - len(sys.argv)]
    if module == "mjsim" and options[-1:] == ["-m"]:
        options.pop()
    elif module == "mjsim":
        options[-1] = options[-1].removesuffix("m")
    command = [sys.executable, *options, *program]
    variables = os.environ | inherited_variables()
    if not reporting and not checking:
        os.execve(sys.executable, command, variables)

    with tempfile.TemporaryDirectory(prefix="mjsim-") as name:
        folder = Path(name)
        if checking:
            (folder / report.SAMPLES).mkdir()
        status = _wait_for(command, variables | {report.VARIABLE: name})
        print(report.summary(folder), file=sys.stderr)
        if checking:
            print(check.summary(folder / report.SAMPLES), file=sys.stderr)
    if status < 0:  # end by the same signal
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return status
