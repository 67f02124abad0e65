"""The flags that compile each source file, and those that link an extension.

`MJSIM_CFLAGS` adds flags for all files, such as `-Werror` or `-g`. `MJSIM_CYTHON_CFLAGS` adds them
for Cython's output alone, where `-O0` saves half of the build and hardly slows a large frame.
"""

from __future__ import annotations

import os
from pathlib import Path

# Python's own flags ask for debug information, which triples the build time.
_COMMON = ["-g0", "-O2", "-Wall", "-std=c++17", "-fvisibility=hidden"]
# Arithmetic beside the physics must round as NumPy's does.
_UNFUSED = ["-ffp-contract=off"]
# As on x86, char has a sign, and only the kernels fuse a multiplication with an addition.
_PROCESSORS = {"aarch64": ["-fsigned-char", *_UNFUSED]}
_RASTER = ["-O3", "-Wextra", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
_FUSED = ["-ffp-contract=fast"]
_AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt", *_FUSED]
_AVX512 = [*_AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
# The processor that each of these files is for, and its flags there. Elsewhere it is empty.
WIDE_KERNELS = {
    "target_avx2.cc": {"x86_64": _AVX2},
    "target_avx512.cc": {"x86_64": _AVX512},
    "target_neon.cc": {"aarch64": _FUSED},
}
# These checks make the inlined kernels take minutes to compile, so only their baseline build, of
# the same source, has them.
_QUICK_SANITIZERS = [
    "-fno-sanitize-address-use-after-scope",
    "-fno-sanitize=null,alignment,pointer-overflow,object-size,vptr",
]


def _added(variable: str) -> list[str]:
    return os.environ.get(variable, "").split()


def _is_sanitized() -> bool:
    return any(flag.startswith("-fsanitize") for flag in _added("MJSIM_CFLAGS"))


def flags_for(source: Path, processor: str) -> list[str]:
    """Returns a file's flags. `processor` is the one that will run the code."""
    return [
        *_COMMON,
        *(_RASTER if "raster" in source.parts else _UNFUSED),
        *_PROCESSORS.get(processor, []),
        *WIDE_KERNELS.get(source.name, {}).get(processor, []),
        *_added("MJSIM_CFLAGS"),
        *(_QUICK_SANITIZERS if source.name in WIDE_KERNELS and _is_sanitized() else []),
        *(_added("MJSIM_CYTHON_CFLAGS") if source.suffix == ".cpp" else []),
    ]


def link_flags(has_static_libstdcxx: bool) -> list[str]:
    """Gives each extension a private copy of what it uses of libstdc++.

    A process has one shared libstdc++, and conda's is often older than the compiler's. Sanitizers
    keep the shared one, whose functions they intercept.
    """
    private = ["-static-libstdc++", "-Wl,--exclude-libs,ALL", "-Wl,--gc-sections"]
    return ["-pthread", *(private if has_static_libstdcxx and not _is_sanitized() else [])]
