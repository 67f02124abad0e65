"""`python -m mjsim`: the command line. Each subcommand sets `run`, which returns the exit code."""

import argparse
import sys

from mjsim import _info


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m mjsim")
    commands = parser.add_subparsers(title="commands", required=True)

    info = commands.add_parser("info", help="try each rendering back end, and say how it fares")
    info.add_argument("--json", action="store_true", help="print JSON instead of text")
    info.set_defaults(run=lambda arguments: _info.report(arguments.json))

    return parser


if __name__ == "__main__":
    arguments = _parser().parse_args()
    sys.exit(arguments.run(arguments))
