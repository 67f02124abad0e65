"""Times `sim.render` on one thread beside `mujoco.Renderer` on Mesa and MuJoCo Warp on the CPU."""

import os

os.environ["MUJOCO_GL"] = os.environ["PYOPENGL_PLATFORM"] = "osmesa"

import argparse
import contextlib
import importlib.util
import statistics
import time
from collections.abc import Callable, Iterator

import mujoco
import scenes

import mjsim

# Given a sim in a new state, readies what should not be timed and returns the drawing.
Painter = Callable[[mjsim.MjSim], Callable[[], object]]
Size = tuple[int, int]

GROUPS: dict[str, tuple[list[str], list[Size]]] = {
    "primitives": (scenes.PRIMITIVES, [(84, 84), (256, 256), (640, 480)]),
    "robots": (scenes.ROBOTS, [(84, 84), (224, 224)]),
}
_ROUNDS, _ROUND_SECONDS = 5, 0.08


@contextlib.contextmanager
def ours(scene: scenes.Scene, size: Size) -> Iterator[Painter]:
    yield lambda sim: lambda: sim.render(*size, camera_id=scene.camera)


@contextlib.contextmanager
def classic(scene: scenes.Scene, size: Size) -> Iterator[Painter]:
    scene.model.vis.global_.offwidth, scene.model.vis.global_.offheight = size
    with mujoco.Renderer(scene.model, size[1], size[0]) as renderer:

        def draw(sim: mjsim.MjSim) -> object:
            renderer.update_scene(sim.data, scene.camera)
            return renderer.render()

        yield lambda sim: lambda: draw(sim)


@contextlib.contextmanager
def warp(scene: scenes.Scene, size: Size) -> Iterator[Painter]:
    """Only its refit and its drawing are timed: not its kinematics, nor unpacking the pixels."""
    import mujoco_warp
    import warp as wp

    wp.config.log_level = wp.LOG_WARNING
    wp.set_device("cpu")
    source = scene.model.__copy__()
    source.opt.noslip_iterations = 0  # which it refuses, and which no picture shows
    model, data = mujoco_warp.put_model(source), mujoco_warp.make_data(source)
    context = mujoco_warp.create_render_context(
        source,
        cam_res=size,
        render_rgb=True,
        render_depth=False,
        use_shadows=bool(source.light_castshadow.any()),
        cam_active=[camera == scene.camera for camera in range(source.ncam)],
    )

    def draw() -> None:
        mujoco_warp.refit_bvh(model, data, context)
        mujoco_warp.render(model, data, context)

    def ready(sim: mjsim.MjSim) -> Callable[[], None]:
        data.qpos.numpy()[0] = sim.data.qpos
        mujoco_warp.fwd_kinematics(model, data)
        return draw

    yield ready


def frame_times(scene: scenes.Scene, painters: list[Painter]) -> list[float]:
    """Seconds a frame: the median of rounds taken in turn, with a new state for every frame."""
    sim = mjsim.MjSim(scene.model)
    rounds: list[list[float]] = [[] for _ in painters]
    for painter in painters:
        painter(sim)()
    for seed in range(_ROUNDS):
        for painter, means in zip(painters, rounds, strict=True):
            sim.reset()
            spent, frames = 0.0, 0
            for _ in scenes.motion(sim, 200, seed=seed):
                draw = painter(sim)
                start = time.perf_counter()
                draw()
                spent, frames = spent + time.perf_counter() - start, frames + 1
                if spent > _ROUND_SECONDS and frames > 1:
                    break
            means.append(spent / frames)
    return [statistics.median(means) for means in rounds]


def report(names: list[str], sizes: list[Size], with_warp: bool) -> None:
    titles = [f"{width}x{height}" for width, height in sizes]
    titles += [f"MuJoCo Warp, {titles[0]}"] * with_warp
    print(f"\n| Scene | {' | '.join(titles)} |\n|{'---|' * (1 + len(titles))}")
    ratios = []
    for name in names:
        scene = scenes.load(name)
        pairs = []
        for size, peer in [(size, classic) for size in sizes] + [(sizes[0], warp)] * with_warp:
            with ours(scene, size) as mine, peer(scene, size) as theirs:
                pairs.append(frame_times(scene, [mine, theirs]))
        ratios.append([other / own for own, other in pairs])
        cells = (
            f"{own * 1e3:.3f} / {other * 1e3:.1f} ms, {other / own:.0f}x" for own, other in pairs
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    means = (
        f"**{statistics.geometric_mean(column):.0f}x**" for column in zip(*ratios, strict=True)
    )
    print(f"| Geometric mean | {' | '.join(means)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--quick", action="store_true", help="only 84x84, beside mujoco.Renderer")
    options = parser.parse_args()
    has_warp = importlib.util.find_spec("mujoco_warp") is not None
    if not has_warp:
        print("MuJoCo Warp is left out: `pip install mujoco-warp` adds it.")
    for group in options.groups:
        names, sizes = GROUPS[group]
        report(names, sizes[:1] if options.quick else sizes, has_warp and not options.quick)


if __name__ == "__main__":
    main()
