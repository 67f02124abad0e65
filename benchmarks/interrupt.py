"""Presses Ctrl-C in each long-running command, and times it until the process is gone.

python benchmarks/interrupt.py
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/training"))

from interrupts import COMMANDS, interrupt


def main() -> None:
    print("| Command | From Ctrl-C to the exit | Status |\n|---|--:|--:|")
    for command in COMMANDS:
        seconds, status, _ = interrupt(command)
        print(f"| `{command.split()[0]}` | {seconds:.2f} s | {status} |", flush=True)


if __name__ == "__main__":
    main()
