"""Steps of eight cheetahs in each of several processes, with default threads and with one."""

import multiprocessing
import statistics
import time
from multiprocessing.synchronize import Barrier

import numpy as np

import mjsim.envs
from mjsim._core import cpus

ROUNDS, SECONDS, COUNT = 7, 0.5, 8


def work(barrier: Barrier, rates: "multiprocessing.Queue[dict[int | None, list[float]]]") -> None:
    envs = {n: mjsim.envs.make_vec("dmc/cheetah-run", COUNT, threads=n) for n in (None, 1)}
    actions = np.random.default_rng(0).uniform(-1, 1, (100, COUNT, 6))
    found: dict[int | None, list[float]] = {threads: [] for threads in envs}
    for _ in range(ROUNDS):
        for threads, env in envs.items():
            env.reset(seed=0)
            barrier.wait()
            start, steps = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - start) < SECONDS:
                for action in actions:
                    env.step(action)
                steps += len(actions) * COUNT
            found[threads].append(steps / elapsed)
    rates.put(found)


def main() -> None:
    print("| Processes | Default threads | `threads=1` | Ratio |\n|--:|--:|--:|--:|")
    for count in (1, cpus.available()):
        barrier = multiprocessing.Barrier(count)
        rates: multiprocessing.Queue[dict[int | None, list[float]]] = multiprocessing.Queue()
        for _ in range(count):
            multiprocessing.Process(target=work, args=(barrier, rates)).start()
        found = [rates.get() for _ in range(count)]
        default, one = (statistics.median(np.sum([f[n] for f in found], 0)) for n in (None, 1))
        print(f"| {count} | {default:,.0f} | {one:,.0f} | {default / one:.2f} |")


if __name__ == "__main__":
    main()
