"""Collects pixel rollouts in Ray actors that each own a vector environment.

python examples/ray_rollouts.py --actors 4 --address 10.0.0.5:6379
"""

from __future__ import annotations

import argparse
import contextlib
import os
import pickle
import site
import socket
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import mjsim.envs

MAX_RESTORES = 3  # of one actor in one round


class Rollout(NamedTuple):
    reward: float
    episodes: int
    checksum: int  # of every picture and reward


class Worker:
    """Some environments, and the observations that their next actions answer."""

    def __init__(self, checkpoint: bytes) -> None:
        self.envs, self.observations = pickle.loads(checkpoint)

    def act(self, weights: NDArray[np.int64]) -> NDArray[np.float64]:
        """Your policy goes here. This one's sums are exact, so no machine rounds differently."""
        rows = self.observations.sum(axis=(2, 3), dtype=np.int64)
        return rows @ weights % 201 / 100 - 1

    def collect(self, seed: int, steps: int) -> tuple[Rollout, bytes]:
        """Returns a rollout, and the checkpoint from which another worker could go on."""
        shape = self.observations.shape[1], *self.envs.single_action_space.shape
        weights = np.random.default_rng(seed).integers(-100, 100, shape)
        reward, episodes, checksum = 0.0, 0, 0
        for _ in range(steps):
            self.observations, rewards, terminated, truncated, _ = self.envs.step(self.act(weights))
            reward += float(rewards.sum())
            episodes += int((terminated | truncated).sum())
            checksum = zlib.crc32(rewards, zlib.crc32(self.observations, checksum))
        return Rollout(reward, episodes, checksum), pickle.dumps((self.envs, self.observations))


def first_checkpoint(args: argparse.Namespace, index: int) -> bytes:
    options = {"threads": 1, "pixels": (84, 84), "action_repeat": 4, "autoreset_mode": "SameStep"}
    envs = mjsim.envs.make_vec(args.task, args.envs, **options)
    observations, _ = envs.reset(seed=args.seed + index * args.envs)
    return pickle.dumps((envs, observations))


def keep_ray_private(home: Path) -> None:
    """Confines the Ray that this process starts to loopback. Call it before `import ray`."""
    # Without this file Ray asks the clouds' metadata servers where it is, statistics or none.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(
        HOME=str(home),
        PYTHONUSERBASE=site.getuserbase(),
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # means loopback only, on Linux too
        RAY_USAGE_STATS_ENABLED="0",
    )


@contextlib.contextmanager
def cluster(address: str | None, cpus: int) -> Iterator[Any]:
    """Joins the cluster at `address`, or starts a private one. Yields `ray`."""
    with tempfile.TemporaryDirectory() as home:
        options: dict[str, Any] = {}
        if address is None:
            keep_ray_private(Path(home))
            options = {"num_cpus": cpus, "include_dashboard": False, "object_store_memory": 2**28}
        else:
            host, _, port = address.rpartition(":")
            try:  # Ray would retry for minutes
                socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
            except (OSError, ValueError, OverflowError) as error:
                raise ValueError(f"No Ray head answers at HOST:PORT {address}: {error}") from None
        import ray

        ray.init(address or "local", logging_level="ERROR", **options)
        # An orderly shutdown takes seconds, so Ctrl-C skips it. Ray's processes end with this one.
        try:
            yield ray
        except Exception:
            ray.shutdown()
            raise
        ray.shutdown()


def run_in_actors(args: argparse.Namespace, checkpoints: list[bytes]) -> Iterator[list[Rollout]]:
    with cluster(args.address, args.actors) as ray:
        if (cpus := ray.cluster_resources().get("CPU", 0)) < args.actors:
            raise ValueError(f"The cluster has {cpus:.0f} CPUs. Ask for no more --actors.")

        @ray.remote(num_cpus=1, scheduling_strategy="SPREAD")
        class Actor(Worker):
            def node(self) -> str:
                return ray.get_runtime_context().get_node_id()

        start = Actor.remote  # type: ignore[attr-defined]
        actors = [start(checkpoint) for checkpoint in checkpoints]
        nodes = set(ray.get([actor.node.remote() for actor in actors]))
        print(f"{len(actors)} actors on {len(nodes)} node(s)")

        def finish(index: int, call: Any, turn: int) -> Rollout:
            for _ in range(MAX_RESTORES):
                try:
                    rollout, checkpoints[index] = ray.get(call)
                    return rollout
                except ray.exceptions.RayActorError:
                    print(f"Actor {index} died. Restoring it from its pickled environments.")
                    actors[index] = start(checkpoints[index])
                    call = actors[index].collect.remote(turn, args.steps)
            raise RuntimeError(f"Actor {index} keeps dying. See its log in Ray's session folder.")

        for turn in range(args.rounds):
            if turn + 1 == args.kill:
                ray.kill(actors[0])
            calls = [actor.collect.remote(turn, args.steps) for actor in actors]
            yield [finish(index, call, turn) for index, call in enumerate(calls)]


def run_here(args: argparse.Namespace, checkpoints: list[bytes]) -> Iterator[list[Rollout]]:
    workers = [Worker(checkpoint) for checkpoint in checkpoints]
    for turn in range(args.rounds):
        yield [worker.collect(turn, args.steps)[0] for worker in workers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--task", default="dmc/cheetah-run")
    add("--actors", type=int, default=2)
    add("--envs", type=int, default=8, help="in each actor (default: 8)")
    add("--rounds", type=int, default=5)
    add("--steps", type=int, default=200, help="of each environment in a round (default: 200)")
    add("--seed", type=int, default=0)
    add("--address", metavar="HOST:PORT", help="a cluster's head (default: start a private one)")
    add("--kill", type=int, metavar="ROUND", help="kill an actor then, to show the recovery")
    add("--no-ray", action="store_true", help="do the same work in this process")
    args = parser.parse_args()
    if min(args.actors, args.envs, args.rounds, args.steps) < 1 or args.actors > 4096:
        parser.error("--actors (at most 4096), --envs, --rounds and --steps must be at least 1")
    if args.no_ray and (args.address or args.kill is not None):
        parser.error("--address and --kill need Ray. Leave out --no-ray")
    if args.kill is not None and not 1 <= args.kill <= args.rounds:
        parser.error(f"--kill must be a round from 1 to {args.rounds}")

    try:
        checkpoints = [first_checkpoint(args, index) for index in range(args.actors)]
        start = time.perf_counter()
        rounds = (run_here if args.no_ray else run_in_actors)(args, checkpoints)
        for number, rollouts in enumerate(rounds, 1):
            rewards, episodes, checksums = zip(*rollouts)
            rate = args.actors * args.envs * args.steps / (time.perf_counter() - start)
            print(
                f"Round {number}: reward {sum(rewards):.6f}, {sum(episodes)} episodes ended, "
                f"checksum {zlib.crc32(repr(checksums).encode()):08x}; {rate:,.0f} steps/s",
                flush=True,
            )
            start = time.perf_counter()
    except (ImportError, OSError, ValueError, RuntimeError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr, flush=True)
        os._exit(130)


if __name__ == "__main__":
    main()
