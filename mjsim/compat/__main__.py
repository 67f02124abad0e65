"""`python -m mjsim.compat script.py`: runs a program with mjsim in the place of mujoco-py."""

import argparse
import os
import runpy
import sys

from mjsim import _program
from mjsim.compat._install import install


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m mjsim.compat",
        usage="%(prog)s (script.py | -m module | command) [argument ...]",
        description="Runs a Python program in which `import mujoco_py` gives mjsim.compat.",
    )
    _, options, words = _program.parse(parser, sys.argv[1:]).program
    if options or words[0] in ("-c", "-"):
        parser.error(
            f"{(options or words)[0]} is an option of Python. Put it before -m mjsim.compat, or "
            "call mjsim.compat.install() in the program."
        )
    is_module = words[0] == "-m"
    sys.argv = words[is_module:]
    program = sys.argv[0]
    if is_module:
        install()
        runpy.run_module(program, run_name="__main__", alter_sys=True)
        return
    if not os.path.exists(program):
        parser.error(f"there is no script {program}. To run a module, put -m before it.")
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = os.path.dirname(os.path.realpath(program))
    install()
    runpy.run_path(os.path.abspath(program), run_name="__main__")


if __name__ == "__main__":
    _main()
