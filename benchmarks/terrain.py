"""What it costs when the simulations of a batch differ in their terrain."""

from functools import partial

import numpy as np
from timing import best_of, shaking

import mjsim
import mjsim.envs

ESCAPE, COUNT, SIDE = "dmc/quadruped-escape", 8, 84


def main() -> None:
    env = mjsim.envs.make(ESCAPE)
    env.reset(seed=0)
    model = env.batch.get_sim(0).model
    equal, differing = (mjsim.MjSimBatch(model, COUNT, threads=1) for _ in range(2))
    differing.expand("hfield_size")[:, 0, 2] *= np.linspace(1, 1.1, COUNT)
    frames = [
        shaking(b.model, partial(b.render, SIDE, SIDE, camera_id=0)) for b in (equal, differing)
    ]
    same, other = best_of(frames, 20)

    pools = [mjsim.envs.make_vec(ESCAPE, COUNT, threads=n, pixels=(SIDE, SIDE)) for n in (1, 2)]
    one, two = best_of([envs.reset for envs in pools], 10)

    print("| Measure | Result |\n|---|--:|")
    print(f"| A frame with differing `hfield_size`, against equal | {other / same:.2f}x the time |")
    print(f"| A reset, with its new terrain and first frame | {1000 * one / COUNT:.0f} ms |")
    print(f"| Resets on two threads, against one | {one / two:.2f}x as fast |")


if __name__ == "__main__":
    main()
