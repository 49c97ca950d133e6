"""Making a network one-dimensional, for time–distance diagrams.

A line is the way that one train took, measured by its odometer. Any train that runs on or beside
that way is placed on it, so loops and double track fall on the same line.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fishplate.lab.report.run.story import Train
from fishplate.lab.report.run.traces import Floats, Trace
from fishplate.lab.report.run.ways import Way, Ways, onto, unit
from fishplate.lab.results.punctuality import sites
from fishplate.scenarios import Scenario

MOST_LINES = 6
BESIDE_M, BESIDE_CELLS = 80.0, 3.2
"""How far to the side of a line a track still belongs to it."""
ON_IT = 0.25
"""Within this share of that distance, a point counts as on the line, not just beside it."""
PARALLEL = 0.5
"""The least cosine between a line and a train on it."""
OVERRUN = 0.1
"""The share of its length by which a line goes straight on at each end, for trains that do."""


@dataclass(frozen=True)
class Passage:
    """Some samples of a train that runs along a line in one direction."""

    trace: Trace
    samples: slice
    metres: Floats
    """Along the line, for each sample."""
    direction: int

    @property
    def time(self) -> Floats:
        """Of each sample."""
        return self.trace.time[self.samples]

    @property
    def odometer(self) -> Floats:
        """The train's, at each sample."""
        return self.trace.odometer[self.samples]

    def place(self, odometer: Floats) -> Floats:
        """Where on the line the train is, or would be, at some readings of its odometer."""
        known = self.odometer
        beyond = odometer - np.clip(odometer, known[0], known[-1])
        placed: Floats = np.interp(odometer, known, self.metres) + self.direction * beyond
        return placed


