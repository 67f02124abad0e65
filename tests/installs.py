"""The wheels of this checkout, and Python environments beside the one that runs the tests.

Both are kept under build/, and made again when what they are made from changes. Other Pythons
come from conda-forge, through scripts/conda-env.
"""

import contextlib
import fcntl
import hashlib
import os
import platform
import shlex
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

from support import ROOT, TABLETOP, run

REQUIREMENTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
VERSION = "{}.{}".format(*sys.version_info)
PROCESSOR = platform.machine()


@contextlib.contextmanager
def _is_stale(folder, recipe):
    """Yields whether the folder must be made. Other processes wait until it is."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    stamp = folder / "recipe"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        stale = not stamp.exists() or stamp.read_text() != repr(recipe)
        if stale:
            shutil.rmtree(folder, ignore_errors=True)
        yield stale
        stamp.write_text(repr(recipe))


def _digest(files):
    return hashlib.sha256(b"".join(bytes(file) + file.read_bytes() for file in files)).hexdigest()


def sources(*paths):
    """The files under these paths that git holds, or would add."""
    names = run("git", "ls-files", "-zco", "--exclude-standard", *paths, cwd=ROOT).stdout
    return sorted(ROOT / name for name in names.split("\0") if name and (ROOT / name).exists())


def conda(*packages, processor=PROCESSOR):
    """Returns the folder of an environment with these packages of conda-forge."""
    return Path(run(ROOT / "scripts/conda-env", processor, *packages, timeout=1800).stdout.strip())


def interpreter(version, processor=PROCESSOR):
    """Returns conda-forge's Python of a version such as "3.8"."""
    return conda(f"python={version}", processor=processor) / "bin/python"


def wheel(version=VERSION, processor=PROCESSOR, *, quick=False):
    """Returns the wheel for a version of Python, with the sdist beside it.

    MJSIM_WHEEL names this Python's. A `quick` one leaves Cython's output unoptimised.
    """
    if (version, processor) == (VERSION, PROCESSOR) and "MJSIM_WHEEL" in os.environ:
        return Path(os.environ["MJSIM_WHEEL"]).resolve()
    folder = ROOT / "build/wheels" / f"{version}-{processor}{'-quick' * quick}"
    inputs = sources("mjsim", "build_support", "setup.py", "pyproject.toml", "scripts/wheel")
    with _is_stale(folder, _digest(inputs)) as stale:
        if stale:
            command = ROOT / "scripts/wheel", "--python", version, "--arch", processor, folder
            # With the flags of .ci/run, whose build has filled the compiler's cache.
            flags = {"MJSIM_CFLAGS": "-Werror", "MJSIM_CYTHON_CFLAGS": "-O0" if quick else None}
            run(*command, timeout=3000, **flags)
    (found,) = folder.glob("*.whl")
    return found


def _uv(*arguments):
    import uv  # only the slow tests have it

    # It trusts the system's certificates, as a mirror of the package index may need.
    return run(uv.find_uv_bin(), *arguments, timeout=1800, UV_NATIVE_TLS=1).stdout


def resolve(requirement, python, resolution):
    """Returns the version that uv would choose among an interpreter's wheels."""
    with tempfile.NamedTemporaryFile("w") as file:
        print(requirement, file=file, flush=True)
        options = "--python", python, "--resolution", resolution, "--only-binary", ":all:"
        pinned = _uv("pip", "compile", "--no-deps", "--no-header", *options, file.name)
    return pinned.split("==")[1].split()[0]


def environment(name, requirements, *, no_deps=(), wheel=None, python=sys.executable):
    """Returns the interpreter of an environment with `requirements`, then `no_deps`, then mjsim.

    That is `wheel`, or without one the mjsim under test, which needs no build. Start it with
    `support.run`, in another folder than the checkout.
    """
    folder = ROOT / "build/environments" / name
    inside = folder / "bin/python"
    package = _digest([wheel]) if wheel else TABLETOP.parents[1]
    recipe = str(python), requirements, no_deps, REQUIREMENTS, package
    with _is_stale(folder, recipe) as stale:
        if stale:
            _uv("venv", "--python", python, folder)
            install = "pip", "install", "--python", inside
            _uv(*install, *requirements, *REQUIREMENTS)
            if no_deps:
                _uv(*install, "--no-deps", *no_deps)
            if wheel:
                _uv(*install, "--no-deps", wheel)
            else:
                (next(folder.glob("lib/*/site-packages")) / "mjsim").symlink_to(package)
    return inside


def emulated(version, processor, requirements):
    """Returns a script that runs another processor's Python, with `requirements` and mjsim.

    It is that Python's `sys.executable` too, so child processes need no help from the kernel.
    """
    folder = ROOT / "build/environments" / f"{processor}-{version}"
    inside = folder / "bin/python"
    python, package = interpreter(version, processor), wheel(version, processor, quick=True)
    with _is_stale(folder, (str(python), requirements, _digest([package]))) as stale:
        if stale:
            site = folder / f"lib/python{version}/site-packages"
            target = "--python-version", version, "--python-platform", f"{processor}-manylinux_2_28"
            options = "--python", sys.executable, "--target", site, "--only-binary", ":all:"
            _uv("pip", "install", *options, *target, *requirements, package)
            (folder / "pyvenv.cfg").write_text(f"home = {python.parent}\n")
            # The C library is that of Debian's cross compiler.
            qemu = [f"qemu-{processor}", "-L", f"/usr/{processor}-linux-gnu", "-0", inside, python]
            inside.parent.mkdir()
            inside.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, qemu))} "$@"\n')
            inside.chmod(0o755)
    return inside
