"""Builds every .pyx under mjsim/, as C++. MuJoCo is neither included nor linked."""

import os
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

import numpy
from setuptools import Extension, setup

from build_support import declarations
from build_support.compiler import BuildExt

CORE = Path("mjsim/_core")
NUMPY = Path(numpy.__file__).parent
SHARED_HEADERS = [
    str(file) for folder in (CORE, Path("mjsim/gl/_model")) for file in folder.glob("*.h")
]
# The C++ that belongs to an extension, and the static libraries that it needs.
NATIVE = {
    "mjsim.gl._cpu.backend": "mjsim/gl/_cpu",
    "mjsim.envs._builtin.episodes": "mjsim/envs/_builtin",
}
# NumPy 1, which builds on Python 3.8, keeps the logarithms of npyrandom in npymath.
RANDOM = ["npyrandom", "npymath"] if numpy.__version__.startswith("1.") else ["npyrandom"]
STATIC = {"mjsim.envs._builtin.episodes": RANDOM}
MACROS = {
    "NPY_NO_DEPRECATED_API": "NPY_1_7_API_VERSION",
    # Symbols are hidden by default, and Python 3.8's own macro does not export a module's entry.
    "PyMODINIT_FUNC": 'extern "C" __attribute__ ((visibility ("default"))) PyObject*',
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
        depends=[*(file for file in native if file.endswith(".h")), *SHARED_HEADERS],
        # A cross build names the target's NumPy in CXXFLAGS and LDFLAGS, which come first.
        include_dirs=[".", numpy.get_include()],
        library_dirs=[str(NUMPY / "random/lib"), str(NUMPY / "core/lib")],
        libraries=STATIC.get(name, []),
        define_macros=list(MACROS.items()),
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
        license="Apache-2.0",
        cmdclass={"build_ext": BuildExt},
        ext_modules=[found for found in extensions if re.fullmatch(only, found.name)],
    )


if __name__ == "__main__":  # Cython's workers may import this file
    main()
