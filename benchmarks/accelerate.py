"""Times other people's programs with `mjsim run` and on OpenGL, and each front end's frame.

The first run installs their packages under build/, and robosuite compiles its controllers.
"""

import argparse
import functools
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import peer

import mjsim

TESTS = Path(__file__).parent.parent / "tests"
sys.path += [str(TESTS), str(TESTS / "accelerate")]

import stacks  # noqa: E402
from scenes.reference import psnr  # noqa: E402

_RANDOM = np.random.default_rng(0)


def median_step(moments: list[Any]) -> Any:
    """The reset and the first step load and compile, so they are left out."""
    return np.median([(m.wall_seconds, m.cpu_seconds) for m in moments[2:]], axis=0)


def whole_steps(words: list[str], gl: str, count: int) -> None:
    steps = 20 if peer.is_software(gl) else 50
    print(f"OpenGL is {peer.device(gl)}.\n")
    print("| A whole step | OpenGL | Accelerated | Ratio | By CPU time | Least dB | Median dB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for stack in stacks.REACH:
        if words and not any(word in stack.title for word in words):
            continue
        rounds = [
            [stacks.play(stack, 1, steps, on, gl=gl) for on in (True, False)] for _ in range(count)
        ]
        pairs = list(zip(*rounds[0], strict=True))
        assert all(a.state == b.state for a, b in pairs), "The physics differs."
        decibels = [
            psnr(a.pictures[name], b.pictures[name]) for a, b in pairs for name in b.pictures
        ]
        (wall, cpu), (plain_wall, plain_cpu) = (
            np.min([median_step(play) for play in side], 0) for side in zip(*rounds, strict=True)
        )
        print(
            f"| {stack.title} | {1e3 * plain_wall:.3g} ms | {1e3 * wall:.3g} ms "
            f"| {plain_wall / wall:.3g}x | {plain_cpu / cpu:.3g}x "
            f"| {min(decibels):.1f} | {np.median(decibels):.1f} |",
            flush=True,
        )


def frame_cost(physics: Any, states: list[Any], draw: Callable[[], object]) -> float:
    """Mean seconds of this thread for a frame of each state, moved so that none can be a copy."""
    total = 0.0
    for state in states:
        physics.set_state(state + _RANDOM.uniform(-1e-4, 1e-4, len(state)))
        physics.forward()
        start = time.thread_time()
        draw()
        total += time.thread_time() - start
    return total / len(states)


def front_ends() -> None:
    mjsim.accelerate()
    from dm_control import suite
    from gymnasium.envs.mujoco.mujoco_rendering import MujocoRenderer
    from robosuite.utils import binding_utils

    physics = suite.load("cheetah", "run", task_kwargs={"random": 0}).physics
    model, data, states = physics.model.ptr, physics.data.ptr, []
    for control in np.random.default_rng(0).uniform(-1, 1, (20, model.nu)):
        physics.set_control(control)
        physics.step(5)
        states.append(physics.get_state())

    def update_and_render(renderer: Any) -> None:
        renderer.update_scene(data, 0)
        renderer.render()

    robosuite = binding_utils.MjSim(model)
    robosuite.data._data = data
    binding_utils.MjRenderContextOffscreen(robosuite, device_id=-1)

    names = "`mjsim.Renderer` | `mujoco.Renderer` | dm_control | Gymnasium | robosuite"
    print(f"\n| A frame of cheetah, in µs | `sim.render` | {names} |\n|---|{'--:|' * 6}")
    for width, height in ((84, 84), (256, 256), (640, 480)):
        viewer = MujocoRenderer(model, data, width=width, height=height, camera_id=0)
        jobs: list[Callable[[], object]] = [
            functools.partial(mjsim.MjSim(model, data).render, width, height, camera_id=0),
            functools.partial(update_and_render, mjsim.Renderer(model, height, width)),
            functools.partial(update_and_render, mujoco.Renderer(model, height, width)),
            functools.partial(physics.render, height, width, 0),
            functools.partial(viewer.render, "rgb_array"),
            functools.partial(robosuite.render, width, height, camera_name=model.camera(0).name),
        ]
        rounds = [[frame_cost(physics, states, job) for job in jobs] for _ in range(15)]
        cells = " | ".join(f"{1e6 * seconds:.0f}" for seconds in np.median(rounds, axis=0))
        print(f"| {width}x{height} | {cells} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help='time only the rows with one of these; "cheetah" is the last table'
    )
    parser.add_argument("--rounds", type=int, default=3)
    peer.add_option(parser)
    options = parser.parse_args()
    os.environ.pop("LP_NUM_THREADS", None)  # Mesa gets every core
    whole_steps(options.words, options.gl, options.rounds)
    if not options.words or "cheetah" in options.words:
        front_ends()
