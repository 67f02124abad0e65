"""Builds every .pyx under mjsim/ against the mujoco wheel of the build environment."""

import os
import sys
from pathlib import Path

os.environ["MUJOCO_GL"] = "disable"  # `import mujoco` acts on it, and a build needs no OpenGL
sys.path.insert(0, str(Path(__file__).parent))

import mujoco
import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

from build_support.compiler import BuildExt
from build_support.declarations import capi_pxd

VERSION = mujoco.mj_versionString()
MUJOCO = Path(mujoco.__file__).parent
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
        depends=[file for file in native if file.endswith(".h")],
        include_dirs=[".", str(MUJOCO / "include"), numpy.get_include()],
        # No rpath: `import mujoco` has loaded the library, and its soname finds it again.
        extra_objects=[str(next(MUJOCO.glob("libmujoco.*"))), *STATIC.get(name, [])],
    )


# MJSIM_ONLY names one of these to build alone.
EXTENSIONS = [extension(pyx) for pyx in sorted(Path("mjsim").rglob("*.pyx"))]
write_if_changed(Path("mjsim/_core/capi.pxd"), capi_pxd())
write_if_changed(Path("mjsim/_core/built.py"), f'MUJOCO_VERSION = "{VERSION}"\n')

setup(
    cmdclass={"build_ext": BuildExt},
    ext_modules=cythonize(
        [found for found in EXTENSIONS if os.environ.get("MJSIM_ONLY") in (None, found.name)],
        build_dir="build/cython",
        compiler_directives={"language_level": 3, "embedsignature": True, "auto_pickle": False},
    ),
)
