"""Encodes frames as an MP4 or a GIF."""

from __future__ import annotations

import socket
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mjsim.gl._video import images

# FFmpeg converts by BT.601 and says nothing, while players take untagged video for BT.709.
_TO_BT709 = (
    "scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format=yuv420p,"
    "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1"
)


class Mp4:
    """Streams to imageio's FFmpeg.

    imageio's own writer ignores FFmpeg's failure, and its pipe stays open for as long as any
    forked worker lives. A socket can be ended for all of them.
    """

    max_fps = 1000

    def __init__(self, file: Path, width: int, height: int, fps: float) -> None:
        if width % 2 or height % 2:
            raise ValueError(f"An MP4 needs an even width and height, not {width}x{height}.")
        options = (
            f"-v error -y -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {fps} -i - "
            f"-vf {_TO_BT709} -c:v libx264 -crf 16 -preset veryfast -f mp4"
        )
        program = images.library("imageio_ffmpeg").get_ffmpeg_exe()
        self._file, self._command = file, [program, *options.split(), f"file:{file}"]
        self._encoder: subprocess.Popen[bytes] | None = None

    def _start(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._stream, far_end = socket.socketpair()
        self._stream.setblocking(True)
        with far_end:  # a session of its own lets it finish the file after Ctrl-C
            self._encoder = subprocess.Popen(
                self._command, stdin=far_end.fileno(), stderr=self._log, start_new_session=True
            )

    def add(self, frame: NDArray[np.uint8]) -> None:
        if self._encoder is None:
            self._start()
        try:
            self._stream.sendall(frame.data, socket.MSG_NOSIGNAL)
        except ConnectionError:
            self._check()
            raise

    def _check(self) -> None:
        if self._encoder is not None and (status := self._encoder.wait()):
            self._log.seek(0)
            reason = self._log.read(500).decode(errors="replace").strip() or f"status {status}"
            raise OSError(f"FFmpeg could not write {self._file} ({reason}). Check the free space.")

    def close(self) -> None:
        if self._encoder is not None:
            with self._stream, self._log:
                self._stream.shutdown(socket.SHUT_WR)
                self._check()


class Gif:
    max_fps = 50  # browsers slow down anything faster
    _MAX_BYTES = 2 << 30

    def __init__(self, file: Path, width: int, height: int, fps: float) -> None:
        self._write = images.library().imwrite
        self._file, self._fps = file, fps
        self._frames: list[NDArray[np.uint8]] = []

    def add(self, frame: NDArray[np.uint8]) -> None:
        if (len(self._frames) + 1) * frame.nbytes > self._MAX_BYTES:
            raise ValueError("A GIF is held in memory, and this one has 2 GiB. Record an MP4.")
        self._frames.append(frame.copy())

    def close(self) -> None:
        frames, self._frames = self._frames, []
        if not frames:
            return
        # A GIF counts in hundredths of a second. Rounding the ends keeps the total right.
        ends = 10 * np.round(100 / self._fps * np.arange(len(frames) + 1)).astype(int)
        durations = np.diff(ends).squeeze().tolist()  # a lone frame takes a number
        encoded = self._write("<bytes>", frames, extension=".gif", duration=durations, loop=0)
        self._file.write_bytes(encoded)


def format_of(file: Path) -> type[Mp4 | Gif]:
    formats: dict[str, type[Mp4 | Gif]] = {".mp4": Mp4, ".gif": Gif}
    if file.suffix.lower() not in formats:
        raise ValueError(f"A video's name must end in .mp4 or .gif, and {file.name} does not.")
    return formats[file.suffix.lower()]
