"""Times frames of real work, beside an earlier commit, OpenGL and MuJoCo Warp."""

import argparse
import functools
import os
import pickle
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import peer
from robot_painters import Request
from scenes.reference import psnr
from scenes.robot_export import FRAMES
from scenes.robots import CACHE, DENSE, FIXED, MORE_ROBOTS, PRIMITIVES, ROBOTS, View, record

import mjsim
from mjsim.gl._cpu.backend import simd_targets

BASE_COMMIT = "754f309"
Size = tuple[int, int]
_SIZES = [(84, 84), (224, 224), (640, 480)]
_ROBOTS = ROBOTS + MORE_ROBOTS
# The views, their sizes, and the fields of a request that say what else moves beside the joints.
GROUPS: dict[str, tuple[list[View], list[Size], dict[str, Any]]] = {
    "robots": (_ROBOTS, _SIZES, {}),
    "fixed": (FIXED, _SIZES, {}),
    "moving": (_ROBOTS, _SIZES, {"shaken": ("cam",)}),
    "dense": (DENSE, _SIZES, {}),
    "primitives": (PRIMITIVES, [(84, 84), (256, 256), (640, 480)], {}),
    # Nothing can be kept in these two. The second is a batch whose simulations all differ.
    "restless": (_ROBOTS + PRIMITIVES, _SIZES, {"shaken": ("cam", "light", "geom")}),
    "unlike": (FIXED + PRIMITIVES, _SIZES, {"sims": 3}),
}
_TIMED = range(FRAMES - 1)  # the last state warms up, so its picture may still be kept
_JUDGED = range(3, FRAMES, 12)  # fewer, since Mesa takes seconds for each


