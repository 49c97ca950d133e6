"""Time–distance diagrams: trains as they ran and as booked, their blocking times, and conflicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from fishplate.lab.report.document import figures
from fishplate.lab.report.document.figures import COLOURS, INK, RED, Plot, text, with_gaps
from fishplate.lab.report.document.markup import Figure, Section, counted, listed, paragraph
from fishplate.lab.report.run.hold_ups import stands_for_others
from fishplate.lab.report.run.lines import Line, Passage, passages
from fishplate.lab.report.run.stairways import Stairways
from fishplate.lab.report.run.story import OTHERS, Story
from fishplate.lab.report.run.traces import Floats, Trace

FEW = 60
"""Fewer passages than this leave room for thick lines, and for rims on their blocking times."""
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
_NOTES = {
    "booked": "Dotted lines join the booked times, and a ring marks each.",
    "blocking times": (
        "Each shaded box is a section, from when it is locked for a train until it is released. "
        "Boxes overlap only where trains are on different tracks. Where they would be too small "
        "to see, they appear on zooming in."
    ),
    "stopped by a train": "A cross marks a conflict: there a train had to stand for another.",
}


def section(
    story: Story,
    traces: list[Trace],
    lines: list[Line],
    every: float,
    other: tuple[str, list[Trace]] | None,
) -> Section:
    """A diagram for each line. ``other`` is the title and the traces of a run to compare with."""
    title, stairways = "Time and distance", Stairways(story)
    diagrams = [_Diagram(story, line, stairways, other) for line in lines if line.passages]
    if not diagrams:
        return Section(title, [paragraph("No train moved.")])
    shown = {trace.get("name") for diagram in diagrams for trace in diagram.data}
    notes = [f"Drag to zoom. Each line is the front of a train, sampled every {every:g} s."]
    notes += [note for name, note in _NOTES.items() if name in shown]
    if other and text(other[0], 40) in shown:
        notes.append(f"Thin black lines show where the trains of {other[0]} ran otherwise.")
    if not story.results.blocks:
        notes.append("The blocking times are too many to draw: narrow --from and --until.")
    drawn = {passage.trace.train for line in lines for passage in line.passages}
    if missing := [t.train.label for t in traces if t.metres and t.train not in drawn]:
        notes.append(f"In no diagram: {listed(missing)}. Name one with --along to see its line.")
    first, *others = (diagram.figure() for diagram in diagrams)
    return Section(title, [first, paragraph(*notes), *others])


class _Diagram:
    """The traces of one line."""

    def __init__(
        self, story: Story, line: Line, stairways: Stairways, other: tuple[str, list[Trace]] | None
    ) -> None:
        self._story, self._line, self._few = story, line, len(line.passages) < FEW
        self._origin = min(float(passage.metres.min()) for passage in line.passages)
        self._length = max(float(passage.metres.max()) for passage in line.passages) - self._origin
        self._unit, self._unit_name = (1000.0, "km") if self._length >= 3000 else (1.0, "m")
        self._margin = max(self._length, 1.0) / (16 if self._few else 40)
        low, high = self._origin - self._margin, self._origin + self._length + self._margin
        self._stations = [each for each in line.stations(story.scenario) if low <= each[0] <= high]
        groups = self._groups()
        steps = {key: [stairways.boxes(each) for each in its] for key, its in groups.items()}
        self.data = [
            *(self._stairways(steps) if story.results.blocks else ()),
            *self._booked(),
            *(self._compared(*other) if other else ()),
            self._trace([], [], meta="chosen", line={"color": "#ffd54a", "width": 8}),
            *(self._paths(name, colour, its) for (name, colour), its in groups.items()),
            *self._conflicts(),
        ]

    def figure(self) -> Figure:
        """The plot, with its stations on the right."""
        story, line, names = self._story, self._line, [name for _, name in self._stations]
        start = max(min(passage.time[0] for passage in line.passages), story.start)
        x = story.clock.axis(start, max(passage.time[-1] for passage in line.passages))
        edges = np.array([-self._margin, self._length + self._margin]) / self._unit
        y = figures.axis(self._unit_name, range=edges.tolist(), showgrid=not names)
        layout: dict[str, Any] = {"meta": "diagram"}
        data = self.data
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
            data = [*data, self._trace([], [], yaxis="y2")]  # an axis needs a trace
        height = min(max(560 if len(line.passages) > 2 else 380, 140 + 19 * len(names)), 880)
        way = f"along the way of {line.train.label}"
        title = f"{names[0]} to {names[-1]}, {way}" if len(names) > 1 else f"A{way[1:]}"
        trains = counted(len({passage.trace.train for passage in line.passages}), "train")
        return Figure(title, figures.plot(data, height, x, y, **layout), f"({trains})")

    def _groups(self) -> dict[tuple[str, str], list[Passage]]:
        """The passages by name and colour. Trains with no colours of their own go by direction."""
        story, groups = self._story, defaultdict(list)
        ends = [f"towards {name}" for _, name in self._stations] if self._stations[1:] else []
        ways = {1: (ends or ["upwards"])[-1], -1: (ends or ["downwards"])[0]}
        for passage in self._line.passages:
            train = passage.trace.train
            group = story.group(train, train.trip_at(_midway(passage)))
            if list(story.colours) == [OTHERS]:
                groups[ways[passage.direction], COLOURS[passage.direction < 0]].append(passage)
            else:
                groups[group, story.colours[group]].append(passage)
        return groups

    def _paths(self, name: str, colour: str, its: list[Passage]) -> Plot:
        corners = [self._corners(passage) for passage in its]
        names, indexes = list[str | None](), list[int | None]()
        for passage, (times, _) in zip(its, corners, strict=True):
            train = passage.trace.train
            label = text(train.trip_at(_midway(passage))["name"] + train.suffix, 40)
            names += [*[label] * len(times), None]
            indexes += [*[train.index] * len(times), None]
        return self._trace(
            *zip(*corners, strict=True),
            name=text(name, 40),
            showlegend=True,
            legendrank=1,
            meta="paths",
            line={"color": colour, "width": 1.8 if self._few else 1.1},
            text=names,
            customdata=indexes,
            hoverinfo="all",
            hovertemplate=_HOVER.replace("UNIT", self._unit_name),
        )

    def _stairways(self, steps: dict[tuple[str, str], list[Floats]]) -> Iterator[Plot]:
        for number, ((_, colour), its) in enumerate(steps.items()):
            boxes, rgb = np.concatenate(its), ",".join(map(str, bytes.fromhex(colour[1:])))
            gaps = np.full((len(boxes), 1), np.nan)
            yield self._trace(
                [np.hstack([boxes[:, [0, 1, 1, 0, 0]], gaps]).ravel()],
                [np.hstack([boxes[:, [2, 2, 3, 3, 2]], gaps]).ravel()],
                name="blocking times",
                legendgroup="blocking times",
                showlegend=not number,
                meta="stairways",
                fill="toself",
                fillcolor=f"rgba({rgb},0.16)",
                line={
                    "color": f"rgba({rgb},0.5)",
                    "width": 0.5 if self._few else 0,
                    "simplify": False,
                },
            )

    def _booked(self) -> Iterator[Plot]:
        """The times that were booked at the stops that trains made on the line."""
        times, places, notes = [], [], list[str | None]()
        for passage in self._line.passages:
            train, time = passage.trace.train, passage.time
            due = [
                (stop[key], stop["distance"], f"{stop['name']}{train.suffix}", stop, word)
                for stop in train.stops_during(time[0], time[-1])
                for key, word in (("arrival_due", "at"), ("departure_due", "to leave"))
                if stop[key] is not None and stop["distance"] is not None
                if time[0] <= (stop[key.removesuffix("_due")] or stop[key]) <= time[-1]
            ]
            if due:
                times.append(np.array([each[0] for each in due]))
                places.append(passage.place(np.array([each[1] for each in due])))
                notes += [
                    text(
                        f"{name} due {word} {stop['station_name'] or stop['place'] or 'its start'}"
                    )
                    for _, _, name, stop, word in due
                ]
                notes.append(None)
        if times:
            rim = {"color": "#52606d", "width": 1 if self._few else 0.5}
            yield self._trace(
                times,
                places,
                name="booked",
                showlegend=True,
                mode="lines+markers",
                line=rim | {"dash": "dot", "width": 0.8},
                marker={"size": 6 if self._few else 2.5, "color": "white", "line": rim},
                text=notes,
                hoverinfo="x+text",
            )

    def _compared(self, title: str, traces: list[Trace]) -> Iterator[Plot]:
        if corners := [self._corners(passage) for passage in passages(self._line, traces)]:
            look = {"color": INK, "width": 0.9}
            name = text(title, 40)
            yield self._trace(*zip(*corners, strict=True), name=name, showlegend=True, line=look)

    def _conflicts(self) -> Iterator[Plot]:
        marks, stands = [], cache(lambda train: list(stands_for_others(self._story, train)))
        for passage in self._line.passages:
            time = passage.time
            for start, end, note in stands(passage.trace.train):
                if (began := max(start, time[0])) < min(end, time[-1]):
                    marks.append((began, np.interp(began, time, passage.metres), text(note)))
        if marks:
            times, places, notes = zip(*marks, strict=True)
            size, width = (8, 2.5) if len(marks) < FEW else (4.5, 1.1)
            yield self._trace(
                [np.array(times)],
                [np.array(places)],
                name="stopped by a train",
                showlegend=True,
                mode="markers",
                marker={"symbol": "x-thin", "size": size, "line": {"color": RED, "width": width}},
                text=[*notes, None],
                hoverinfo="x+text",
            )

    def _corners(self, passage: Passage) -> tuple[Floats, Floats]:
        """The times and places of the samples that a passage's shape needs."""
        time, metres = passage.time, passage.metres
        speeds = np.round(np.diff(metres) / np.maximum(np.diff(time), 1e-9) / BEND_MPS)
        stretches = np.floor(metres / (max(self._length, 1.0) / CORNERS))
        kept = np.ones(len(time), bool)
        kept[1:-1] = (np.diff(speeds) != 0) | (np.diff(stretches)[:-1] != 0)
        return time[kept], metres[kept]

    def _trace(self, times: Sequence[Floats], places: Sequence[Floats], **more: Any) -> Plot:
        """Lines through some lists of times and places."""
        points = {"x": self._story.clock(with_gaps(times)), "y": self._y(with_gaps(places))}
        return {"mode": "lines", "hoverinfo": "skip", "showlegend": False} | points | more

    def _y(self, metres: Floats | list[float]) -> list[float | None]:
        scaled = (np.asarray(metres) - self._origin) / self._unit
        return figures.numbers(scaled, 1 if self._unit == 1 else 4)


def _midway(passage: Passage) -> float:
    """When a train is half way through a passage."""
    run = passage.odometer
    return float(passage.time[np.searchsorted(run, (run[0] + run[-1]) / 2)])
