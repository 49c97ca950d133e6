"""A layout at one zoom, as an unbounded sheet of character cells."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from fishplate.protocol.replies import NetworkInfo
from fishplate.viewer.terminal.map.raster import Line, Polylines

Cell = tuple[int, int]
"""Column and row. On a drawing at full size these are its own x and y."""

MarkKind = Literal["switches", "signals", "signs", "crossings"]
_MARK_KINDS: tuple[MarkKind, ...] = "switches", "signals", "signs", "crossings"

METRES_PER_DEGREE = 111_195.0
_BRAILLE_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint8)


class Window(NamedTuple):
    """A rectangle of cells."""

    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width - 1

    @property
    def bottom(self) -> int:
        return self.top + self.height - 1

    def holds(self, cell: Cell) -> bool:
        return 0 <= cell[0] - self.left < self.width and 0 <= cell[1] - self.top < self.height

    def nearest(self, cell: Cell) -> Cell:
        """The cell itself if it is inside, else the nearest that is."""
        column, row = cell
        return min(max(column, self.left), self.right), min(max(row, self.top), self.bottom)

    def grown(self, columns: int, rows: int) -> "Window":
        """With a margin on every side."""
        left, top, width, height = self
        return Window(left - columns, top - rows, width + 2 * columns, height + 2 * rows)


class Shapes:
    """A network's geometry as arrays, which the sheets of all zooms share."""

    def __init__(self, network: NetworkInfo) -> None:
        self.network = network
        self.is_drawing = network["kind"] == "drawing"
        self.tracks = Polylines([track["points"] for track in network["tracks"]])
        self.footpaths = Polylines([path["points"] for path in network["footpaths"]])
        self.switches = {switch["id"]: switch for switch in network["switches"]}
        self.places = {
            kind: np.array([mark["at"] for mark in network[kind]], np.float64).reshape(-1, 2)
            for kind in _MARK_KINDS
        }
        points = np.concatenate([self.tracks.points, self.footpaths.points])
        self.corners: list[list[float]] = [points.min(axis=0).tolist(), points.max(axis=0).tolist()]

    def sheet(self, metres_per_column: float) -> "Sheet":
        """The sheet at a zoom. A drawing is never shown larger than it was drawn."""
        network = self.network
        if self.is_drawing:
            if metres_per_column <= network["cell"]:
                return DrawingSheet(self, network["cell"], (1.0, 1.0))
            shrink = network["cell"] / metres_per_column
            return Sheet(self, metres_per_column, (shrink, shrink))
        east = north = 1.0
        if network["kind"] == "geographic":
            latitude = (self.corners[0][1] + self.corners[1][1]) / 2
            east, north = METRES_PER_DEGREE * math.cos(math.radians(latitude)), METRES_PER_DEGREE
        metres_per_row = 2 * metres_per_column  # a character is twice as tall as it is wide
        return Sheet(self, metres_per_column, (east / metres_per_column, -north / metres_per_row))

    def zoom_to_fit(self, width: int, height: int) -> float:
        """The metres per column at which the whole layout just fits so many cells."""
        sheet = self.sheet(self.network["cell"])
        if self.is_drawing and sheet.extent.width <= width and sheet.extent.height <= height:
            return sheet.metres_per_column
        (x0, y0), (x1, y1) = self.corners
        columns, rows = abs((x1 - x0) * sheet.scale[0]), abs((y1 - y0) * sheet.scale[1])
        shrink = max(columns / max(width - 5, 1), rows / max(height - 3, 1))
        return sheet.metres_per_column * shrink


