"""The renderer builds without warnings under clang and for ARM, and each set of kernels agrees."""

import platform
import runpy

import pytest
from support import ROOT, run

from mjsim.gl._cpu.backend import simd_targets

pytestmark = pytest.mark.slow

RASTER = ROOT / "mjsim/gl/_cpu/raster"
flags_for = runpy.run_path(str(ROOT / "build_support/flags.py"))["flags_for"]


@pytest.mark.parametrize(
    ("processor", "compiler", "runner"),
    [(platform.machine(), "clang++", "env"), ("aarch64", "aarch64-linux-gnu-g++", "qemu-aarch64")],
)
def test_every_set_of_kernels_draws_the_baselines_picture(
    tmp_path, record_property, processor, compiler, runner
):
    # As in the package, the wider kernels link last.
    sources = sorted(RASTER.rglob("*.cc"), key=lambda source: "avx" in source.name)
    sources.insert(0, ROOT / "tests/render/compare_targets.cc")
    objects = [tmp_path / f"{source.stem}.o" for source in sources]
    for source, built in zip(sources, objects, strict=True):
        flags = flags_for(source, processor)
        run(compiler, *flags, "-Werror", f"-I{ROOT}", "-c", source, "-o", built, timeout=600)
    run(compiler, "-static", "-pthread", *objects, "-o", tmp_path / "compare")
    printed = run(runner, tmp_path / "compare").stdout
    widest = "neon" if processor == "aarch64" else simd_targets()[-1]
    assert widest in printed
    record_property("simd", f"{widest} by {compiler}")
