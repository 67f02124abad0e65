"""A build_ext that chooses flags for each source file and compiles on every core it may use."""

import os
import platform
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from setuptools.command.build_ext import build_ext

CORES = runpy.run_path(str(Path(__file__).parents[1] / "mjsim/_core/cpus.py"))["available"]()

_RASTER_FLAGS = ["-O3", "-Wextra", "-fno-math-errno", "-fno-trapping-math"]
_AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt", "-ffp-contract=fast"]
_AVX512 = [*_AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
_X86_FLAGS = {"target_avx2.cc": _AVX2, "target_avx512.cc": _AVX512}


def flags_for(source: Path, processor: str = platform.machine()) -> list[str]:
    # Python's own flags ask for debug information, which triples the build time.
    flags = ["-g0", "-O2", "-Wall", "-std=c++17", "-fvisibility=hidden"]
    if "raster" in source.parts:
        flags += [*_RASTER_FLAGS, "-fno-wrapv"]
    else:
        # Arithmetic beside the physics must round as NumPy's does.
        flags += ["-ffp-contract=off"]
    if processor == "x86_64":
        flags += _X86_FLAGS.get(source.name, [])
    return flags + os.environ.get("MJSIM_CFLAGS", "").split()


class BuildExt(build_ext):
    """`MJSIM_CFLAGS` adds compiler flags, such as `-Werror` or `-g`."""

    def build_extensions(self) -> None:
        compile_files = self.compiler.compile
        with ThreadPoolExecutor(CORES) as pool:

            def compile_each(sources: list[str], **options: Any) -> list[str]:
                def one(source: str) -> str:
                    flags = [*options["extra_postargs"], *flags_for(Path(source))]
                    return compile_files([source], **{**options, "extra_postargs": flags})[0]

                # Baseline objects link first, so that their copy of an inline function wins.
                ordered = sorted(sources, key=lambda source: Path(source).name in _X86_FLAGS)
                return list(pool.map(one, ordered))

            self.compiler.compile = compile_each  # type: ignore[method-assign, assignment]
            self.parallel = CORES
            super().build_extensions()