class Sheet:
    """A network at one zoom, with its track drawn in Braille dots, two by four to a cell."""

    def __init__(
        self, shapes: Shapes, metres_per_column: float, scale: tuple[float, float]
    ) -> None:
        self.shapes = shapes
        self.metres_per_column = metres_per_column
        self.scale = scale
        """Columns per unit of x, and rows per unit of y."""

    def cell(self, point: Sequence[float]) -> Cell:
        """The cell that a point of the layout lies in."""
        across, down = self.scale
        return math.floor(point[0] * across + 0.5), math.floor(point[1] * down + 0.5)

    def point(self, cell: Cell) -> tuple[float, float]:
        """The point of the layout in the middle of a cell."""
        return cell[0] / self.scale[0], cell[1] / self.scale[1]

    @cached_property
    def extent(self) -> Window:
        """The cells that the layout spans."""
        columns, rows = zip(*map(self.cell, self.shapes.corners), strict=True)
        left, top = min(columns), min(rows)
        return Window(left, top, max(columns) - left + 1, max(rows) - top + 1)

    def track(self, window: Window) -> dict[Cell, str]:
        """The character of each cell of track in a window."""
        _, x, y = self.shapes.tracks.dots(*self._grid(window))
        image = np.zeros((4 * window.height, 2 * window.width), np.uint8)
        image[y, x] = 1
        bits = np.einsum("rycx,yx->rc", image.reshape(-1, 4, window.width, 2), _BRAILLE_BITS)
        rows, columns = np.nonzero(bits)
        cells = zip((columns + window.left).tolist(), (rows + window.top).tolist(), strict=True)
        patterns = bits[rows, columns].tolist()
        return {cell: chr(0x2800 + dots) for cell, dots in zip(cells, patterns, strict=True)}

    def marks(self, kind: MarkKind, window: Window) -> list[int]:
        """Which of the network's switches, signals, signs or crossings are in a window."""
        cells = np.floor(self.shapes.places[kind] * self.scale + 0.5) - window[:2]
        inside = (cells >= 0) & (cells < window[2:])
        numbers: list[int] = np.flatnonzero(inside[:, 0] & inside[:, 1]).tolist()
        return numbers

    def cover(self, lines: Polylines, window: Window) -> Iterable[tuple[int, Cell]]:
        """The cells of a window that lines cross, in order along each, with the line's number."""
        numbers, x, y = lines.dots(*self._grid(window))
        columns, rows = (x >> 1) + window.left, (y >> 2) + window.top
        fresh = np.ones(len(numbers), bool)
        fresh[1:] = (np.diff(numbers) != 0) | (np.diff(columns) != 0) | (np.diff(rows) != 0)
        cells = zip(columns[fresh].tolist(), rows[fresh].tolist(), strict=True)
        return zip(numbers[fresh].tolist(), cells, strict=True)

    def follow(self, lines: Sequence[Line], window: Window) -> Iterable[tuple[int, Cell]]:
        """Like ``cover``, for lines that run along the track."""
        return self.cover(Polylines(lines), window)

    def _grid(self, window: Window) -> tuple[list[float], list[float], list[int]]:
        scale = [2 * self.scale[0], 4 * self.scale[1]]
        shift = [2 * (0.5 - window.left), 4 * (0.5 - window.top)]
        return scale, shift, [2 * window.width, 4 * window.height]


class DrawingSheet(Sheet):
    """A drawn layout at full size, shown in its own characters."""

    @cached_property
    def extent(self) -> Window:
        """From the cell (1, 1), so that the drawing stands as it does in its file."""
        rows = self.shapes.network["drawing"]
        right, bottom = max(map(len, rows)), len(rows)
        if not len(self.shapes.footpaths.points):
            return Window(1, 1, right, bottom)
        left, top = self.cell(self.shapes.footpaths.points.min(axis=0, initial=1).tolist())
        far = self.cell(self.shapes.footpaths.points.max(axis=0).tolist())
        return Window(left, top, max(right, far[0]) - left + 1, max(bottom, far[1]) - top + 1)

    def track(self, window: Window) -> dict[Cell, str]:
        left, top = max(window.left, 1), max(window.top, 1)
        rows = self.shapes.network["drawing"][top - 1 : max(window.bottom, 0)]
        return {
            (column, row): character
            for row, text in enumerate(rows, top)
            for column, character in enumerate(text[left - 1 : max(window.right, 0)], left)
            if character != " "
        }

    def follow(self, lines: Sequence[Line], window: Window) -> Iterable[tuple[int, Cell]]:
        """A line along the track is in those cells whose centres it passes through."""
        for number, line in enumerate(lines):
            for x, y in line:
                cell = round(x), round(y)
                if cell == (x, y) and window.holds(cell):
                    yield number, cell
