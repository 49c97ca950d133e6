"""What stands still in a window: track, footpaths, signs, and where each signal is drawn."""

import math
from typing import Any, NamedTuple

from fishplate.protocol.replies import SignInfo
from fishplate.viewer.terminal.map import styles
from fishplate.viewer.terminal.map.canvas import Canvas
from fishplate.viewer.terminal.map.sheet import Cell, DrawingSheet, MarkKind, Sheet, Window

SIGNS = {
    "speed_limit": "L",
    "stop": "S",
    "reverse": "R",
    "horn": "W",
    "decouple": "D",
    "auto_on": "A",
    "auto_off": "a",
}
CELLS_PER_MARK = 40
"""Off a drawing, switches and the like are left out where they would lie thicker than this."""
CELLS_PER_NAME = 150
BODIES_WITHIN_M = 150.0
"""At more metres per column than this, a train is one character."""

SAME_STATION_M = 1000
"""A feed has a stop for each direction or platform. Those of one name this near are one station."""


class Station(NamedTuple):
    """A station as it is labelled, with the cells of its platforms."""

    name: str
    ids: list[str]
    platforms: list[Cell]


class Backdrop:
    """The parts of the map that do not move. It is built once, and copied for each frame."""

    def __init__(self, sheet: Sheet, window: Window) -> None:
        self.sheet = sheet
        self.window = window
        self.is_drawing = isinstance(sheet, DrawingSheet)
        self.canvas = Canvas(window)
        for _, cell in sheet.cover(sheet.shapes.footpaths, window):
            self.canvas.put(cell, "·", styles.FOOTPATH)
        self.track = sheet.track(window)
        for cell, character in self.track.items():
            self.canvas.put(cell, character, styles.TRACK)

        self.switches: dict[str, Cell] = {
            switch["id"]: cell for switch, cell in self._legible("switches")
        }
        self.plain_track = self.track.keys() - self.switches.values()
        self.crossings = {each["id"]: cell for each, cell in self._legible("crossings")}
        self.signals: dict[str, tuple[Cell, Cell, str]] = {}
        """By id: its cell of track, the cell where it is drawn, and its arrow."""
        for signal, cell in self._legible("signals"):
            arrow = "▴▸▾◂"[round(signal["heading"] / 90) % 4]
            post = self._post(cell, signal["heading"], arrow, styles.FAINT)
            self.signals[signal["id"]] = cell, post, arrow
        self.signs: list[tuple[SignInfo, Cell, Cell]] = [
            (sign, cell, self._post(cell, sign["heading"] or 0.0, SIGNS[sign["kind"]], styles.SIGN))
            for sign, cell in self._legible("signs")
        ]
        self.stations = self._stations()
        """Those in view: the two that lie furthest out, and then from the largest down."""

    @property
    def fields(self) -> list[str]:
        """The frame fields that there is room to draw."""
        fields = ["x", "y", "closures", "platforms", "people"]
        if self.is_drawing:
            fields += ["vehicles", "route", "outlook"]
        elif self.sheet.metres_per_column <= BODIES_WITHIN_M:
            fields += ["vehicles", "body", "route", "outlook"]
        layers = {"switches": self.switches, "signals": self.signals, "barriers": self.crossings}
        return fields + [name for name, marks in layers.items() if marks]

    @property
    def region(self) -> list[float]:
        """What to subscribe to: the window, and around it the fronts of trains that reach in."""
        margin = math.ceil(1000 / self.sheet.metres_per_column)
        wide = self.window.grown(margin + 1, margin + 1)
        xs, ys = zip(*map(self.sheet.point, [wide[:2], (wide.right, wide.bottom)]), strict=True)
        return [min(xs), min(ys), max(xs), max(ys)]

    def _legible(self, kind: MarkKind) -> list[tuple[Any, Cell]]:
        """The marks of a kind that are in view, with their cells. None if they would hide track."""
        marks, numbers = self.sheet.shapes.network[kind], self.sheet.marks(kind, self.window)
        room = self.window.width * self.window.height / CELLS_PER_MARK
        if len(numbers) > room and not self.is_drawing:
            return []
        return [(marks[number], self.sheet.cell(marks[number]["at"])) for number in numbers]

    def _post(self, cell: Cell, heading: float, character: str, style: str) -> Cell:
        """Draw beside the track, on the driver's left if there is room, else on the track."""
        for turn in (-90, 90, -45, 45, -135, 135):
            angle = math.radians(heading + turn)
            post = cell[0] + round(math.sin(angle)), cell[1] - round(math.cos(angle))
            if self.canvas.is_free(post):
                break
        else:
            post = cell
        self.canvas.put(post, character, style)
        return post

    def _stations(self) -> list[Station]:
        by_name: dict[str, list[Station]] = {}
        reach = max(SAME_STATION_M / self.sheet.metres_per_column, 2)
        for stop in self.sheet.shapes.network["stations"]:
            if cells := list(filter(self.window.holds, map(self.sheet.cell, stop["platforms"]))):
                alike = by_name.setdefault(stop["name"], [])
                near = [each for each in alike if math.dist(each.platforms[0], cells[0]) < reach]
                if near:
                    near[0].ids.append(stop["id"])
                    near[0].platforms.extend(cells)
                else:
                    alike.append(Station(stop["name"], [stop["id"]], cells))
        found = [station for alike in by_name.values() for station in alike]
        by_row = sorted(found, key=lambda station: station.platforms[0][::-1])
        ends = by_row[:1] + by_row[-1:]
        found.sort(key=lambda station: (station not in ends, -len(station.platforms)))
        if not self.is_drawing:
            del found[self.window.width * self.window.height // CELLS_PER_NAME :]
        return found
