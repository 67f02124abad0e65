"""`mjr_figure`: a plot of lines, with its title, ticks and legend, laid out as MuJoCo does."""

from __future__ import annotations

import re
from typing import Any

import mujoco
import numpy as np

from mjsim._accelerate import painting
from mjsim._accelerate.framebuffer import Array, Rect
from mjsim._core.release import VERSION
from mjsim.gl._cpu.backend import Font

_SHADOW = int(mujoco.mjtFont.mjFONT_SHADOW)
_MAX_TICKS = 20
_LEAST_RANGE = np.float32(1e-5)
_OVERHANG = 0.001  # of the plot, on each side


def _points(figure: Any, line: int) -> Array:
    return figure.linedata[line, : 2 * max(figure.linepnt[line], 0)].reshape(-1, 2)


def _ranges(figure: Any) -> Array:
    """Returns the least and the greatest value along each axis."""
    points = np.concatenate([_points(figure, line) for line in range(len(figure.linepnt))])
    ranges = figure.range.astype(np.float32)
    for limits, values in zip(ranges, points.T):
        values, is_given = values[np.isfinite(values)], limits[0] < limits[1]
        if len(values) and (figure.flg_extend or not is_given):
            values = np.append(values, limits) if is_given else values
            limits[:] = values.min(), values.max()
        lack = np.maximum(_LEAST_RANGE - (limits[1] - limits[0]), 0)
        limits += np.array([-0.5, 0.5], np.float32) * lack
    low, high = ranges[1]
    if high > low and VERSION >= (3, 4, 0):  # out to round numbers
        unit = np.float32(10) ** np.floor(np.log10(high - low))
        ranges[1] = np.floor(low / unit) * unit, np.ceil(high / unit) * unit
    if figure.flg_symmetric:
        ranges[1] = -abs(ranges[1]).max(), abs(ranges[1]).max()
    return ranges


def _tick_labels(pattern: str, limits: Array, count: int) -> list[bytes]:
    labels = []
    for value in np.linspace(limits[0], limits[1], min(count, _MAX_TICKS), dtype=np.float32):
        try:
            label = pattern % value
        except (TypeError, ValueError):  # it has no place for a number
            label = pattern
        labels.append(re.sub(r"(\.\d*[1-9])0+$|(?<=.)\.0*$", r"\1", label).encode())
    return labels


