"""What all time–distance diagrams are drawn on, and with."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishplate.lab.report.document import figures
from fishplate.lab.report.document.figures import Clock, Plot, text, with_gaps

Floats = NDArray[np.float64]

FEW = 60
"""Fewer runs than this leave room for thick lines, and for rims on their blocking times."""
CORNERS = 80
"""A line has a point, which can be pointed at, at least so often along the diagram."""
BEND_MPS = 0.1

_STATION = {
    "type": "line",
    "xref": "paper",
    "layer": "below",
    "line": {"color": "#c3cad1", "width": 0.7},
}
_HOVER = "<b>%{text}</b><br>%{x} at %{y:.4~r} UNIT<extra></extra>"


class Run(NamedTuple):
    """The front of a train, as it runs along a line in one direction."""

    time: Floats
    metres: Floats
    label: str
    train: int
    """By which the page knows its train."""


class Sheet:
    """A line from ``origin`` for some ``length``, with room for so many ``runs``.

    Its distances are shown from ``zero``, which is by default the origin.
    """

    def __init__(
        self,
        clock: Clock,
        origin: float,
        length: float,
        runs: int,
        stations: Sequence[tuple[float, str]],
        zero: float | None = None,
    ) -> None:
        self._clock, self._length, self._runs = clock, length, runs
        self._zero = origin if zero is None else zero
        self.few = runs < FEW
        self._unit, self._unit_name = (1000.0, "km") if length >= 3000 else (1.0, "m")
        self._margin = max(length, 1.0) / (16 if self.few else 40)
        self._edges = origin - self._margin, origin + length + self._margin
        self._stations = [each for each in stations if self.shows(each[0])]
        self.stations = [name for _, name in self._stations]

    def shows(self, metres: float) -> bool:
        """Whether a place on the line is on the sheet."""
        return self._edges[0] <= metres <= self._edges[1]

    def title(self, train: str) -> str:
        """For the line that a train takes."""
        way, names = f"along the way of {train}", self.stations
        return f"{names[0]} to {names[-1]}, {way}" if len(names) > 1 else f"A{way[1:]}"

    def towards(self, direction: int) -> str:
        """A direction in words: 1 is up the sheet, and -1 down."""
        if len(self.stations) > 1:
            return f"towards {self.stations[-1 if direction > 0 else 0]}"
        return "upwards" if direction > 0 else "downwards"

    def plot(self, data: list[Plot], start: float, end: float) -> Plot:
        """Some traces between two times, with the stations on the right."""
        names, x = self.stations, self._clock.axis(start, end)
        edges = (np.array(self._edges) - self._zero) / self._unit
        y = figures.axis(self._unit_name, range=edges.tolist(), showgrid=not names)
        layout: dict[str, Any] = {"meta": "diagram"}
        if names:
            places = self._y([metres for metres, _ in self._stations])
            layout["shapes"] = [_STATION | {"x0": 0, "x1": 1, "y0": at, "y1": at} for at in places]
            layout["yaxis2"] = {
                "overlaying": "y",
                "matches": "y",
                "side": "right",
                "range": y["range"],
                "tickvals": places,
                "ticktext": [text(name, 44) for name in names],
                "showgrid": False,
                "zeroline": False,
                "automargin": True,
                "ticklabelstandoff": 11,
            }
            data = [*data, self.trace([], [], yaxis="y2")]  # an axis needs a trace
        height = min(max(560 if self._runs > 2 else 380, 140 + 19 * len(names)), 880)
        return figures.plot(data, height, x, y, **layout)

    def paths(self, name: str, colour: str, runs: Sequence[Run]) -> Plot:
        """The lines of some trains, which the page names."""
        corners = [self.corners(run.time, run.metres) for run in runs]
        names, indexes = list[str | None](), list[int | None]()
        for run, (times, _) in zip(runs, corners, strict=True):
            names += [*[text(run.label, 40)] * len(times), None]
            indexes += [*[run.train] * len(times), None]
        return self.trace(
            *zip(*corners, strict=True),
            name=text(name, 40),
            showlegend=True,
            legendrank=1,
            meta="paths",
            line={"color": colour, "width": 1.8 if self.few else 1.1},
            text=names,
            customdata=indexes,
            hoverinfo="all",
            hovertemplate=_HOVER.replace("UNIT", self._unit_name),
        )

    def boxes(
        self,
        boxes: Floats,
        colour: str,
        *,
        in_legend: bool,
        name: str = "blocking times",
        shade: float = 0.16,
    ) -> Plot:
        """Each row is from when to when a section is blocked, and its two ends."""
        rgb = ",".join(map(str, bytes.fromhex(colour[1:])))
        return self.trace(
            [],
            [],
            x=_outlines([*map(self._clock, boxes.T[:2])], (0, 1, 1, 0, 0)),
            y=_outlines([*map(self._y, boxes.T[2:])], (0, 0, 1, 1, 0)),
            name=name,
            legendgroup=name,
            showlegend=in_legend,
            meta="stairways",
            fill="toself",
            fillcolor=f"rgba({rgb},{shade})",
            line={"color": f"rgba({rgb},0.5)", "width": 0.5 if self.few else 0, "simplify": False},
        )

    def marks(
        self, name: str, symbol: str, colour: str, marks: Sequence[tuple[float, float, str]]
    ) -> Plot:
        """A symbol at each of some times and places, with a note for whoever points at it."""
        times, places, notes = zip(*marks, strict=True)
        size, width = (8, 2.5) if len(marks) < FEW else (4.5, 1.1)
        line = {"color": colour, "width": width}
        return self.trace(
            [np.array(times)],
            [np.array(places)],
            name=name,
            showlegend=True,
            mode="markers",
            marker={"symbol": symbol, "size": size, "color": "white", "line": line},
            text=[*map(text, notes), None],
            hoverinfo="x+text",
        )

    def corners(self, time: Floats, metres: Floats) -> tuple[Floats, Floats]:
        """The times and places of those samples of a run that its shape needs."""
        speeds = np.round(np.diff(metres) / np.maximum(np.diff(time), 1e-9) / BEND_MPS)
        stretches = np.floor(metres / (max(self._length, 1.0) / CORNERS))
        kept = np.ones(len(time), bool)
        kept[1:-1] = (np.diff(speeds) != 0) | (np.diff(stretches)[:-1] != 0)
        return time[kept], metres[kept]

    def trace(self, times: Sequence[Floats], places: Sequence[Floats], **more: Any) -> Plot:
        """Lines through some lists of times and places."""
        points = {"x": self._clock(with_gaps(times)), "y": self._y(with_gaps(places))}
        return {"mode": "lines", "hoverinfo": "skip", "showlegend": False} | points | more

    def _y(self, metres: Floats | list[float]) -> list[float | None]:
        scaled = (np.asarray(metres) - self._zero) / self._unit
        return figures.numbers(scaled, 1 if self._unit == 1 else 4)


def _outlines(edges: Sequence[Sequence[Any]], corners: Sequence[int]) -> list[Any]:
    """One coordinate of the ways round some boxes, from their two edges, with a gap after each."""
    step = len(corners) + 1
    points: list[Any] = [None] * (step * len(edges[0]) + 1)
    for corner, edge in enumerate(corners):
        points[corner:-1:step] = edges[edge]
    return points
