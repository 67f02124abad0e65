"""Trains tianshou's DQN, Rainbow or QR-DQN to swing up a pole from stacked frames alone.

python examples/train_pixels.py --algorithm rainbow --seed 1
"""

from __future__ import annotations

import argparse
import time
from typing import Any

import numpy as np
import torch
import training_log
from numpy.typing import NDArray
from tianshou.algorithm import DQN, QRDQN, RainbowDQN
from tianshou.algorithm.modelfree.c51 import C51Policy
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.modelfree.qrdqn import QRDQNPolicy
from tianshou.algorithm.optim import LRSchedulerFactoryLinear, TorchOptimizerFactory
from tianshou.data import Batch, Collector, PrioritizedVectorReplayBuffer, VectorReplayBuffer
from tianshou.env import BaseVectorEnv
from tianshou.utils.net.discrete import NoisyLinear
from tianshou.utils.torch_utils import policy_within_training_step
from torch import nn

import mjsim.envs

TASK = "dmc/cartpole-swingup"  # an episode's return is at most 1,000
# Control steps in a training episode, by task. The start teaches more than the rest.
PRACTICE = {TASK: 480, "dmc/cartpole-balance": 320}
CONTROL: dict[str, Any] = {"discrete_actions": 3, "action_repeat": 8}
SIZE, STACK = 32, 3
PIXELS: dict[str, Any] = {
    "pixels": (SIZE, SIZE),
    "cameras": "lookatcart",
    "grayscale": True,
    "channels_first": True,
    "frame_stack": STACK,
}

STEPS = 160_000
ENVS = 16
JUDGES = 10  # full-length episodes in an evaluation
UPDATES = 2  # after each step of all the environments
BATCH = 64
WARM_UP = 1_600  # random steps before learning
CAPACITY = 50_000
GAMMA = 0.97  # looks some three seconds ahead, which covers a swing
LEARNING_RATE = 1e-3
MAX_VALUE = CONTROL["action_repeat"] / (1 - GAMMA)
ATOMS = 32  # in Rainbow's and QR-DQN's distribution of returns


class Network(nn.Module):
    """A duelling network: each action's value, quantiles, or probabilities of values."""

    def __init__(self, algorithm: str, actions: int) -> None:
        super().__init__()
        self.algorithm, self.atoms = algorithm, 1 if algorithm == "dqn" else ATOMS
        linear = NoisyLinear if algorithm == "rainbow" else nn.Linear
        self.layers = nn.Sequential(
            nn.Conv2d(STACK, 32, 8, stride=4),
            nn.ReLU(),
            nn.Conv2d(32, 32, 3, stride=2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * 3 * 3, 128),
            nn.LayerNorm(128),
            nn.ReLU(),
            nn.Linear(128, 128),
            nn.ReLU(),
            linear(128, (1 + actions) * self.atoms),
        )

    def forward(self, obs: NDArray[np.uint8], state: Any = None, info: Any = None) -> Any:
        frames = torch.as_tensor(obs).float()
        # Motion is a faint change between frames, so it gets channels of its own.
        inputs = torch.cat([(frames[:, -1:] - 80) / 40, frames.diff(dim=1) / 30], dim=1)
        outputs = self.layers(inputs).view(len(obs), -1, self.atoms)
        value, advantages = outputs[:, :1], outputs[:, 1:]
        outputs = value + advantages - advantages.mean(dim=1, keepdim=True)
        if self.algorithm == "rainbow":
            return outputs.softmax(dim=2), state
        return (outputs * MAX_VALUE / 10).squeeze(2), state


def make_agent(algorithm: str, actions: Any, steps: int) -> Any:
    adam = TorchOptimizerFactory(torch.optim.Adam, lr=LEARNING_RATE, fused=True)
    parts: dict[str, Any] = {"model": Network(algorithm, int(actions.n)), "action_space": actions}
    learning: dict[str, Any] = {
        "optim": adam.with_lr_scheduler_factory(LRSchedulerFactoryLinear(UPDATES, steps, ENVS)),
        "gamma": GAMMA,
        "n_step_return_horizon": 3,
        "target_update_freq": 100,
    }
    if algorithm == "rainbow":
        policy = C51Policy(**parts, num_atoms=ATOMS, v_min=0, v_max=MAX_VALUE)
        return RainbowDQN(policy=policy, **learning)
    if algorithm == "qrdqn":
        return QRDQN(policy=QRDQNPolicy(**parts), num_quantiles=ATOMS, **learning)
    return DQN(policy=DiscreteQLearningPolicy(**parts), **learning)


