"""`python -m mjsim.compat script.py`: runs a program with mjsim in the place of mujoco-py."""

import argparse
import os
import runpy
import sys

from mjsim.compat._install import install


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m mjsim.compat",
        description="Runs a Python program in which `import mujoco_py` gives mjsim.compat.",
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module by name")
    parser.add_argument("program", help="the script, or with -m the module")
    parser.add_argument("arguments", nargs="*", default=[], help="passed on to the program")
    # Whatever follows the program is its own, even if it looks like an option.
    own = 3 if sys.argv[1:2] == ["-m"] else 2
    options = parser.parse_args(sys.argv[1:own])
    sys.argv = [options.program, *sys.argv[own:]]
    if options.is_module:
        install()
        runpy.run_module(options.program, run_name="__main__", alter_sys=True)
        return
    if not os.path.exists(options.program):
        parser.error(f"there is no script {options.program}. To run a module, put -m before it.")
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(options.program))
    install()
    runpy.run_path(os.path.abspath(options.program), run_name="__main__")


if __name__ == "__main__":
    _main()
