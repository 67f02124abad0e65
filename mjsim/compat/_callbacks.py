"""Compiles a substep callback written in C."""

from __future__ import annotations

import ctypes
import functools
import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import mujoco

from mjsim._core.errors import MujocoException


@functools.lru_cache(maxsize=None)
def _compile(source: str) -> int:
    package = Path(mujoco.__file__).parent
    compiler = shlex.split(os.environ.get("CC") or "cc")
    with tempfile.TemporaryDirectory() as folder:
        code, library = Path(folder, "callback.c"), Path(folder, "callback.so")
        code.write_text(source)
        command: list[str | Path] = [
            *compiler, "-O2", "-shared", "-fPIC", f"-I{package}/include",
            f"-I{package}/include/mujoco", code, next(package.glob("libmujoco.*")), "-lm",
            "-o", library,
        ]  # fmt: skip
        try:
            result = subprocess.run(command, capture_output=True, text=True)
        except FileNotFoundError:
            raise MujocoException(
                f"A callback in C needs a compiler, and there is no {compiler[0]}. Set CC, or "
                "pass a Python function of (model, data)."
            ) from None
        if result.returncode:
            raise MujocoException(f"The callback does not compile:\n{result.stderr}")
        # ctypes never unloads a library, so the address lasts.
        return ctypes.c_size_t.in_dll(ctypes.CDLL(str(library)), "mjsim_callback").value


def build_callback_fn(function_string: str, userdata_names: Sequence[str] = ()) -> int:
    """Compiles `void fun(const mjModel* m, mjData* d)` and returns its address.

    In the code, each of `userdata_names` stands for its entry of `d->userdata`.
    """
    lines = [
        "#include <math.h>",
        "#include <mujoco/mujoco.h>",
        *(f"#define {name} d->userdata[{index}]" for index, name in enumerate(userdata_names)),
        "#line 1",
        function_string,
        "mjfGeneric mjsim_callback = fun;",
    ]
    return _compile("\n".join(lines))
