"""`run --check`: the program's processes save a few frames, and another draws them with OpenGL.

So the program never loads a driver, and may fork as it likes.
"""

import collections
import contextlib
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from mjsim._accelerate import report
from mjsim._accelerate.framebuffer import Array

_FRAMES = (1, 3, 10, 100)  # of each front end, in the first process that gets there
_NO_OPENGL = 3  # an exit code
_seen: collections.Counter[str] = collections.Counter()


def _fields(struct: Any, kind: type) -> dict[str, Any]:
    """Returns the contents of a scene, or of a struct within it, as plain values."""
    fields = {}
    for name in dir(kind):
        if name.startswith("_") or not isinstance(getattr(kind, name), property):
            continue
        value = getattr(struct, name)
        if name in ("geoms", "lights", "camera"):
            used = value[: struct.ngeom] if name == "geoms" else value
            value = [_fields(member, type(member)) for member in used]
        fields[name] = value
    return fields


def _fill(struct: Any, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        if isinstance(value, list):
            for member, saved in zip(getattr(struct, name), value, strict=False):
                _fill(member, saved)
        elif isinstance(value, np.ndarray):
            if value.ndim and value.shape == getattr(struct, name).shape:
                getattr(struct, name)[...] = value
        elif value is not None and getattr(type(struct), name).fset:
            setattr(struct, name, value)


def wanted(frontend: str) -> Path | None:
    """Counts a colour frame. Returns its file, if it is to be checked and not yet taken."""
    _seen[frontend] += 1
    if (frame := _seen[frontend]) in _FRAMES and report.FOLDER:
        file = Path(report.FOLDER, report.SAMPLES, f"{frontend}.{frame:03}")
        with contextlib.suppress(OSError):
            file.touch(exist_ok=False)
            return file
    return None


def save(file: Path, model: Any, scene: Any, multisample: bool, picture: Array) -> None:
    sample = model, scene.maxgeom, _fields(scene, mujoco.MjvScene), multisample, picture
    with contextlib.suppress(OSError):  # a worker may outlive the report
        part = file.with_name(f".{file.name}")
        part.write_bytes(pickle.dumps(sample))
        part.replace(file)


def _milliseconds(draw: Callable[[], object]) -> float:
    """The first frame of either renderer also prepares assets or shaders."""
    draw()
    start = time.perf_counter()
    draw()
    return 1e3 * (time.perf_counter() - start)


def _compare(file: Path) -> str:
    from mjsim._accelerate.context import Context
    from mjsim.gl._cpu.backend import COLOR

    model, room, fields, multisample, ours = pickle.loads(file.read_bytes())
    height, width, _ = ours.shape
    model.vis.global_.offwidth, model.vis.global_.offheight = width, height
    if not multisample:
        model.vis.quality.offsamples = 0
    scene = mujoco.MjvScene(model, room)
    _fill(scene, fields)
    context = Context(model, "")
    our_time = _milliseconds(lambda: context.picture(scene, width, height, COLOR, None))

    con = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_150)
    mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, con)
    viewport, theirs = mujoco.MjrRect(0, 0, width, height), np.empty_like(ours)

    def draw() -> None:
        mujoco.mjr_render(viewport, scene, con)
        mujoco.mjr_readPixels(theirs, None, viewport, con)

    their_time = _milliseconds(draw)
    con.free()
    error = np.mean((theirs[::-1].astype(np.float64) - ours) ** 2)
    psnr = 10 * np.log10(255**2 / error) if error else np.inf
    return (
        f"  {file.stem:<16}{int(file.suffix[1:]):>6}{f'{width}x{height}':>11}{psnr:>7.1f} dB"
        f"{our_time:>10.3f}{their_time:>11.3f}"
    )


def _samples(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("[!.]*") if file.stat().st_size)


def compare_all(folder: str) -> None:
    """Prints a row for each sample, in a process whose MUJOCO_GL names the platform to try."""
    try:
        surface = mujoco.GLContext(64, 64)
        surface.make_current()
        mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), 100).free()
    except Exception:  # each platform fails in its own ways
        sys.exit(_NO_OPENGL)
    for file in _samples(Path(folder)):
        print(_compare(file), flush=True)
    surface.free()


def summary(folder: Path) -> str:
    if not _samples(folder):
        return "Check: there was no colour frame to compare."
    platforms = ["egl", "osmesa", "glfw"]
    platforms.sort(key=lambda name: name != os.environ.get("MUJOCO_GL"))
    code = f"from {__name__} import compare_all; compare_all({str(folder)!r})"
    failures = []
    for platform in platforms:
        variables = os.environ | {"MUJOCO_GL": platform, "MJSIM_ACCELERATE": "0"}
        for name in ("PYOPENGL_PLATFORM", report.VARIABLE):
            variables.pop(name, None)
        command = [sys.executable, "-c", code]
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        if done.returncode == 0:
            head = f"  {'Front end':<16}{'Frame':>6}{'Size':>11}{'PSNR':>10}  mjsim ms  OpenGL ms"
            return f"Check against OpenGL on {platform}:\n{head}\n{done.stdout.rstrip()}"
        if done.returncode != _NO_OPENGL:
            reason = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
            failures.append(f"\n  {platform}: {reason}")
    return (
        "Check: no OpenGL works here (tried EGL, OSMesa and GLFW), so nothing was compared. "
        f"Mesa's libosmesa6 would do.{''.join(failures)}"
    )
