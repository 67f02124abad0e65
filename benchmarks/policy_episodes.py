"""Plays Metaworld's pick-place for policy.py, as any program would. It knows nothing of mjsim."""

import argparse
import pickle
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import metaworld
import numpy as np
from metaworld.policies import ENV_POLICY_MAP
from policy_network import ARM, SIZE, clone

TASK, CAMERA = "pick-place-v3", "corner4"
REPEAT, DECISIONS = 5, 20  # an episode ends at its success, or after 100 steps
TEST_STARTS, TRAINING_STARTS = range(200), range(10_000, 10_300)
NOISE = 0.15  # on the expert's motion, so that its demonstrations show how to recover
UPDATES = 3000


def make_env() -> Any:
    """As Metaworld's goal-observable class, but with a camera and a new start at each reset."""
    env = metaworld.ALL_V3_ENVIRONMENTS[TASK](
        render_mode="rgb_array", camera_name=CAMERA, width=SIZE, height=SIZE
    )
    env._partially_observable = env._freeze_rand_vec = False
    env._set_task_called = env.seeded_rand_vec = True
    del env.sawyer_observation_space
    return env


def succeeds(env: Any, start: int, act: Callable[[np.ndarray], np.ndarray]) -> bool:
    env.seed(start)
    observation, _ = env.reset()
    for _ in range(DECISIONS):
        action = np.clip(act(observation), -1, 1)
        for _ in range(REPEAT):
            observation, *_, info = env.step(action)
            if info["success"]:
                return True
    return False


def demonstrate(output: Path) -> None:
    env, expert, rng = make_env(), ENV_POLICY_MAP[TASK](), np.random.default_rng(0)
    warnings.filterwarnings("ignore", "Constant")  # that the expert's actions get clipped
    rows = []

    def act(observation: np.ndarray) -> np.ndarray:
        action = np.clip(expert.get_action(observation.copy()), -1, 1)
        rows.append((env.render().copy(), observation[:ARM].copy(), action))
        return action + rng.normal(0, NOISE, 4) * [1, 1, 1, 0]

    for start in TRAINING_STARTS:
        succeeds(env, start, act)
    env.close()
    images, arms, actions = map(np.array, zip(*rows, strict=True))
    np.savez(output, images=images, arms=arms, actions=actions)


def train(demonstrations: Path, output: Path, blank: bool) -> None:
    stored = np.load(demonstrations)
    images = np.zeros_like(stored["images"]) if blank else stored["images"]
    output.write_bytes(pickle.dumps(clone(images, stored["arms"], stored["actions"], UPDATES)))


def evaluate(policy_file: Path, output: Path, blank: bool) -> None:
    env, policy = make_env(), pickle.loads(policy_file.read_bytes())
    images: list[np.ndarray] = []

    def act(observation: np.ndarray) -> np.ndarray:
        images.append(np.zeros((SIZE, SIZE, 3), np.uint8) if blank else env.render().copy())
        return policy(images[-1], observation[:ARM])

    successes, first_images, frames = [], [], 0
    began = time.process_time()
    for start in TEST_STARTS:
        successes.append(succeeds(env, start, act))
        first_images.append(images[0])
        frames += len(images)
        images.clear()
    seconds = time.process_time() - began
    env.close()
    np.savez(output, successes=successes, first_images=first_images, frames=frames, seconds=seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["demonstrate", "train", "evaluate"])
    parser.add_argument("--blank", action="store_true", help="use black images")
    parser.add_argument("--source", type=Path, help="the demonstrations, or the policy")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    if options.job == "demonstrate":
        demonstrate(options.output)
    else:
        job = train if options.job == "train" else evaluate
        job(options.source, options.output, options.blank)