def make_envs(task: str, threads: int) -> BaseVectorEnv:
    options = {**CONTROL, **PIXELS, "max_episode_steps": PRACTICE[task]}
    return mjsim.envs.make_tianshou(task, ENVS, threads=threads, **options)


def greedy(agent: Any) -> training_log.Policy:
    @torch.no_grad()
    def act(observations: NDArray[Any]) -> NDArray[Any]:
        return agent.policy.eval()(Batch(obs=observations, info={})).act

    return act


def train(
    algorithm: str, task: str, envs: BaseVectorEnv, steps: int, seed: int, warm_up: int = WARM_UP
) -> tuple[Any, training_log.Log]:
    np.random.seed(seed)
    torch.manual_seed(seed)
    envs.seed(seed * ENVS)
    agent = make_agent(algorithm, envs.action_space[0], steps)
    # The buffer stores obs_next: without it, the time limit would look like a standstill.
    buffer: Any = (
        PrioritizedVectorReplayBuffer(CAPACITY, ENVS, alpha=0.5, beta=0.5)
        if algorithm == "rainbow"
        else VectorReplayBuffer(CAPACITY, ENVS)
    )
    # The check for NaN would read the whole buffer at every call, ever more slowly as it fills.
    collector: Any = Collector(
        agent, envs, buffer, exploration_noise=True, raise_on_nan_in_buffer=False
    )
    collector.reset()
    collector.collect(n_step=warm_up, random=True)

    log = training_log.Log()
    log.watch("environment", envs, "step", "reset")
    log.watch("buffer", buffer, "add", "sample", "get")
    log.watch("learner", agent, "update")
    log.watch("learner", agent.policy, "forward")
    judges = mjsim.envs.make_vec(task, JUDGES, threads=1, **CONTROL, **PIXELS)
    with policy_within_training_step(agent.policy):
        agent.update(buffer, BATCH)  # compiles tianshou's kernels before the clocks start
        log.start()
        rounds = steps // ENVS
        marks = np.linspace(0, rounds, training_log.POINTS + 1).astype(int).tolist()
        for done in range(rounds + 1):
            if done in marks:
                log.record(done * ENVS, steps, lambda: training_log.evaluate(judges, greedy(agent)))
            if done == rounds:
                break
            agent.policy.set_eps_training(max(0.05, 1 - 5 * done / rounds))
            collector.collect(n_step=ENVS)
            for _ in range(UPDATES):
                agent.update(buffer, BATCH)
    return agent, log


def drawing_share(task: str) -> float:
    """One native call steps and draws, so this times the same steps with and without pixels."""
    seconds = []
    for options in ({}, PIXELS):
        envs = mjsim.envs.make_tianshou(task, ENVS, threads=1, **CONTROL, **options)
        envs.reset(seed=0)
        start = time.process_time()
        for actions in np.random.default_rng(0).integers(3, size=(100, ENVS)):
            envs.step(actions)
        seconds.append(time.process_time() - start)
    return 1 - seconds[0] / seconds[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--algorithm", choices=("dqn", "rainbow", "qrdqn"), default="dqn")
    parser.add_argument("--task", choices=PRACTICE, default=TASK, help=f"(default: {TASK})")
    args = training_log.parse(parser, STEPS, least=ENVS)
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)  # Adam's averages for dead units decay into slow numbers

    envs = make_envs(args.task, args.threads)
    agent, log = train(args.algorithm, args.task, envs, args.steps, args.seed)
    log.save(args.out, args.algorithm, drawing_share(args.task))
    torch.save(agent.policy.state_dict(), args.out / "policy.pt")
    filmed = {**CONTROL, **PIXELS, "camera_name": "fixed"}
    training_log.film(args.task, filmed, greedy(agent), args.out / "policy.mp4")
    print(f"Saved curves.png, policy.mp4, policy.pt and results.json in {args.out}.")


if __name__ == "__main__":
    with training_log.quiet_interrupt():
        main()
