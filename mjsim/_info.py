"""Tries each back end in a process of its own, since a broken driver may crash or hang."""

from __future__ import annotations

import json
import platform
import signal
import statistics
import subprocess
import sys
import textwrap
import time
from typing import Any

import mujoco

import mjsim
from mjsim.gl._choice import BACKENDS

_TIMEOUT = 60
_SIDE = 84
_SCENE = """
<mujoco>
  <asset><material name="floor" rgba=".3 .4 .5 1" reflectance=".2"/></asset>
  <worldbody>
    <light pos="0 -1 3" dir="0 1 -3"/>
    <geom type="plane" size="2 2 .5" material="floor"/>
    <geom type="sphere" pos="-.4 0 .2" size=".2" rgba="1 .2 .2 1"/>
    <geom type="capsule" pos="0 .3 .4" size=".1 .3" rgba=".2 1 .2 1"/>
    <geom type="box" pos=".4 0 .15" size=".15 .15 .15" rgba=".2 .2 1 1"/>
  </worldbody>
</mujoco>
"""


def _measure(backend: str) -> dict[str, Any]:
    sim = mjsim.MjSim(mjsim.load_model_from_xml(_SCENE), backend=backend)
    frame = sim.render(_SIDE, _SIDE)
    if not frame.any():
        raise RuntimeError("It draws a black picture. Update the driver, or use another back end.")
    seconds: list[float] = []
    while len(seconds) < 3 or (len(seconds) < 200 and sum(seconds) < 0.3):
        start = time.perf_counter()
        sim.render(_SIDE, _SIDE, out=frame)
        seconds.append(time.perf_counter() - start)
    info = sim.render_context.info
    return {
        "works": True,
        "device": info["device"],
        "hardware": info.get("hardware", False),
        "frame_ms": 1000 * statistics.median(seconds),
    }


def _failure(reason: str) -> dict[str, Any]:
    return {"works": False, "reason": reason}


def _probe(backend: str) -> dict[str, Any]:
    remedy = "Reinstall the OpenGL driver, or use another back end."
    command = [sys.executable, "-m", __name__, backend]
    try:
        child = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT
        )
    except subprocess.TimeoutExpired:
        return _failure(f"It gave no answer in {_TIMEOUT} seconds. {remedy}")
    # Drivers print too.
    answers = [line for line in child.stdout.splitlines() if line.startswith('{"works"')]
    if answers and child.returncode == 0:
        return json.loads(answers[-1])
    ending = signal.strsignal(-child.returncode) if child.returncode < 0 else child.returncode
    last_words = "".join(f" {line}." for line in child.stderr.strip().splitlines()[-1:])
    return _failure(f"It crashed ({ending}).{last_words} {remedy}")


def _line(backend: str, result: dict[str, Any]) -> str:
    if result["works"]:
        kind = "" if result["hardware"] or backend == "cpu" else ", software"
        text = f"works  {result['frame_ms']:7.2f} ms  {result['device']}{kind}"
    else:
        text = f"fails  {result['reason']}"
    return textwrap.fill(
        f"{backend:8}{text}", 100, subsequent_indent=" " * 15, break_on_hyphens=False
    )


def report(as_json: bool) -> int:
    """Prints what was found, and returns 0 if any back end works."""
    versions = {
        "mjsim": mjsim.__version__,
        "mujoco": mujoco.__version__,
        "python": platform.python_version(),
    }
    if not as_json:
        print(", ".join(map(" ".join, versions.items())), "on", platform.platform())
        print(f"Times are for one {_SIDE}x{_SIDE} frame with shadows and reflections.\n")
    results = {}
    for backend in BACKENDS:
        results[backend] = _probe(backend)
        if not as_json:
            print(_line(backend, results[backend]), flush=True)
    if as_json:
        print(json.dumps({"versions": versions, "backends": results}, indent=2))
    return 0 if any(result["works"] for result in results.values()) else 1


if __name__ == "__main__":
    try:
        answer = _measure(sys.argv[1])
    except Exception as error:
        answer = _failure(str(error))
    print(f"\n{json.dumps(answer)}")
