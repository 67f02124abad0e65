"""Puts `mujoco.Renderer` in our renderer's place: under a trained policy, and in the training.

python benchmarks/training_opengl.py dqn-0

It needs the run that benchmarks/training.py left in runs/. MUJOCO_GL defaults to osmesa.
"""

import argparse
import collections
import contextlib
import os
import sys
from pathlib import Path
from typing import Any

os.environ.setdefault("MUJOCO_GL", "osmesa")
ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "examples"))

import gymnasium  # noqa: E402
import mujoco  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402
import train_pixels  # noqa: E402
import training_log  # noqa: E402
from numpy.typing import NDArray  # noqa: E402
from PIL import Image  # noqa: E402
from tianshou.env import DummyVectorEnv  # noqa: E402
from train_pixels import CONTROL, ENVS, JUDGES, PIXELS, SIZE, STACK, TASK  # noqa: E402

import mjsim.envs  # noqa: E402

TIMED_STEPS = 20 * ENVS
WARM_UP = 4 * ENVS


class Redrawn(gymnasium.Wrapper[Any, Any, Any, Any]):
    """The example's environment, with every frame from `mujoco.Renderer`."""

    def __init__(self, renderer: mujoco.Renderer, **options: Any) -> None:
        self.source = mjsim.envs.make(TASK, **CONTROL, **options)
        super().__init__(self.source)
        self.observation_space = gymnasium.spaces.Box(0, 255, (STACK, SIZE, SIZE), np.uint8)
        self.renderer, self.data = renderer, mujoco.MjData(renderer.model)
        self.frames: collections.deque[NDArray[np.uint8]] = collections.deque(maxlen=STACK)

    def look(self, copies: int) -> NDArray[np.uint8]:
        self.data.qpos[:] = self.source.batch.qpos[0]
        mujoco.mj_fwdKinematics(self.renderer.model, self.data)
        self.renderer.update_scene(self.data, PIXELS["cameras"])
        grey = Image.fromarray(self.renderer.render()).convert("L")
        self.frames.extend([np.asarray(grey)] * copies)
        return np.stack(self.frames)

    def reset(self, **options: Any) -> Any:
        _, info = self.env.reset(**options)
        return self.look(STACK), info

    def step(self, action: Any) -> Any:
        _, *rest = self.env.step(action)
        return self.look(1), *rest


def make_renderer() -> mujoco.Renderer:
    return mujoco.Renderer(mjsim.envs.make(TASK).batch.model, SIZE, SIZE)


def episode_return(env: Redrawn, policy: training_log.Policy, seed: int) -> float:
    observation, _ = env.reset(seed=seed)
    total, ended = 0.0, False
    while not ended:
        observation, reward, terminated, truncated, _ = env.step(policy(observation[None])[0])
        total, ended = total + reward, terminated or truncated
    return total


def compare_returns(run: str, renderer: mujoco.Renderer) -> str:
    judges = mjsim.envs.make_vec(TASK, JUDGES, threads=1, **CONTROL, **PIXELS)
    agent = train_pixels.make_agent(run.split("-")[0], judges.single_action_space, ENVS)
    agent.policy.load_state_dict(torch.load(ROOT / "runs" / run / "policy.pt"))
    policy, env = train_pixels.greedy(agent), Redrawn(renderer)
    ours = training_log.evaluate(judges, policy)
    seeds = range(training_log.EVALUATION_SEED, training_log.EVALUATION_SEED + JUDGES)
    theirs = np.mean([episode_return(env, policy, seed) for seed in seeds])
    return f"| {run} | {ours:.0f} | {theirs:.0f} | {theirs / ours:.1%} |"


def training_rates(envs: Any, steps: int) -> NDArray[np.float64]:
    with contextlib.redirect_stdout(sys.stderr):
        _, log = train_pixels.train("dqn", TASK, envs, steps, seed=0, warm_up=WARM_UP)
    return training_log.rates([log.points[0], log.points[-1]])[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="*", metavar="RUN", help="pixel runs (default: dqn-0)")
    runs = parser.parse_args().runs or ["dqn-0"]
    for run in runs:
        if (
            run.startswith("ppo")
            or run.endswith("balance")
            or not (ROOT / "runs" / run / "policy.pt").exists()
        ):
            parser.error(f"runs/{run} has no policy for {TASK}. Run benchmarks/training.py")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)

    with make_renderer() as renderer:
        print("| Run | Return on our pictures | On `mujoco.Renderer`'s | Kept |\n|---|--:|--:|--:|")
        for run in runs:
            print(compare_returns(run, renderer), flush=True)

        ours = training_rates(train_pixels.make_envs(TASK, 1), 10 * TIMED_STEPS)
        makers = [lambda: Redrawn(renderer, max_episode_steps=train_pixels.PRACTICE[TASK])] * ENVS
        theirs = training_rates(DummyVectorEnv(makers), TIMED_STEPS)
    print("\n| DQN's training, drawn by | Steps/s | A whole run |\n|---|--:|--:|")
    for name, rates in (("mjsim", ours), ("`mujoco.Renderer`", theirs)):
        minutes = train_pixels.STEPS / rates / 60
        print("| {} | {:,.0f} ({:,.0f}) | {:.1f} ({:.1f}) min |".format(name, *rates, *minutes))
    print("| Ratio | {:.0f}x ({:.0f}x) | |".format(*ours / theirs))


if __name__ == "__main__":
    main()
