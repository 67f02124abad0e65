"""The `mjsim` command. Each subcommand sets `run`, which returns the exit code."""

from __future__ import annotations

import argparse
import sys

from mjsim import _program
from mjsim._accelerate import command
from mjsim._replay import command as replay_command


def _info(arguments: argparse.Namespace) -> int:
    from mjsim._info import report

    return report(arguments.json)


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


def main() -> int:
    parser = argparse.ArgumentParser(prog="mjsim")
    commands = parser.add_subparsers(title="commands", dest="command", required=True)

    run = commands.add_parser(
        "run",
        usage=f"%(prog)s [option ...] {_program.USAGE}",
        help="run a Python program, and draw its offscreen frames with mjsim",
        description="Runs a Python program as `python` would, after mjsim.accelerate().",
        allow_abbrev=False,
    )
    options = command.add_options(run)
    run.set_defaults(run=command.run)

    replay = commands.add_parser(
        "replay",
        help="draw new images for the demonstrations in an HDF5 file",
        description="Copies a file of robomimic, MimicGen or LIBERO, and adds an image of each "
        "recorded state. If it is interrupted, run the same command again to go on.",
    )
    replay_command.add_options(replay)
    replay.set_defaults(run=replay_command.run)

    info = commands.add_parser("info", help="try each rendering back end, and say how it fares")
    info.add_argument("--json", action="store_true", help="print JSON instead of text")
    info.set_defaults(run=_info)

    upgrade = commands.add_parser("upgrade", help="rewrite a MuJoCo 2.1 model for today's MuJoCo")
    upgrade.add_argument("model", help="the old model's main XML file")
    upgrade.add_argument("-o", "--output", required=True, metavar="DIR", help="where to write")
    upgrade.add_argument("--overwrite", action="store_true", help="replace files that differ")
    upgrade.set_defaults(run=_upgrade)

    if sys.argv[1:2] == ["run"]:
        arguments = _program.parse(run, sys.argv[2:], options)
    else:
        arguments = parser.parse_args()
    return arguments.run(arguments)


if __name__ == "__main__":
    sys.exit(main())
