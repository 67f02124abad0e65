"""`python -m mjsim`: the command line. Each subcommand sets `run`, which returns the exit code."""

import argparse
import itertools
import sys

from mjsim import _info
from mjsim._accelerate import command


def _upgrade(arguments: argparse.Namespace) -> int:
    from mjsim.compat import MujocoException, upgrade_model
    from mjsim.compat._upgrade import target_of

    try:
        changes = upgrade_model(arguments.model, arguments.output, overwrite=arguments.overwrite)
    except (MujocoException, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    for change in changes:
        print(change)
    target = target_of(arguments.model, arguments.output)
    print(f"Wrote {target} with {len(changes)} change(s).")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m mjsim")
    commands = parser.add_subparsers(title="commands", required=True)

    run = commands.add_parser(
        "run",
        usage="%(prog)s [--report] [--check] (script.py | -m module | -c code) [argument ...]",
        help="run a Python program, and draw its offscreen frames with mjsim",
        description="Runs a Python program as `python` would, after mjsim.accelerate().",
    )
    run.add_argument(
        "--report", action="store_true", help="end with the frames drawn, and their time"
    )
    run.add_argument("--check", action="store_true", help="also compare a few with real OpenGL")
    run.set_defaults(run=lambda given: command.run(given.program, given.report, given.check))

    info = commands.add_parser("info", help="try each rendering back end, and say how it fares")
    info.add_argument("--json", action="store_true", help="print JSON instead of text")
    info.set_defaults(run=lambda arguments: _info.report(arguments.json))

    upgrade = commands.add_parser("upgrade", help="rewrite a MuJoCo 2.1 model for today's MuJoCo")
    upgrade.add_argument("model", help="the old model's main XML file")
    upgrade.add_argument("-o", "--output", required=True, metavar="DIR", help="where to write")
    upgrade.add_argument("--overwrite", action="store_true", help="replace files that differ")
    upgrade.set_defaults(run=_upgrade)

    return parser


def _parse(words: list[str]) -> argparse.Namespace:
    """What follows the options of `run` is the program's, and argparse must not see it."""
    if words[:1] != ["run"]:
        return _parser().parse_args(words)
    own = 1 + len(list(itertools.takewhile(_is_option, words[1:])))
    arguments = _parser().parse_args(words[:own])
    arguments.program = words[own:]
    if arguments.program[:1] == ["--"]:
        del arguments.program[0]
    if not arguments.program:
        _parser().error("run needs a program: script.py, -m module or -c code")
    return arguments


def _is_option(word: str) -> bool:
    return word == "-h" or (word.startswith("--") and word != "--")


if __name__ == "__main__":
    arguments = _parse(sys.argv[1:])
    sys.exit(arguments.run(arguments))
