"""A task of your own, with domain randomisation: push a block to a goal on the tabletop.

Every episode has its own goal, mass, friction, colours, light and camera. A scripted policy plays,
and the last pictures of the episodes are saved.

    python examples/own_task.py --envs 16
"""

from __future__ import annotations

import argparse
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import mjsim
import mjsim.envs
from mjsim import MjSimBatch

Array = NDArray[Any]


class Push(mjsim.envs.Task):
    def __init__(self) -> None:
        model = mjsim.load_model_from_path(Path(mjsim.__file__).parent / "models/tabletop.xml")
        super().__init__(model, nsubsteps=10, max_episode_steps=100)
        self.block, self.goal = model.body("block").id, model.site("goal").id
        self.hand = model.body("left_finger").id

    def reset(self, batch: MjSimBatch, ids: Array, rng: mjsim.envs.Generators) -> None:
        model, geom = self.model, self.model.geom("block").id
        start = model.joint(model.body_jntadr[self.block]).qposadr[0]
        batch.qpos[ids, start : start + 2] = rng.uniform([0.195, -0.02], [0.21, 0])
        batch.expand("site_pos")[ids, self.goal, :2] = rng.uniform([0.18, 0.05], [0.2, 0.12])

        # Physics. A new mass changes constants that MuJoCo derives from it.
        scale = rng.uniform(0.5, 2, 1)
        batch.expand("body_mass")[ids, self.block] = model.body_mass[self.block] * scale[:, 0]
        batch.expand("body_inertia")[ids, self.block] = model.body_inertia[self.block] * scale
        batch.expand("geom_friction")[ids, :, 0] = model.geom_friction[:, 0] * rng.uniform(
            0.5, 1, 1
        )
        batch.set_const(ids)

        # Looks.
        batch.expand("geom_rgba")[ids, geom, :3] = rng.uniform(0, 1, 3)
        batch.expand("mat_rgba")[ids, :, :3] = rng.uniform(0.3, 1, (model.nmat, 3))
        batch.expand("light_diffuse")[ids, 0] = rng.uniform(0.3, 0.9, 3)
        batch.expand("cam_pos")[ids, 0] = model.cam_pos[0] + rng.normal(0, 0.03, 3)

    def observe(self, batch: MjSimBatch) -> dict[str, Array]:
        block = batch.xpos[:, self.block]
        return {
            "joints": batch.qpos[:, :6],
            "speeds": batch.qvel[:, :6],
            "to_block": block - batch.xpos[:, self.hand],
            "to_goal": batch.site_xpos[:, self.goal] - block,
        }

    def reward(self, batch: MjSimBatch) -> Array:
        return -np.linalg.norm(batch.site_xpos[:, self.goal] - batch.xpos[:, self.block], axis=1)

    def terminated(self, batch: MjSimBatch) -> Array:
        return batch.xpos[:, self.block, 2] < 0.3  # off the table


def sweep(step: int, seen: dict[str, Array]) -> Array:
    """Lowers the hand on the block's right, then turns for as long as the goal is to the left."""
    actions = np.zeros((len(seen["joints"]), 5))
    actions[:, 0] = (
        -0.2 if step < 35 else seen["joints"][:, 0] + seen["to_goal"][:, 1].clip(0, 0.05)
    )
    actions[:, 1] = np.interp(step, [5, 25], [0, 0.43])
    return actions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--envs", type=int, default=16, help="1 to 1024 (default: 16)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--picture", type=Path, default=Path("own_task.png"))
    args = parser.parse_args()
    if not 1 <= args.envs <= 1024 or args.seed < 0:
        parser.error("--envs must be between 1 and 1024, and --seed must not be negative")
    if args.picture.suffix.lower() != ".png" or not os.access(args.picture.parent, os.W_OK):
        parser.error("--picture must name a .png file in a folder that you can write to")

    envs = mjsim.envs.make_vec(
        Push(), args.envs, pixels=(128, 128), cameras="front", state=True, flatten=False
    )
    observations, _ = envs.reset(seed=args.seed)
    rewards = []
    start = time.perf_counter()
    for step in range(100):
        observations, reward, *_ = envs.step(sweep(step, observations))
        rewards.append(reward.mean())
    print(f"{100 * args.envs / (time.perf_counter() - start):,.0f} steps/s from 128x128 pixels")
    print(
        f"The block's mean distance from the goal: {-rewards[0]:.3f} m, then {-rewards[-1]:.3f} m"
    )

    pictures = observations["pixels"][:64]
    columns = int(len(pictures) ** 0.5)
    rows = pictures[: len(pictures) // columns * columns].reshape(-1, columns, 128, 128, 3)
    Image.fromarray(np.vstack([np.hstack(row) for row in rows])).save(args.picture)
    print(f"Saved {args.picture}")
    envs.close()


if __name__ == "__main__":
    main()
