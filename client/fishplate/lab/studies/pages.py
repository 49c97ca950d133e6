"""The page that draws each answer about a timetable."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import singledispatch
from operator import itemgetter

from fishplate.engine.studies.capacity import Headway
from fishplate.engine.studies.conflicts import Conflict
from fishplate.engine.studies.legs import Journey, Line
from fishplate.lab.output.conflicts import conflict_text, overlap_text
from fishplate.lab.output.units import percent_text
from fishplate.lab.report.document.markup import (
    Column,
    Figure,
    Html,
    Section,
    counted,
    listed,
    paragraph,
    table,
)
from fishplate.lab.report.document.page import Page
from fishplate.lab.report.document.rules import rules, rules_list
from fishplate.lab.report.document.sheet import FEW
from fishplate.lab.studies.answer import Answer
from fishplate.lab.studies.capacity import Capacity
from fishplate.lab.studies.conflicts import Conflicts
from fishplate.lab.studies.diagrams import Diagram, span
from fishplate.lab.studies.path import Path
from fishplate.protocol.text import clock_text, duration_text

MOST_LINES = 6
MOST_ROWS = 1000
PAIRS_DRAWN = 3
"""Headways are drawn for each pair of the commonest so many kinds."""
AROUND_S = 600.0
"""How much of what comes before and after is drawn with a path, or in a crowd with a conflict."""
_BOXES = (
    "Drag to zoom. Each box is a section, from when a train needs it until another could have it."
)


@singledispatch
def draw(answer: Answer) -> Page:
    """The page of an answer."""
    raise NotImplementedError


@draw.register
def _conflicts(answer: Conflicts) -> Page:
    figures, undrawn = list[Figure](), answer.found
    for line in _lines(answer):
        own = [each for each in answer.found if each.overlaps[0][0] in line.sections]
        undrawn = [each for each in undrawn if each.overlaps[0][0] not in line.sections]
        figures.append(_conflicts_on(answer, line, own))
    notes = paragraph(
        _BOXES if figures else "No train moves.",
        "A diamond marks where a conflict begins, and red is where two trains need one section."
        * bool(answer),
        f"{counted(len(undrawn), 'conflict')} on other lines: see the table." * bool(undrawn),
    )
    sections = [Section("Time and distance", [*figures[:1], notes, *figures[1:]])]
    if answer:
        rows = [
            [clock_text(each.time), *answer.names(each), str(each.site), overlap_text(each.seconds)]
            for each in answer.found
        ]
        heads = ["Time", "First", "Second", "Section", "Overlap for"]
        sections.append(Section("Conflicts", _table(heads, rows, "Conflicts", (1, 2, 3))))
    return _page(answer, "conflicts", answer.lines()[0].rstrip(":.") + ".", sections)


def _lines(answer: Conflicts) -> Iterator[Line]:
    """The ways of the trains that have most conflicts not yet drawn, or else the longest way."""
    day, left = answer.day, answer.found
    numbers = {train.id: number for number, train in day.trains.items()}
    if not left:
        plans = (plan for plan in day.plans.values() if plan.ready >= answer.since)
        if plan := max(plans, key=lambda p: sum(s.move.run.length for s in p.stages), default=None):
            if (line := Line.along(day.booking, plan)).leg.metres:
                yield line
    for _ in range(MOST_LINES):
        if not left:
            return
        counts = Counter(each.overlaps[0][0] for each in left)
        plans = (day.plans[numbers[train]] for train in {t: None for c in left for t in c.trains})
        legs = (leg for plan in plans for leg in Journey.of(day.booking, plan).legs)
        best = max(legs, key=lambda leg: (sum(counts[s] for s in leg.tracks), round(leg.metres)))
        yield (line := Line(day.booking, best))
        rest = [each for each in left if each.overlaps[0][0] not in line.sections]
        left = rest if len(rest) < len(left) else []


def _conflicts_on(answer: Conflicts, line: Line, own: Sequence[Conflict]) -> Figure:
    day, booking = answer.day, answer.day.booking
    stairways = [
        line.stairway(leg) for leg in line.legs(day.plans.values(), answer.since, booking.until)
    ]
    start, end = span(stairways, answer.since)
    trains = counted(len({each.train for each in stairways}), "train")
    caption = f"({trains}, {counted(len(own), 'conflict')})"
    if len(stairways) >= FEW:
        caption += " Blocking times are drawn only near a train's conflicts."
        for train, boxes, _ in stairways:
            times = [each.time for each in own if day.trains[train].id in each.trains]
            boxes[:] = [
                b for b in boxes if any(b[0] - AROUND_S < t < b[1] + AROUND_S for t in times)
            ]
    diagram = Diagram(booking, line, stairways, (max(start, answer.since), min(end, booking.until)))
    marks = [
        (
            each.time,
            sum(line.sections[each.overlaps[0][0]]) / 2,
            conflict_text(each, *answer.names(each)),
        )
        for each in own
    ]
    overlaps = (overlap for each in answer.found for overlap in each.overlaps)
    diagram.mark(
        "conflict", marks, [(a, b, *line.sections[s]) for s, a, b in overlaps if s in line.sections]
    )
    return Figure(diagram.sheet.title(booking.labels[line.leg.train]), diagram.plot(), caption)


@draw.register
def _capacity(answer: Capacity) -> Page:
    booking, line, fullest = answer.day.booking, answer.usage.line, answer.fullest
    if not answer.usage.legs:
        return _page(answer, "capacity", answer.summary(), [])
    booked = [line.stairway(leg) for leg in answer.usage.legs]
    pushed = [
        line.stairway(leg, shift + answer.since, fullest.sections)
        for leg, shift in fullest.shifts.items()
    ]
    times = answer.since, max(answer.until, *(span(each, 0)[1] for each in (booked, pushed)))
    before = Diagram(booking, line, booked, times)
    after = Diagram(booking, line, pushed, times, extent=answer.extent(fullest.sections))
    rows = [
        [
            *(f"{metres / 1000:.1f}" for metres in answer.extent(each.sections)),
            f"{len(each.shifts):,}",
            duration_text(each.seconds),
            percent_text(each.seconds / (answer.until - answer.since)),
        ]
        for each in answer.stretches
    ]
    occupancy: list[Html | Figure] = [
        Figure("As booked", before.plot(), f"({before.sheet.title(answer.along)})"),
        paragraph(
            _BOXES,
            "The line is compressed in stretches, which end wherever trains overtake or meet.",
        ),
        Figure("Compressed", after.plot(), "(the fullest stretch)" * (len(rows) > 1)),
        *_table(["From km", "To km", "Trains", "Compressed", "Occupancy"], rows, "Stretches", ()),
    ]
    labels = list(answer.labels.values())
    rows = [
        [
            labels[each.first],
            labels[each.second],
            f"{each.seconds:,.1f} s",
            str(answer.sites[each.section]),
        ]
        for each in sorted(answer.found, key=lambda each: max(each.first, each.second))
    ]
    pairs = [
        _pair(answer, each) for each in answer.found if max(each.first, each.second) < PAIRS_DRAWN
    ]
    headways = _table(["First", "Second", "Headway", "Binds at"], rows, "Headways", (0, 1, 3))
    rows = [
        [answer.labels[kind], f"{len(trains):,}", listed([*map(booking.label, trains)])]
        for kind, trains in answer.kinds.items()
    ]
    sections = [
        Section("Occupancy", occupancy),
        Section("Headways", [*headways, *pairs]),
        Section("Kinds of train", _table(["Kind", "Trains", "Which"], rows, "Kinds", (0, 2))),
    ]
    return _page(answer, "capacity", answer.summary(), sections)


def _pair(answer: Capacity, headway: Headway) -> Figure:
    """Two kinds of train at their least headway."""
    line, labels = answer.usage.line, list(answer.labels.values())
    kinds = headway.first, headway.second
    first, second = (answer.examples[kind] for kind in kinds)
    stairways = [
        line.stairway(first)._replace(train=0),
        line.stairway(second, headway.shift)._replace(train=1),
    ]
    names = dict(enumerate(labels[kind] for kind in kinds))
    diagram = Diagram(
        answer.day.booking, line, stairways, span(stairways, 0), labels=names, picked=1
    )
    touch = (
        second.blocks[headway.section][0] + headway.shift,
        sum(line.sections[headway.section]) / 2,
    )
    diagram.mark("binds", [(*touch, str(answer.sites[headway.section]))])
    return Figure(
        f"{names[0]}, then {names[1]}", diagram.plot(), f"({headway.seconds:,.1f} s)", small=True
    )


@draw.register
def _path(answer: Path) -> Page:
    day, slot = answer.day, answer.slot or answer.alone
    line, figures = Line.along(day.booking, slot.plan), list[Figure]()
    earliest, latest = answer.window
    end = max(latest + slot.seconds, answer.arrive or 0.0)
    times = max(earliest - AROUND_S, day.booking.scenario.start), end + AROUND_S
    plans = [*day.plans.values(), *([slot.plan] if answer else [])]
    labels = day.booking.labels | {slot.plan.train: answer.train}
    stairways = [line.stairway(leg) for leg in line.legs(plans, *times)]
    diagram = Diagram(day.booking, line, stairways, times, labels=labels, picked=slot.plan.train)
    figures.append(Figure(diagram.sheet.title(answer.train), diagram.plot()))
    sections = [
        Section(
            "Time and distance", [*figures, paragraph(_BOXES, "The other trains are as booked.")]
        )
    ]
    if answer:
        sections.append(
            Section(
                "Calls",
                _table(["Stop", "Track", "Arrives", "Leaves"], answer.rows(), "Calls", (0, 1)),
            )
        )
    return _page(answer, f"a path for {answer.train}", answer.summary(), sections)


def _table(
    heads: list[str], rows: list[list[str]], label: str, words: tuple[int, ...]
) -> list[Html]:
    columns = [Column(head, itemgetter(k), k in words) for k, head in enumerate(heads)]
    more = [paragraph(f"These are the first {MOST_ROWS:,} of {len(rows):,}.")] * (
        len(rows) > MOST_ROWS
    )
    return [table(columns, rows[:MOST_ROWS], label), *more]


def _page(answer: Answer, subject: str, summary: str, sections: list[Section]) -> Page:
    signalling = {"Signalling": rules(answer.day.booking.scenario, with_seed=False)["Signalling"]}
    lead = [paragraph(summary), rules_list(signalling), *map(paragraph, answer.notes)]
    return Page.of(f"{answer.title}: {subject}", lead, sections)
