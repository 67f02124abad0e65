"""What a C++ compiler is, what it builds for, and whether it can build mjsim."""

from __future__ import annotations

import os
import subprocess

from setuptools.errors import PlatformError

# The kernels need __builtin_convertvector.
OLDEST = {"GCC": 9, "Clang": 10}
_REMEDY = (
    f"mjsim needs GCC {OLDEST['GCC']} or Clang {OLDEST['Clang']}, or later. Name one with "
    "CXX=..., such as gcc-toolset's on RHEL or conda-forge's gxx, or install a wheel from "
    "scripts/wheel, which fetches its own."
)


class Toolchain:
    """Asks the compiler itself, since it may build for another machine than this one."""

    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._name = " ".join(word for word in command if not word.startswith("-"))
        lines = self._ask("-dM", "-E", "-x", "c++", os.devnull).splitlines()
        macros = {words[1]: words[-1] for words in map(str.split, lines) if len(words) > 1}
        # Clang defines GCC's macro too.
        name = "Clang" if "__clang_major__" in macros else "GCC"
        version = macros.get("__clang_major__", macros.get("__GNUC__"))
        if version is None:
            raise PlatformError(f"{self._name} is neither GCC nor Clang. {_REMEDY}")
        if int(version) < OLDEST[name]:
            raise PlatformError(f"{self._name} is {name} {version}, which is too old. {_REMEDY}")
        self.processor = self._ask("-dumpmachine").partition("-")[0]

    def _ask(self, *options: str) -> str:
        try:
            return subprocess.check_output([*self._command, *options], text=True).strip()
        except (OSError, subprocess.CalledProcessError) as error:
            problem = f"The C++ compiler {self._name} does not run ({error})."
            raise PlatformError(f"{problem} {_REMEDY}") from None

    def has_library(self, name: str) -> bool:
        return os.path.isabs(self._ask(f"-print-file-name={name}"))
