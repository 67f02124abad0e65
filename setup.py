"""Builds every .pyx under mjsim/, as C++. MuJoCo is neither included nor linked."""

import os
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

from build_support import declarations
from build_support.compiler import CORES, BuildExt

CORE = Path("mjsim/_core")
# The C++ that belongs to an extension, and the static libraries that it needs.
NATIVE = {
    "mjsim.gl._cpu.backend": "mjsim/gl/_cpu",
    "mjsim.envs._builtin.episodes": "mjsim/envs/_builtin",
}
STATIC = {
    "mjsim.envs._builtin.episodes": [str(Path(numpy.__file__).parent / "random/lib/libnpyrandom.a")]
}


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def extension(pyx: Path) -> Extension:
    name = ".".join(pyx.with_suffix("").parts)
    native = sorted(map(str, Path(NATIVE[name]).rglob("*.*"))) if name in NATIVE else []
    return Extension(
        name,
        [str(pyx), *(file for file in native if file.endswith(".cc"))],
        language="c++",
        depends=[*(file for file in native if file.endswith(".h")), *map(str, CORE.glob("*.h"))],
        include_dirs=[".", numpy.get_include()],
        extra_objects=STATIC.get(name, []),
    )


def main() -> None:
    items = declarations.parse((CORE / "capi.txt").read_text())
    write_if_changed(CORE / "capi.h", declarations.capi_h(items))
    write_if_changed(CORE / "capi.pxd", declarations.capi_pxd(items))
    write_if_changed(CORE / "built.py", declarations.built_py(items))
    extensions = [extension(pyx) for pyx in sorted(Path("mjsim").rglob("*.pyx"))]
    # MJSIM_ONLY is a regular expression for the names of those to build.
    only = os.environ.get("MJSIM_ONLY", ".*")
    setup(
        cmdclass={"build_ext": BuildExt},
        ext_modules=cythonize(
            [found for found in extensions if re.fullmatch(only, found.name)],
            build_dir="build/cython",
            nthreads=CORES,
            compiler_directives={
                "language_level": 3,
                "embedsignature": True,
                "auto_pickle": False,
                "optimize.use_switch": False,  # MuJoCo's enumerators are known only at import
            },
        ),
    )


if __name__ == "__main__":  # Cython's workers may import this file
    main()
