"""What `mjsim replay` tells its user while it runs."""

from __future__ import annotations

import sys
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, sys.stderr)


def bar(title: str, total: int, unit: str, **options: Any) -> Any:
    interval = 0.2 if sys.stderr.isatty() else 10  # a log keeps every line
    return tqdm(desc=title, total=total, unit=f" {unit}", mininterval=interval, **options)
