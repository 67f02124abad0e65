"""Has `comparison.py` draw the samples of `run --check`, and puts what it finds into words."""

from __future__ import annotations

import collections
import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mjsim._accelerate.inherit import REPORT

NO_OPENGL = 3  # the comparison's exit code
GAIN = 4  # of the difference in the saved picture
_VISIBLE = 35  # the PSNR under which a difference is put into words
_PICTURE = "mjsim-check.png"
_SECONDS_A_SAMPLE = 60  # after which a driver is taken to hang
_CODE = (
    "import sys; sys.path += {path!r}; "
    "from mjsim._accelerate.comparison import main; main(*sys.argv[1:])"
)


class Finding(NamedTuple):
    frontend: str
    camera: str
    size: str
    frame: int
    psnr: float
    our_ms: float
    their_ms: float
    release: str  # the installed one, which OpenGL draws
    look: str
    look_psnr: float | None  # of the program's own frame, if its look differs from the release's


class _Result(NamedTuple):
    platform: str
    findings: list[Finding]
    picture: Path


class _NotCompared(Exception):
    pass


def _run(command: list[str], platform: str, log: Path, give_up: Callable[[], bool]) -> int:
    variables = {**os.environ, "MUJOCO_GL": platform, "MJSIM_ACCELERATE": "0"}
    for name in ("PYOPENGL_PLATFORM", REPORT):
        variables.pop(name, None)
    deadline = time.monotonic() + _SECONDS_A_SAMPLE * len(command)
    with log.open("w") as file:
        # The program may have removed the working folder.
        process = subprocess.Popen(command, cwd=log.parent, env=variables, stdout=file, stderr=file)
    while not give_up() and time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(0.1)
    process.kill()
    process.wait()
    raise _NotCompared("it was interrupted." if give_up() else f"OpenGL on {platform} hangs.")


def _compare(environment: str, files: list[Path], give_up: Callable[[], bool]) -> _Result:
    """`environment` names the Python that saved the files, whose MuJoCo alone can read them."""
    where = json.loads(environment)
    output, log = files[0].with_suffix(".findings"), files[0].with_suffix(".log")
    command = [where["python"], "-c", _CODE.format(path=where["path"]), *map(str, [output, *files])]
    platforms = ["egl", "osmesa", "glfw"]
    platforms.sort(key=lambda name: name != os.environ.get("MUJOCO_GL"))
    failures = []
    for platform in platforms:
        status = _run(command, platform, log, give_up)
        if output.exists():  # a driver may still crash as the process ends
            findings = [Finding(*row) for row in json.loads(output.read_text())]
            return _Result(platform, findings, output.with_suffix(".png"))
        if status != NO_OPENGL:
            last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
            failures.append(f"\n  {platform}: {last_words or f'exit code {status}'}")
    if failures:
        raise _NotCompared(f"drawing the frames again failed.{''.join(failures)}")
    raise _NotCompared(
        "no OpenGL works here (tried EGL, OSMesa and GLFW), so nothing was compared. Mesa's "
        "libosmesa6 would do."
    )


def _table(platform: str, findings: list[Finding]) -> list[str]:
    lines = [
        f"Check against OpenGL on {platform}:",
        f"  {'Front end':<16}{'Frame':>6}{'Size':>11}{'PSNR':>10}  mjsim ms  OpenGL ms  Camera",
    ]
    for row in sorted(findings):
        lines.append(
            f"  {row.frontend:<16}{row.frame:>6}{row.size:>11}{row.psnr:>7.1f} dB"
            f"{row.our_ms:>10.3f}{row.their_ms:>11.3f}  {row.camera}"
        )
    looks = collections.defaultdict(list)
    for row in findings:
        if row.look_psnr is not None:
            looks[row.look, row.release].append(row.look_psnr)
    for (look, release), scores in looks.items():
        lines.append(
            f"The program drew the look of {look}, but OpenGL draws only that of the installed "
            f"MuJoCo {release}. So the check compares OpenGL with mjsim's picture of the same "
            f"scenes in the look of {release}. The program's own frames are {min(scores):.1f} to "
            f"{max(scores):.1f} dB from OpenGL's, which is what the look changes."
        )
    return lines


def _keep(picture: Path) -> str:
    """Copies the picture to the folder where the command was given, if that can be written."""
    try:
        return shutil.copyfile(picture, os.path.abspath(_PICTURE))
    except OSError:
        descriptor, name = tempfile.mkstemp(".png", "mjsim-check-")
        os.close(descriptor)
        return shutil.copyfile(picture, name)


def _worst(results: list[_Result]) -> list[str]:
    rows = [(row, result.picture) for result in results for row in result.findings]
    worst, picture = min(rows, key=lambda pair: pair[0].psnr)
    lines = [
        f"The worst is frame {worst.frame} of {worst.frontend} ({worst.camera}, {worst.size}), at "
        f"{worst.psnr:.1f} dB. mjsim's picture, OpenGL's and {GAIN} times their difference are in "
        f"{_keep(picture)}"
    ]
    if count := sum(row.psnr < _VISIBLE for row, _ in rows):
        lines.append(
            f"Warning: {count} of {len(rows)} frames are under {_VISIBLE} dB. They differ visibly "
            "from OpenGL's, and a policy that was trained on those may act differently. See in "
            "that picture what differs, and compare scores with and without mjsim before you "
            "rely on them."
        )
    return lines


def judge(folder: Path, min_psnr: float | None, give_up: Callable[[], bool]) -> tuple[str, bool]:
    """Returns the text of the check, and whether every sample has reached `min_psnr`."""
    samples, faults, results = collections.defaultdict(list), [], []
    claims = sorted(folder.glob("*.json"))
    for claim in claims:
        if (file := claim.with_suffix(".sample")).exists():
            samples[claim.read_text()].append(file)
    if lost := len(claims) - sum(map(len, samples.values())):
        faults.append(f"{lost} frame(s) were not saved. Is {folder.parents[1]} (TMPDIR) full?")
    if not claims:
        faults.append("there was no colour frame to compare.")
    for environment, files in samples.items():
        try:
            results.append(_compare(environment, files, give_up))
        except _NotCompared as fault:
            faults.append(str(fault))

    lines = [line for result in results for line in _table(result.platform, result.findings)]
    lines += _worst(results) if results else []
    lines += [f"Check: {fault}" for fault in faults]
    if min_psnr is None:
        return "\n".join(lines), True
    low = [row.psnr for result in results for row in result.findings if row.psnr < min_psnr]
    if low:
        verdict = f"failed, because a frame is at {min(low):.2f} dB"
    else:
        verdict = "failed, because the check is incomplete" if faults else "passed"
    return "\n".join([*lines, f"--min-psnr {min_psnr:g} {verdict}."]), not low and not faults
