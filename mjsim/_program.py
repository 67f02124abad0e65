"""Reads the command line of a launcher, which ends as `python`'s does. It needs no MuJoCo."""

from __future__ import annotations

import argparse
import ctypes
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Collection, Iterable
from typing import NamedTuple

USAGE = "(script.py | -m module | -c code | command) [argument ...]"
_PYTHON = re.compile(r"python[\d.]*[dmt]?")
# Where a path is too long for "#!", installers start the script through the shell.
_THROUGH_SHELL = "'''exec' "


class Program(NamedTuple):
    interpreter: str
    options: list[str]  # the interpreter's, each letter a word of its own
    words: list[str]  # a file, or -m or -c with its value, and then the program's arguments


def _split(words: list[str], valued: Collection[str] = ()) -> tuple[list[str], Program]:
    """Returns the long options and the program. Those in `valued` take the next word too."""
    long, short, rest = [], [], list(words)
    while rest and rest[0].startswith("-") and rest[0] != "-":
        word = rest.pop(0)
        if word == "--check-hash-based-pycs":
            short += [word, *rest[:1]]
            del rest[:1]
        elif word == "--":
            continue
        elif word.startswith("--") or word == "-h":
            long.append(word)
            if word in valued and rest:
                long.append(rest.pop(0))
        else:
            flags, letter, attached = re.split("([cmWX]|$)", word[1:], maxsplit=1)
            short += [f"-{flag}" for flag in flags]
            if not letter:
                continue
            if not attached and not rest:
                raise ValueError(f"-{letter} needs a value")
            pair = [f"-{letter}", attached or rest.pop(0)]
            if letter in "cm":
                return long, Program(sys.executable, short, pair + rest)
            short += pair
    return long, Program(sys.executable, short, rest)


def _interpreter_of(script: str) -> list[str] | None:
    """Returns the Python that a script's first lines name, with its options."""
    try:
        with open(script, errors="replace") as file:
            first, second = file.readline(4096), file.readline(4096)
        if second.startswith(_THROUGH_SHELL):
            words = shlex.split(second[len(_THROUGH_SHELL) :].partition('"$0"')[0])
        else:
            words = first[2:].split()
    except (OSError, ValueError):
        return None
    if not first.startswith("#!"):
        return None
    for index, word in enumerate(words):
        if _PYTHON.fullmatch(os.path.basename(word)):
            # One that leaves the choice to `env`, or to its own place, belongs to no environment.
            is_named = os.path.isabs(word) and os.path.isfile(word)
            return [word if is_named else sys.executable, *words[index + 1 :]]
    return None


def _find_command(program: Program) -> Program:
    """Looks a bare name up on PATH, and then in this environment, which may not be activated."""
    name, *arguments = program.words
    found = [shutil.which(name, path=path) for path in (None, sysconfig.get_path("scripts"))]
    for path in filter(None, found):
        if _PYTHON.fullmatch(name):
            line = [path, *arguments]
        elif interpreter := _interpreter_of(path):
            line = [*interpreter, path, *arguments]
        else:
            continue
        long, command = _split(line[1:])
        return Program(line[0], [*program.options, *command.options, *long], command.words)
    if name.endswith(".py"):
        return program
    if other := found[0] or found[1]:
        raise ValueError(f"{other} is not a Python command. Name the Python program that it starts")
    raise ValueError(
        f"there is no file {name}, and no such command on PATH. To run a module, put -m before it"
    )


def parse(
    parser: argparse.ArgumentParser, words: list[str], options: Iterable[argparse.Action] = ()
) -> argparse.Namespace:
    """Returns the values of the parser's `options`, and what follows them as `program`."""
    valued = [name for option in options if option.nargs != 0 for name in option.option_strings]
    try:
        own, program = _split(words, valued)
        arguments = parser.parse_args(own)
        if not program.words:
            raise ValueError("it needs a program: script.py, -m module, -c code or a command")
        name = program.words[0]
        is_here = os.path.isfile(name) or os.path.isfile(os.path.join(name, "__main__.py"))
        is_bare = not name.startswith("-") and os.sep not in name
        arguments.program = _find_command(program) if is_bare and not is_here else program
    except ValueError as error:
        parser.error(f"{error}.")
    return arguments


def this_program() -> Program:
    """Returns what this process was started as. Python has `sys.orig_argv` only from 3.10 on."""
    count, words = ctypes.c_int(), ctypes.POINTER(ctypes.c_wchar_p)()
    ctypes.pythonapi.Py_GetArgcArgv(ctypes.byref(count), ctypes.byref(words))
    return _split(words[1 : count.value])[1]


def is_launching() -> bool:
    """Whether this process is `mjsim run`."""
    if sys.argv[1:2] != ["run"]:
        return False
    if sys.argv[0] == "-m":  # as it is while Python imports the module's package
        return this_program().words[:2] == ["-m", "mjsim"]
    return os.path.basename(sys.argv[0]) == "mjsim"
