"""How cheetah-run scales with threads and environments, and the memory that it takes."""

import math
import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor

import env_runs as runs
from env_runs import CORES, print_row
from memory import resident_bytes

CHEETAH = "dmc/cheetah-run"
SIZE = (84, 84)
SECONDS = 3


def first_steps(count: int, threads: int, pixels: tuple[int, int] | None) -> runs.Run:
    """Replays the same steps, so that an environment's work is the same at every count."""
    envs = runs.make_ours(CHEETAH, count, threads, pixels=pixels, time_limit=math.inf)
    run = runs.vector_run(envs, runs.random_actions(envs.action_space, 4 if pixels else 20))
    start = envs.batch.state.copy()

    def again() -> float:
        envs.batch.state[:] = start
        return run()

    return again


def rates(count: int, threads: list[int], pixels: tuple[int, int] | None) -> list[float]:
    rivals = {str(number): first_steps(count, number, pixels) for number in threads}
    return list(runs.race(rivals, SECONDS).values())


def megabytes(count: int) -> tuple[float, float]:
    """The size of one observation, and the peak of resident memory beyond that and the imports."""
    before = resident_bytes()
    envs = runs.make_ours(CHEETAH, count, CORES, pixels=SIZE)
    for action in runs.random_actions(envs.action_space, 3):
        output = envs.step(action)[0].nbytes
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return output / 1e6, (peak - before - output) / 1e6


def main() -> None:
    counts = (64, 256, 1024, 4096)
    threads = sorted({1, CORES, *(2**i for i in range(CORES.bit_length()))})
    # First, since a child's peak begins at its parent's.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        memory = list(pool.map(megabytes, counts))
    titles = [f"{seen}, {n} thread{'s' * (n > 1)}" for seen in ("State", "Pixels") for n in threads]
    runs.print_heading(["Environments", *titles, "Pixels returned, MB", "Other memory, MB"])
    for count, sizes in zip(counts, memory, strict=True):
        print_row(f"{count:,}", *rates(count, threads, None), *rates(count, threads, SIZE), *sizes)


if __name__ == "__main__":
    main()
