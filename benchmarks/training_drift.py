"""Times the last tenth of a training run beside the first tenth of its twin, on one core.

A shared machine's speed wanders by more than the slowdown that is looked for. Two processes that
take turns on a core meet the same speed.
"""

import argparse
import contextlib
import itertools
import os
import re
import signal
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from training import RUNS, command, training_log

TENTH = training_log.POINTS // 10


@contextlib.contextmanager
def started(name: str) -> Iterator[subprocess.Popen[str]]:
    """Yields the run once its learning begins."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command(name, Path(folder)), stdout=subprocess.PIPE, text=True) as process,
    ):
        try:
            assert process.stdout
            next(line for line in process.stdout if " steps " in line)
            yield process
        finally:
            process.kill()


def next_tenth(process: subprocess.Popen[str]) -> float:
    """Its steps a second of processor time."""
    assert process.stdout
    found = (re.search(r"\(([\d,]+) a second", line) for line in process.stdout)
    rates = (float(match[1].replace(",", "")) for match in found if match)
    tenth = list(itertools.islice(rates, TENTH))
    if len(tenth) < TENTH:
        raise RuntimeError(f"A run ended early, with status {process.wait()}.")
    return statistics.harmonic_mean(tenth)


def compare(name: str) -> tuple[float, float]:
    with started(name) as young:
        young.send_signal(signal.SIGSTOP)
        with started(name) as old:
            for _ in range(9):
                next_tenth(old)
            young.send_signal(signal.SIGCONT)
            return next_tenth(young), next_tenth(old)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    names = parser.parse_args().runs
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("| Run | First tenth, steps/s | Last tenth | Last / first |\n|---|--:|--:|--:|")
    for name in names:
        first, last = compare(name)
        print(f"| {name} | {first:,.0f} | {last:,.0f} | {last / first:.0%} |", flush=True)


if __name__ == "__main__":
    main()
