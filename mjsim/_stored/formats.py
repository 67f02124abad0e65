"""The version of each kind of stored dict."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

# The version that is written of each format. Every earlier one is read too.
FORMATS = {
    "MjSimState": 2,
    "MjSim": 3,
    "MjSimBatch": 5,
    "environment": 3,
}


def check_format(kind: str, stored: Mapping[str, Any]) -> int:
    """Returns the version of what is stored, unless a later mjsim wrote it."""
    version = stored.get("format")
    if version not in range(1, FORMATS[kind] + 1):
        raise ValueError(
            f"This pickled {kind} has format version {version}, and this mjsim reads up to "
            f"version {FORMATS[kind]}. Upgrade mjsim."
        )
    return int(stored["format"])
