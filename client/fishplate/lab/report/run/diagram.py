"""Time–distance diagrams: trains as they ran and as booked, their blocking times, and conflicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from fishplate.engine.studies.booking import Booking
from fishplate.engine.studies.conflicts import Conflict, judge
from fishplate.engine.studies.day import Day
from fishplate.lab.output.conflicts import conflict_text
from fishplate.lab.report.document.figures import COLOURS, INK, RED, Plot, text
from fishplate.lab.report.document.markup import Figure, Section, counted, listed, paragraph
from fishplate.lab.report.document.sheet import Run, Sheet
from fishplate.lab.report.run.hold_ups import stands_for_others
from fishplate.lab.report.run.lines import Line, Passage, passages
from fishplate.lab.report.run.stairways import MOST_BLOCKS, Stairways
from fishplate.lab.report.run.story import OTHERS, Story
from fishplate.lab.report.run.traces import Trace
from fishplate.protocol.errors import BadArgument
from fishplate.protocol.text import clock_text

_NOTES = {
    "booked": "Dotted lines join the booked times, and a ring marks each.",
    "blocking times": (
        "Each shaded box is a section, from when it is locked for a train until it is released. "
        "Boxes overlap only where trains are on different tracks. Where they would be too small "
        "to see, they appear on zooming in."
    ),
    "stopped by a train": "A cross marks where a train had to stand for another.",
    "booked conflict": (
        "A diamond marks where two trains could not both keep time, even as booked. It is on the "
        "line of the one that would find its way taken."
    ),
}


def section(
    story: Story,
    traces: list[Trace],
    lines: list[Line],
    every: float,
    other: tuple[str, list[Trace]] | None,
) -> Section:
    """A diagram for each line. ``other`` is the title and the traces of a run to compare with."""
    title = "Time and distance"
    log = story.blocks
    stairways = Stairways(log, story.end) if log is not None and len(log) <= MOST_BLOCKS else None
    if not (lines := [line for line in lines if line.passages]):
        return Section(title, [paragraph("No train moved.")])
    booked, unmarked = list[Conflict](), ""
    try:
        if not story.keeps_time:
            booked = judge(Day(Booking(story.scenario, story.end))).conflicts
    except BadArgument as too_many:
        unmarked = f"Booked conflicts are not marked. {too_many}."
    diagrams = [_Diagram(story, line, stairways, booked, other) for line in lines]
    shown = {trace.get("name") for diagram in diagrams for trace in diagram.data}
    notes = [f"Drag to zoom. Each line is the front of a train, sampled every {every:g} s."]
    notes += [note for name, note in _NOTES.items() if name in shown] + [unmarked]
    if other and text(other[0], 40) in shown:
        notes.append(f"Thin black lines show where the trains of {other[0]} ran otherwise.")
    if stairways is None:
        notes.append("The blocking times are too many to draw: narrow --from and --until.")
    drawn = {passage.trace.train for line in lines for passage in line.passages}
    if missing := [t.train.label for t in traces if t.metres and t.train not in drawn]:
        notes.append(f"In no diagram: {listed(missing)}. Name one with --along to see its line.")
    first, *others = (diagram.figure() for diagram in diagrams)
    return Section(title, [first, paragraph(*notes), *others])


class _Diagram:
    """The traces of one line."""

    def __init__(
        self,
        story: Story,
        line: Line,
        stairways: Stairways | None,
        booked: Sequence[Conflict],
        other: tuple[str, list[Trace]] | None,
    ) -> None:
        origin = min(float(passage.metres.min()) for passage in line.passages)
        length = max(float(passage.metres.max()) for passage in line.passages) - origin
        sheet = Sheet(
            story.clock, origin, length, len(line.passages), line.stations(story.scenario)
        )
        self._story, self._line, self._sheet = story, line, sheet
        groups = self._groups()
        self.data = [
            *(self._stairways(groups, stairways) if stairways else ()),
            *self._booked(),
            *(self._compared(*other) if other else ()),
            sheet.trace([], [], meta="chosen", line={"color": "#ffd54a", "width": 8}),
            *(sheet.paths(*key, [*map(_run, its)]) for key, its in groups.items()),
            *self._booked_conflicts(booked),
            *self._stands(),
        ]

    def figure(self) -> Figure:
        """The plot, with its stations on the right."""
        its, sheet = self._line.passages, self._sheet
        start = max(min(passage.time[0] for passage in its), self._story.start)
        plot = sheet.plot(self.data, start, max(passage.time[-1] for passage in its))
        trains = counted(len({passage.trace.train for passage in its}), "train")
        return Figure(sheet.title(self._line.train.label), plot, f"({trains})")

    def _groups(self) -> dict[tuple[str, str], list[Passage]]:
        """The passages by name and colour. Trains with no colours of their own go by direction."""
        story, groups = self._story, defaultdict(list)
        for passage in self._line.passages:
            train = passage.trace.train
            group = story.group(train, train.trip_at(_midway(passage)))
            if list(story.colours) == [OTHERS]:
                groups[
                    self._sheet.towards(passage.direction), COLOURS[passage.direction < 0]
                ].append(passage)
            else:
                groups[group, story.colours[group]].append(passage)
        return groups

    def _stairways(
        self, groups: dict[tuple[str, str], list[Passage]], stairways: Stairways
    ) -> Iterator[Plot]:
        for number, ((_, colour), its) in enumerate(groups.items()):
            boxes = np.concatenate([stairways.boxes(each) for each in its])
            yield self._sheet.boxes(boxes, colour, in_legend=not number)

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
            rim = {"color": "#52606d", "width": 1 if self._sheet.few else 0.5}
            yield self._sheet.trace(
                times,
                places,
                name="booked",
                showlegend=True,
                mode="lines+markers",
                line=rim | {"dash": "dot", "width": 0.8},
                marker={"size": 6 if self._sheet.few else 2.5, "color": "white", "line": rim},
                text=notes,
                hoverinfo="x+text",
            )

    def _compared(self, title: str, traces: list[Trace]) -> Iterator[Plot]:
        sheet = self._sheet
        if corners := [
            sheet.corners(each.time, each.metres) for each in passages(self._line, traces)
        ]:
            look = {"color": INK, "width": 0.9}
            name = text(title, 40)
            yield sheet.trace(*zip(*corners, strict=True), name=name, showlegend=True, line=look)

    def _booked_conflicts(self, conflicts: Sequence[Conflict]) -> Iterator[Plot]:
        story, drawn = self._story, defaultdict[str, list[Passage]](list)
        for passage in self._line.passages:
            drawn[passage.trace.train.id].append(passage)
        own = [c for c in conflicts if c.time >= story.start and drawn.keys() & c.trains]
        points = np.array([each.site.at for each in own]).reshape(-1, 2)
        places, marks = self._line.project(points * story.scenario.network.geometry.scale)[0], []
        for conflict, metres in zip(own, places.tolist(), strict=True):
            trains = (story.train(name, conflict.time) or name for name in conflict.trains)
            names = (
                t if isinstance(t, str) else t.trip_at(conflict.time)["name"] + t.suffix
                for t in trains
            )
            if self._sheet.shows(metres):
                its = drawn[conflict.trains[1]] or drawn[conflict.trains[0]]
                spots = (_nearest(each, metres, conflict.time) for each in its)
                time, at = min(
                    spots, key=lambda spot: abs(spot[0] - conflict.time) + abs(spot[1] - metres)
                )
                note = (
                    f"As booked, at {clock_text(conflict.time)} {conflict_text(conflict, *names)}"
                )
                marks.append((time, at, note))
        if marks:
            yield self._sheet.marks("booked conflict", "diamond", RED, marks)

    def _stands(self) -> Iterator[Plot]:
        marks, stands = [], cache(lambda train: list(stands_for_others(self._story, train)))
        for passage in self._line.passages:
            time = passage.time
            for start, end, note in stands(passage.trace.train):
                if (began := max(start, time[0])) < min(end, time[-1]):
                    marks.append((began, np.interp(began, time, passage.metres), note))
        if marks:
            yield self._sheet.marks("stopped by a train", "x-thin", RED, marks)


def _nearest(passage: Passage, metres: float, time: float) -> tuple[float, float]:
    """When and where a train is nearest to a place. If it stands there, that is nearest a time."""
    run = np.maximum.accumulate(passage.direction * passage.metres)
    at = float(np.clip(passage.direction * metres, run[0], run[-1]))
    there = passage.time[abs(run - at) < 1e-3]
    when = np.clip(time, there[0], there[-1]) if len(there) else np.interp(at, run, passage.time)
    return float(when), passage.direction * at


def _run(passage: Passage) -> Run:
    train = passage.trace.train
    label = train.trip_at(_midway(passage))["name"] + train.suffix
    return Run(passage.time, passage.metres, label, train.index)


def _midway(passage: Passage) -> float:
    """When a train is half way through a passage."""
    run = passage.odometer
    return float(passage.time[np.searchsorted(run, (run[0] + run[-1]) / 2)])
