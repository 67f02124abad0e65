"""Plays an episode for each line of input, for robosuite_episodes.py. It runs on Python 3.8 too.

    python robosuite_player.py TASK SIZE [free]

With `free`, contexts and frames cost nothing, as on an infinitely fast GPU.
"""

import sys
import time
import zlib
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "tests/accelerate"))

import robosuite_digests
from robosuite.environments import base


class FreeContext:
    offscreen = True

    def __init__(self, sim: Any, device_id: int) -> None:
        sim.forward()  # as the real one does, which moves the solver's warm start
        sim.add_render_context(self)
        self.vopt = mujoco.MjvOption()

    def render(self, **view: Any) -> None:
        pass

    def read_pixels(self, width: int, height: int, **outputs: Any) -> Any:
        return np.empty((height, width, 3), np.uint8)


def main(task: str, size: str, frames: str = "real") -> None:
    if frames == "free":
        base.MjRenderContextOffscreen = FreeContext
    robots = ["Panda"] * (2 if task.startswith("TwoArm") else 1)
    env = robosuite_digests.make(task, robots, size=int(size), hard_reset=size != "0")
    env.step(np.zeros(env.action_dim))  # which loads and compiles
    print("played", flush=True)
    for line in sys.stdin:
        low, high = env.action_spec
        actions = np.random.default_rng(0).uniform(low, high, (int(line), len(low)))
        start = time.perf_counter()
        env.reset()
        reset = time.perf_counter()
        for action in actions:
            env.step(action)
        seconds = reset - start, (time.perf_counter() - reset) / len(actions)
        print("played", *seconds, zlib.crc32(env.sim.data.qpos.tobytes()), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
