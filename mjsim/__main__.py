"""`python -m mjsim`: the command line. Each subcommand sets `run`, which returns the exit code."""

import argparse
import sys

from mjsim import _info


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

    info = commands.add_parser("info", help="try each rendering back end, and say how it fares")
    info.add_argument("--json", action="store_true", help="print JSON instead of text")
    info.set_defaults(run=lambda arguments: _info.report(arguments.json))

    upgrade = commands.add_parser("upgrade", help="rewrite a MuJoCo 2.1 model for today's MuJoCo")
    upgrade.add_argument("model", help="the old model's main XML file")
    upgrade.add_argument("-o", "--output", required=True, metavar="DIR", help="where to write")
    upgrade.add_argument("--overwrite", action="store_true", help="replace files that differ")
    upgrade.set_defaults(run=_upgrade)

    return parser


if __name__ == "__main__":
    arguments = _parser().parse_args()
    sys.exit(arguments.run(arguments))
