"""`mjsim run`. A new interpreter takes this one's place, so the program runs as under `python`."""

from __future__ import annotations

import argparse
import math
import os
import sys

from mjsim._accelerate import settings
from mjsim._imports import opengl_disabled
from mjsim._program import this_program

_DEAF = {"-E", "-I", "-S"}  # under these, Python does not find mjsim's `sitecustomize`


def _decibels(text: str) -> float:
    try:
        if 0 <= (value := float(text)) < math.inf:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give a number of decibels, such as 35, not {text!r}")


def add_options(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    add = parser.add_argument
    return [
        add("--look", metavar="RELEASE", help="draw the picture of this release of MuJoCo"),
        add("--threads", type=int, metavar="N", help="draw each frame on this many threads"),
        add(
            "--frames-only",
            action="store_true",
            default=None,
            help="leave steps and compiles as they are",
        ),
        add("--report", action="store_true", help="end with what was accelerated, and its time"),
        add("--check", action="store_true", help="also compare some frames with real OpenGL"),
        add("--min-psnr", type=_decibels, metavar="DB", help="check, and fail below this PSNR"),
    ]


def run(arguments: argparse.Namespace) -> int:
    """Returns only by an error."""
    interpreter, options, words = arguments.program
    launcher = this_program()
    if launcher.words[0] == "-m":  # or else they are the installer's choice, and not the user's
        options = launcher.options + options
    if deaf := _DEAF.intersection(options):
        sys.exit(
            "error: run reaches the program through PYTHONPATH and site, which -E, -I and -S "
            f"switch off. Leave {min(deaf)} out of the command line and the script's first line, "
            "or call mjsim.accelerate() in the program."
        )
    given = {name: getattr(arguments, name) for name in settings.Settings._fields}
    try:
        with opengl_disabled():
            variables = settings.variables(settings.choose(**given))
    except ValueError as error:
        sys.exit(f"error: {error}")

    checking = arguments.check or arguments.min_psnr is not None
    if arguments.report or checking:
        from mjsim._accelerate import reporter

        variables.update(reporter.start(checking, arguments.min_psnr))
    os.execve(interpreter, [interpreter, *options, *words], {**os.environ, **variables})