class Plot:
    """Draws one figure. `viewport` shrinks to the plot as the texts around it are placed."""

    def __init__(
        self, colors: Array, viewport: Rect, figure: Any, scale: int, smooth: bool
    ) -> None:
        self.viewport = viewport
        self._colors, self._figure, self._smooth = colors, figure, smooth
        self._font, self._outlined = Font(0, scale), Font(_SHADOW, scale)
        self._pad = self._font.height // 2
        self._ranges = _ranges(figure)
        self._has_grid = min(figure.gridsize) > 1

    def draw(self) -> None:
        figure, pad = self._figure, self._pad
        painting.fill(self._colors, self.viewport, figure.figurergba[:3], figure.figurergba[3])
        figure.xaxisdata[:], figure.yaxisdata[:] = self._ranges
        if min(self.viewport[2:]) < 2:
            return
        top, bottom = self._title(), self._x_label()
        if not self._shrink(0, bottom, 0, top):
            return
        left, bottom = self._ticks() if self._has_grid else (0, 0)
        if not self._shrink(left + pad, bottom + pad, pad, pad):
            return
        left, bottom, width, height = self.viewport
        figure.xaxispixel[:] = left, left + width - 1
        figure.yaxispixel[:] = bottom, bottom + height - 1
        painting.fill(self._colors, self.viewport, figure.panergba[:3], figure.panergba[3])
        self._grid()
        for line in reversed(np.flatnonzero(figure.linepnt)):
            self._curve(line, figure.linewidth)
        if figure.flg_selection:
            ends = np.array([(figure.selection, y) for y in self._ranges[1]])
            self._segments(self._shares(ends), 3, (1, 1, 1))
        if figure.flg_legend and min(width, height) < 2:
            return
        chosen = self._legend() if figure.flg_legend else figure.highlightid
        if 0 <= chosen < len(figure.linepnt):
            self._highlight(chosen)

    def _shrink(self, left: int, bottom: int, right: int, top: int) -> bool:
        x, y, width, height = self.viewport
        width, height = width - left - right, height - bottom - top
        if width > 0 and height > 0:
            self.viewport = x + left, y + bottom, width, height
        return width > 0 and height > 0

    def _write(self, text: bytes, x: float, y: float, color: Any, font: Font | None = None) -> None:
        left, bottom, width, height = self.viewport
        # MuJoCo stretches these coordinates by a pixel, and draws no text that starts outside.
        if 0 <= x < width - 1 + 1e-3 and 0 <= y < height - 1 + 1e-3 and min(width, height) > 1:
            x, y = x * width / (width - 1) + 1e-4, y * height / (height - 1) + 1e-4
            (font or self._font).write(self._colors, left + int(x), bottom + int(y), text, color)

    def _title(self) -> int:
        """Returns the height that it takes. Subplots' titles are parted by two or more spaces."""
        figure, font, title = self._figure, self._font, self._figure.title.encode()
        gaps = list(re.finditer(rb"  +", title))
        if figure.subplot > len(gaps):
            return 0
        start = gaps[figure.subplot - 1].end() if figure.subplot > 0 else 0
        own = re.split(rb"  | $", title[start:])[0]
        if not own:
            return 0
        _, _, width, height = self.viewport
        x, y = max(width // 2 - font.width(own) // 2, 0), height - self._pad - font.height
        # As much of the other titles as fits shows faintly.
        first = next(i for i in range(start + 1) if font.width(title[i:start]) <= x)
        faint_x, faint = x - font.width(title[first:start]), title[first:]
        while faint and faint_x + font.width(faint) >= width:
            faint = faint[:-1]
        self._write(faint, faint_x, y, 0.4 * figure.textrgb + 0.6 * figure.figurergba[:3])
        self._write(own, x, y, figure.textrgb)
        return font.height + self._pad

    def _x_label(self) -> int:
        label = self._figure.xlabel.encode()
        x = max(self.viewport[2] // 2 - self._font.width(label) // 2, 0)
        self._write(label, x, self._pad, self._figure.textrgb)
        return self._font.height + self._pad // 2 if label else 0

    def _ticks(self) -> tuple[int, int]:
        """Returns the room that the labels take on the left and below."""
        figure, font, pad = self._figure, self._font, self._pad
        across, up = (
            _tick_labels(pattern, limits, count) if shown else []
            for pattern, limits, count, shown in zip(
                (figure.xformat, figure.yformat),
                self._ranges,
                figure.gridsize,
                figure.flg_ticklabel,
            )
        )
        left = max(map(font.width, [figure.minwidth.encode(), *up])) + pad if up else 0
        bottom = font.height + pad if across else 0
        width, height = self.viewport[2] - 2 * pad - left, self.viewport[3] - 2 * pad - bottom
        grey = [figure.textrgb[0]] * 3
        for i, label in enumerate(across):
            halves = (i > 0) + (i == len(across) - 1)  # of its width that lie left of its tick
            x = pad + left - font.width(label) * halves // 2 + width * i / (len(across) - 1)
            self._write(label, x, pad, grey)
        for i, label in enumerate(up):
            y = pad + bottom - font.height // 2 + height * i / (len(up) - 1)
            self._write(label, left - font.width(label), y, grey)
        return left, bottom

    def _shares(self, points: Array) -> Array:
        """Turns data into 0..1 along each axis."""
        low, high = self._ranges.astype(np.float64).T
        with np.errstate(all="ignore"):
            return (points - low) / (high - low)

    def _pixels(self, shares: Array) -> Array:
        return (shares + _OVERHANG) / (1 + 2 * _OVERHANG) * self.viewport[2:]

    def _segments(self, shares: Array, width: float, color: Any, joined: bool = False) -> None:
        points = self._pixels(shares)
        step = 1 if joined else 2
        starts, ends = points[:-1:step], points[1::step]
        painting.lines(self._colors, self.viewport, starts, ends, width, color, self._smooth)

    def _grid(self) -> None:
        figure = self._figure
        for axis in (0, 1) if self._has_grid else ():
            places = np.linspace(0, 1, min(figure.gridsize[axis], _MAX_TICKS))
            ends = np.array([(place, end) for place in places for end in (0, 1)])
            self._segments(ends[:, ::-1] if axis else ends, figure.gridwidth, figure.gridrgb)

    def _curve(self, line: int, width: float) -> None:
        figure = self._figure
        shares = self._shares(_points(figure, line))
        self._segments(shares, width, figure.linergb[line], not figure.flg_barplot)

    def _legend(self) -> int:
        """Returns the line to highlight, which may be the one whose name is pointed at."""
        figure, font, pad = self._figure, self._font, self._pad
        left, bottom, width, height = self.viewport
        named = [(line, name) for line, name in enumerate(map(bytes, figure.linename)) if name]
        named = [(line, name) for line, name in named if line >= figure.legendoffset]
        rows = min(len(named), max((height - 2 * pad - 1) // font.height, 0))
        wide = max((font.width(name) for _, name in named[: rows + 1]), default=0)
        tall = rows * font.height
        if rows:
            x = max(round((width - 2 * pad - wide) * width / (width - 1)), 0)
            y = max(round((height - 2 * pad - tall) * height / (height - 1)), 0)
            box = left + x, bottom + y, width - x, height - y
            painting.fill(self._colors, box, figure.legendrgba[:3], figure.legendrgba[3])

        chosen = figure.highlightid
        pointer = getattr(figure, "highlight", (0, 0))  # in the bindings from MuJoCo 2.3.4 on
        inward = np.array([left + width, bottom + height]) - pad - pointer
        is_pointed_at = (inward >= 0).all() and (inward <= (wide, tall)).all()
        for row, (line, name) in enumerate(named[: max(rows, 1)]):
            x, y = width - pad - font.width(name), height - pad - (row + 1) * font.height
            self._write(name, x, y, figure.linergb[line], self._outlined)
            if is_pointed_at and row == inward[1] // font.height:
                chosen = line
        return chosen

    def _highlight(self, line: int) -> None:
        figure, points = self._figure, _points(self._figure, line)
        self._curve(line, 5 * figure.linewidth)
        if figure.flg_selection and len(points):
            x, y = points[np.argmin(abs(points[:, 0] - figure.selection))]
            corner = self._pixels(np.array([0.1, 0.1])).astype(int) + self.viewport[:2]
            text = f"( {x:.4g} : {y:.4g} )".encode()
            self._outlined.write(self._colors, corner[0], corner[1], text, figure.textrgb)
