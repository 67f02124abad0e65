"""What saving pictures needs: an encoder or an optional library, and a place to write."""

from __future__ import annotations

import importlib
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".webp")


def png(picture: NDArray[np.uint8]) -> bytes:
    """Encodes by hand, since the libraries for pictures are optional."""
    height, width, _ = picture.shape
    lines = np.pad(picture.reshape(height, -1), ((0, 0), (1, 0)))  # each begins with filter 0
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),  # 8-bit RGB
        b"IDAT" + zlib.compress(lines.tobytes()),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def library(name: str = "imageio.v3") -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            f"Saving videos and screenshots needs mjsim's video extra ({error}). "
            "Run `pip install imageio imageio-ffmpeg`."
        ) from error


def destination(path: str | os.PathLike[str]) -> Path:
    """Checks now that the file can be written later, and fixes it against a change of folder."""
    file = Path(path).absolute()
    if not file.parent.is_dir():
        raise FileNotFoundError(f"The folder {file.parent} does not exist. Create it first.")
    if file.is_dir():
        raise IsADirectoryError(f"{file} is a folder. Give the name of a file.")
    if not os.access(file if file.exists() else file.parent, os.W_OK):
        raise PermissionError(f"{file} cannot be written. Choose another place.")
    return file


def save_picture(path: str | os.PathLike[str], picture: NDArray[np.uint8]) -> None:
    file = destination(path)
    if file.suffix.lower() not in _PICTURES:
        raise ValueError(f"A picture's name must end in {', '.join(_PICTURES)}, not {file.name}.")
    file.write_bytes(library().imwrite("<bytes>", picture, extension=file.suffix.lower()))
