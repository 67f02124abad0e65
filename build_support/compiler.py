"""A build_ext that chooses flags for each source file and compiles on every core it may use."""

from __future__ import annotations

import os
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from Cython.Build import cythonize
from setuptools.command.build_ext import build_ext

from build_support.flags import WIDE_KERNELS, flags_for, link_flags
from build_support.toolchain import Toolchain

CORES = runpy.run_path(str(Path(__file__).parents[1] / "mjsim/_core/cpus.py"))["available"]()


class BuildExt(build_ext):
    """Checks the compiler, translates the Cython, and compiles."""

    def build_extensions(self) -> None:
        toolchain = Toolchain(self.compiler.compiler_cxx)
        self._translate()
        linking = link_flags(toolchain.has_library("libstdc++.a"))
        for extension in self.extensions:
            extension.extra_link_args = [*extension.extra_link_args, *linking]

        compile_files = self.compiler.compile
        with ThreadPoolExecutor(CORES) as pool:

            def compile_each(sources: list[str], **options: Any) -> list[str]:
                def one(source: str) -> str:
                    own = flags_for(Path(source), toolchain.processor)
                    flags = [*options["extra_postargs"], *own]
                    return compile_files([source], **{**options, "extra_postargs": flags})[0]

                # Baseline objects link first, so that their copy of an inline function wins.
                ordered = sorted(sources, key=lambda source: Path(source).name in WIDE_KERNELS)
                return list(pool.map(one, ordered))

            self.compiler.compile = compile_each  # type: ignore[method-assign, assignment]
            self.parallel = CORES
            super().build_extensions()

    def _translate(self) -> None:
        cache = os.environ.get("CYTHON_CACHE_DIR")
        translated = cythonize(
            self.extensions,
            build_dir="build/cython",
            nthreads=CORES,
            **({"cache": cache} if cache else {}),
            compiler_directives={
                "language_level": 3,
                "embedsignature": True,
                "auto_pickle": False,
                "optimize.use_switch": False,  # MuJoCo's enumerators are known only at import
            },
        )
        for extension, result in zip(self.extensions, translated):
            extension.sources, extension.depends = result.sources, result.depends