@dataclass(eq=False)
class Line:
    """A polyline in metres, with the distance along the track at each of its points."""

    train: Train
    points: Floats
    metres: Floats
    beside: float
    passages: list[Passage] = field(default_factory=list)

    def encloses(self, points: Floats) -> NDArray[np.bool_]:
        """Which points are in the box round it. No others can be beside it."""
        low, high = self.points.min(axis=0) - self.beside, self.points.max(axis=0) + self.beside
        x, y = points.T
        inside: NDArray[np.bool_] = (x >= low[0]) & (x <= high[0]) & (y >= low[1]) & (y <= high[1])
        return inside

    def project(
        self, points: Floats, headings: Floats | None = None
    ) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """For each point: how far along, which way (0 if not beside it), and whether on it."""
        axis = int(np.ptp(self.points, axis=0).argmax())
        inside = np.flatnonzero(self.encloses(points))
        order = inside[np.argsort(points[inside, axis])]
        keys, across = points[order, axis], points[order, 1 - axis]
        best = np.full(len(points), self.beside)
        metres, directions = np.full(len(points), np.nan), np.zeros(len(points))
        starts, ends = self.points[:-1], self.points[1:]
        low, high = np.minimum(starts, ends) - self.beside, np.maximum(starts, ends) + self.beside
        first, last = (np.searchsorted(keys, edge[:, axis]) for edge in (low, high))
        units = unit(ends - starts)
        for i in np.flatnonzero(first < last).tolist():
            strip = slice(first[i], last[i])
            within = (across[strip] >= low[i, 1 - axis]) & (across[strip] <= high[i, 1 - axis])
            near = order[strip][within]
            share, gaps = onto(points[near], starts[i], ends[i])
            cosines = np.ones(len(near)) if headings is None else headings[near] @ units[i]
            nearer = (gaps < best[near]) & (abs(cosines) > PARALLEL)
            near = near[nearer]
            best[near], directions[near] = gaps[nearer], np.sign(cosines[nearer])
            metres[near] = self.metres[i] + share[nearer] * (self.metres[i + 1] - self.metres[i])
        return metres, directions, best < self.beside * ON_IT

    def stations(self, scenario: Scenario) -> list[tuple[float, str]]:
        """How far along it each station is that it passes, in order, with the station's name."""
        geometry, names = scenario.network.geometry, sites(scenario)
        platforms = [
            (s.id, geometry.point(spot)) for s in scenario.stations for spot in s.platforms
        ]
        points = np.array([point for _, point in platforms]).reshape(-1, 2) * geometry.scale
        found: dict[tuple[str, str], list[float]] = {}
        along, _, on_it = self.project(points)
        for (station, _), metres, counts in zip(platforms, along.tolist(), on_it, strict=True):
            if counts:
                found.setdefault(names[station], []).append(metres)
        return sorted((sorted(each)[len(each) // 2], name) for (_, name), each in found.items())


def choose_lines(traces: list[Trace], scenario: Scenario, along: Sequence[Train]) -> list[Line]:
    """Choose the lines to draw: those of ``along``, or else enough to cover the traffic."""
    layout = scenario.layout
    beside = BESIDE_CELLS * layout.cell if layout.kind == "drawing" else BESIDE_M
    moving = {trace.train: trace for trace in traces if trace.metres}
    lines, ways = list[Line](), Ways(traces, beside)
    undrawn = {train: trace.metres for train, trace in moving.items()}
    steps = cache(lambda train: np.diff(moving[train].odometer))
    wanted = [train for train in along if train in moving]
    while wanted or (not along and undrawn and len(lines) < MOST_LINES):
        train = wanted.pop(0) if along else max(undrawn, key=lambda t: round(undrawn[t]))
        undrawn.pop(train, None)
        if line := _line_of(train, ways.longest(moving[train]), beside):
            lines.append(line)
            line.passages += passages(line, traces)
            for passage in line.passages:
                if (drawn := passage.trace.train) in undrawn:
                    steps(drawn)[passage.samples.start : passage.samples.stop - 1] = 0
                    undrawn[drawn] = steps(drawn).sum()
                    if undrawn[drawn] <= 0.4 * passage.trace.metres:
                        del undrawn[drawn]
    for line in list(lines) if not along else ():
        if any(other is not line and _takes_in(other, line) for other in lines):
            lines.remove(line)
    return lines


def _takes_in(longer: Line, line: Line) -> bool:
    """Whether all of one line lies on another, apart from where it goes straight on at its ends."""
    points = line.points[1:-1]
    return bool(longer.encloses(points).all() and longer.project(points)[2].all())


def _line_of(train: Train, way: Way, beside: float) -> Line | None:
    """A way as a line, up to where it comes round to its own track."""
    points, metres = way
    spacing = max(metres[-1] / 600, min(beside / 3, metres[-1] / 20))
    if not spacing:
        return None
    marks = np.unique(np.floor(metres / spacing), return_index=True)[1]
    marks[-1] = len(metres) - 1
    points, metres = points[marks], metres[marks]
    apart = np.concatenate([[True], np.diff(points, axis=0).any(axis=1)])
    points, metres = points[apart], metres[apart]
    count = _until_it_returns(points, metres, beside)
    if count < 2:
        return None
    chords = np.diff(points, axis=0)
    bends = np.hypot(*np.diff(unit(chords), axis=0).T) * np.hypot(*chords[1:].T)
    beside = max(beside, float(np.max(bends, initial=0.0)) / 4)  # samples far apart cut corners
    if count < len(points):
        return Line(train, points[: count + 1], metres[: count + 1], beside)
    more = OVERRUN * metres[-1]
    first = points[0] + more * unit(points[0] - points[1])
    last = points[-1] + more * unit(points[-1] - points[-2])
    extended = np.concatenate([[-more], metres, [metres[-1] + more]])
    return Line(train, np.vstack([first, points, last]), extended, beside)


def _until_it_returns(points: Floats, metres: Floats, beside: float) -> int:
    """How many points come before the first that is back on the polyline, running parallel."""
    units = unit(np.diff(points, axis=0))
    for i in range(2, len(points)):
        earlier = int(np.searchsorted(metres, metres[i - 1] - 3 * beside))
        gaps = onto(points[i], points[:earlier], points[1 : earlier + 1])[1]
        if ((gaps < beside / 8) & (abs(units[:earlier] @ units[i - 1]) > 0.9)).any():
            return i
    return len(points)


def passages(line: Line, traces: list[Trace]) -> Iterator[Passage]:
    """Each run of some trains along a line."""
    if not traces:
        return
    ends = np.cumsum([0, *(len(trace.time) for trace in traces)])
    projected = line.project(
        np.concatenate([trace.points for trace in traces]),
        np.concatenate([trace.headings for trace in traces]),
    )
    length = float(np.ptp(line.metres))
    for n in np.flatnonzero(np.logical_or.reduceat(projected[1] != 0, ends[:-1])).tolist():
        trace = traces[n]
        metres, directions, on = (column[ends[n] : ends[n + 1]] for column in projected)
        near = np.flatnonzero(directions)
        run, heads = np.diff(trace.odometer[near]), directions[near]
        slip = abs(np.diff(metres[near]) - heads[1:] * run)
        joined = (heads[1:] == heads[:-1]) & (slip <= np.maximum(line.beside, run / 3))
        least = min(2 * line.beside, length / 20, trace.metres / 2)
        for part in np.split(near, np.flatnonzero(~joined) + 1):
            # A neighbouring line counts only if it runs beside this one for long.
            needed = least if on[part].any() else length / 2
            if len(part) > 1 and float(np.ptp(metres[part])) >= needed:
                samples = slice(int(part[0]), int(part[-1]) + 1)
                bridged = np.interp(trace.odometer[samples], trace.odometer[part], metres[part])
                yield Passage(trace, samples, bridged, int(directions[part[0]]))
