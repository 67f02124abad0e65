"""Trains Stable-Baselines3's PPO to keep a pendulum upright, from the state.

python examples/train_state.py --seed 1
"""

import argparse
from typing import Any

import numpy as np
import torch
import training_log
from numpy.typing import NDArray
from stable_baselines3 import PPO

import mjsim.envs

TASK = "gym/InvertedPendulum-v5"  # Gymnasium counts a return of 950 of 1,000 as solved
STEPS = 102_400
ENVS = 16
HORIZON = 64  # steps of each environment between updates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.set_defaults(algorithm="ppo")
    args = training_log.parse(parser, STEPS, least=ENVS * HORIZON)
    torch.set_num_threads(args.threads)

    envs = mjsim.envs.make_sb3(TASK, ENVS, threads=args.threads)
    judges = mjsim.envs.make_vec(TASK, 16, threads=1)
    agent = PPO(
        "MlpPolicy",
        envs,
        n_steps=HORIZON,
        batch_size=128,
        learning_rate=1e-3,
        policy_kwargs={"log_std_init": -1},
        seed=args.seed * ENVS,
        device="cpu",
    )

    def policy(observations: NDArray[Any]) -> NDArray[Any]:
        return agent.predict(observations, deterministic=True)[0]

    log = training_log.Log()
    log.watch("environment", envs, "step", "reset")
    log.watch(
        "buffer", agent.rollout_buffer, "add", "compute_returns_and_advantage", "_get_samples"
    )
    log.watch("learner", agent, "train")
    log.watch("learner", agent.policy, "forward")
    rounds = args.steps // (ENVS * HORIZON)
    marks = np.linspace(0, rounds, training_log.POINTS + 1).astype(int) * ENVS * HORIZON
    for mark in np.unique(marks).tolist():
        if mark:
            agent.learn(mark - agent.num_timesteps, reset_num_timesteps=False)
        log.record(mark, args.steps, lambda: training_log.evaluate(judges, policy))

    log.save(args.out, "ppo", drawing=0)
    torch.save(agent.policy.state_dict(), args.out / "policy.pt")
    training_log.film(TASK, {}, policy, args.out / "policy.mp4")
    print(f"Saved curves.png, policy.mp4, policy.pt and results.json in {args.out}.")


if __name__ == "__main__":
    with training_log.quiet_interrupt():
        main()
