"""The members of a zip archive, and which of them MuJoCo takes for the model."""

from __future__ import annotations

import os
import zipfile
import zlib
from collections.abc import Container
from typing import IO

MAX_BYTES = 2 << 30


def read_members(source: str | IO[bytes]) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(source) as archive:
            # macOS adds a hidden twin of each file.
            entries = [
                entry
                for entry in archive.infolist()
                if entry.file_size and not os.path.basename(entry.filename).startswith("._")
            ]
            if sum(entry.file_size for entry in entries) > MAX_BYTES:
                raise ValueError(f"It holds more than {MAX_BYTES >> 30} GiB")
            return {entry.filename: archive.read(entry) for entry in entries}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise ValueError(
            f"The archive cannot be read: {error}. Unpack it, or save it again."
        ) from None


def main_member(path: str, members: Container[str]) -> str | None:
    """Looks where MuJoCo does, in its order."""
    stem = os.path.splitext(os.path.basename(path))[0]
    names = f"{stem}.xml", f"{stem}/{stem}.xml", "model.xml", f"{stem}/model.xml"
    return next((name for name in names if name in members), None)