class Worker:
    """A process that imports the mjsim in `root`. With `threads`, it is accelerated."""

    def __init__(self, root: Path, threads: int = 0, gl: str = "osmesa") -> None:
        environment = {"PYTHONPATH": str(root), "MUJOCO_GL": gl}
        launcher = ["-m", "mjsim", "run", "--threads", str(threads)] if threads else []
        command = [sys.executable, *launcher, str(Path(__file__).with_name("robot_painters.py"))]
        self._process = subprocess.Popen(command, env=os.environ | environment, stdin=-1, stdout=-1)

    def ask(self, request: Request) -> Any:
        assert self._process.stdin and self._process.stdout
        pickle.dump(tuple(request), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def build_base(cache: Path) -> Path:
    folder = cache / BASE_COMMIT
    if not list(folder.glob("mjsim/cymj.*.so")):
        folder.mkdir(parents=True, exist_ok=True)
        repository = Path(__file__).parent.parent
        archive = subprocess.check_output(["git", "archive", BASE_COMMIT], cwd=repository)
        subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
        subprocess.run([sys.executable, "setup.py", "build_ext", "-i"], cwd=folder, check=True)
    return folder


class Bench:
    """Each measure returns a cell of a table, and the figure in it that is summed up."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.motion: dict[str, Any] = {}
        root = Path(mjsim.__file__).parent.parent
        self.current = Worker(root)
        self.peers = functools.cache(lambda gl: Worker(root, gl=gl))
        self.accelerated = functools.cache(lambda threads: Worker(root, threads))

    @functools.cached_property
    def base(self) -> Worker:
        return Worker(self.options.base or build_base(self.options.cache))

    def request(self, painter: str, view: View, size: Size, frames: range = _TIMED) -> Request:
        path = record(view.scene, self.options.cache)
        return Request(painter, path, view.camera, size, frames, **self.motion)

    def speed(self, view: View, size: Size, simd: str) -> tuple[str, float]:
        request, workers = self.request(simd, view, size), (self.base, self.current)
        # Each round plays the motion once, and the two take turns frame by frame.
        turns = [request._replace(frames=range(i, i + 1), warm=not i) for i in _TIMED]
        count = self.options.rounds * (3 if view in PRIMITIVES else 1)
        rounds = [[[w.ask(turn)[0] for w in workers] for turn in turns] for _ in range(count)]
        before, now = np.min(rounds, axis=0)[1:].mean(axis=0)
        return f"{now * 1e3:.3g} / {before * 1e3:.3g} ms, {before / now:.2f}x", before / now

    def peer(self, view: View, size: Size, name: str) -> tuple[str, float]:
        """By the clock, since Mesa draws on every core, and a GPU on none."""
        slow, rounds = peer.is_software(self.options.gl), self.options.rounds
        frames = _JUDGED if slow and view not in PRIMITIVES else _TIMED
        request = self.request(name, view, size, frames)._replace(threads=1)
        theirs = min(
            self.peers(self.options.gl).ask(request)[0] for _ in range(1 if slow else rounds)
        )
        request = request._replace(painter=simd_targets()[-1])
        times = [
            min(self.current.ask(request._replace(threads=count))[0] for _ in range(rounds))
            for count in self.options.threads or [1]
        ]
        ours, ratio = ", ".join(f"{each * 1e3:.3g}" for each in times), theirs / times[-1]
        return f"{ours} / {theirs * 1e3:.4g} ms, {ratio:.3g}x", ratio

    def cost(self, view: View, size: Size, change: str) -> tuple[str, float]:
        """The time of a changed request, as a share of the plain one's."""
        plain = self.request(simd_targets()[-1], view, size)
        geometry = ("depth", True), ("segmentation", True)
        pair = {
            "with depth and ids": (plain, plain._replace(outputs=geometry)),
            "depth and ids alone": (plain, plain._replace(outputs=(("rgb", False), *geometry))),
        }[change]
        rounds = [[self.current.ask(each)[0] for each in pair] for _ in range(self.options.rounds)]
        before, now = np.min(rounds, axis=0)
        return f"{now / before:.2f}x", now / before

    def threads(self, view: View, size: Size, count: str) -> tuple[str, float]:
        """How many times as fast `mujoco.Renderer` is under `mjsim run --threads N` as with one."""
        request = self.request("opengl", view, size, _TIMED[::3])._replace(threads=1)
        workers = self.accelerated(1), self.accelerated(int(count))
        rounds = [[w.ask(request)[0] for w in workers] for _ in range(self.options.rounds)]
        one, many = np.min(rounds, axis=0)
        return f"{many * 1e3:.3g} / {one * 1e3:.3g} ms, {one / many:.2f}x", one / many

    def reference(self, request: Request, gl: str) -> Any:
        width, height = request.size
        kept = request.path.with_suffix(f".{request.camera}.{width}x{height}.{gl}.npy")
        if not kept.exists():
            np.save(kept, self.peers(gl).ask(request._replace(painter="opengl"))[1])
        return np.load(kept)

    def likeness(self, view: View, size: Size, simd: str) -> tuple[str, float]:
        """Against Mesa, the second figure is the earlier commit's. Against a GPU, it is Mesa's."""
        request = self.request(simd, view, size, _JUDGED)._replace(pictures=True)
        if peer.is_software(self.options.gl):
            others = self.base.ask(request)[1]
        else:
            others = self.reference(request, "osmesa")
        now, other = (
            psnr(np.array(pictures), self.reference(request, self.options.gl))
            for pictures in (self.current.ask(request)[1], others)
        )
        return f"{now:.1f} / {other:.1f} dB", now


Column = tuple[str, Callable[[View, Size, str], tuple[str, float]], Size, str]


def table(views: list[View], columns: list[Column], likeness: bool) -> None:
    print(f"\n| Scene | {' | '.join(column[0] for column in columns)} |")
    print(f"|---|{'--:|' * len(columns)}")
    figures = []
    for view in views:
        results = [measure(view, size, kind) for _, measure, size, kind in columns]
        cells, row = zip(*results, strict=True)
        figures.append(row)
        print(f"| {view} | {' | '.join(cells)} |", flush=True)
    known = list(zip(*figures, strict=True))
    if likeness:
        print(f"| Median | {' | '.join(f'**{statistics.median(c):.1f} dB**' for c in known)} |")
    else:
        means = (f"**{statistics.geometric_mean(column):.3g}x**" for column in known)
        print(f"| Geometric mean | {' | '.join(means)} |")
        print(f"| Least | {' | '.join(f'{min(column):.3g}x' for column in known)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measures = ["speed", "likeness", "opengl", "warp", "outputs", "threads"]
    parser.add_argument("measure", nargs="?", choices=measures)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=["robots", "primitives"])
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of scenes")
    parser.add_argument("--widths", nargs="+", type=int, help="of the sizes to keep")
    parser.add_argument("--simd", nargs="+", choices=simd_targets(), help="default: the best two")
    parser.add_argument("--threads", nargs="+", type=int, help="for opengl, warp and threads")
    parser.add_argument("--rounds", type=int, default=3)
    peer.add_option(parser)
    parser.add_argument("--cache", type=Path, default=CACHE)
    parser.add_argument("--base", type=Path, help=f"{BASE_COMMIT}, built in place")
    options = parser.parse_args()
    sys.path += [str(Path(__file__).parents[1] / name) for name in ("tests", "tests/accelerate")]
    options.cache = options.cache.resolve()
    bench, chosen = Bench(options), options.measure or "speed"
    measure, variants = {
        "speed": (bench.speed, options.simd or simd_targets()[:-3:-1]),
        "likeness": (bench.likeness, options.simd or simd_targets()[-1:]),
        "outputs": (bench.cost, ["with depth and ids", "depth and ids alone"]),
        "threads": (bench.threads, [str(count) for count in options.threads or [2]]),
    }.get(chosen, (bench.peer, [chosen]))
    if chosen in ("opengl", "likeness"):
        print(f"OpenGL is {peer.device(options.gl)}.")

    for group in options.groups:
        views, sizes, bench.motion = GROUPS[group]
        views = [view for view in views if any(part in str(view) for part in options.only)]
        columns: list[Column] = [
            (f"{width}x{height}, {variant}", measure, (width, height), variant)
            for variant in variants
            for width, height in sizes
            if width in (options.widths or [width])
        ]
        if views and columns:
            print(f"\n## {group}")
            table(views, columns, chosen == "likeness")


if __name__ == "__main__":
    main()
