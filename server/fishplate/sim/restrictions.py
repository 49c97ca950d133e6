"""Reasons to refuse track that is free: held signals, red ranges, closures, switches and slopes."""

from collections.abc import Iterable, Iterator

from fishplate.sim import interlocking, motion
from fishplate.sim.elements import Character, Element
from fishplate.sim.railway import Railway
from fishplate.sim.train import Train, Wait, reached
from fishplate.track import TOUCH_M, Pose, Span

LEAST_BRAKING_MPS2 = 0.01
"""A train whose brakes leave less than this on a slope cannot be held on it."""


def signal_against(rail: Railway, train: Train, index: int) -> Wait | None:
    """Why the signal before an element of a train's path may not clear, if there is a reason.

    If a red range is clear, the train looks at it again while it can still stop.
    """
    signal = train.path[index - 1].signal
    if signal in rail.books.held:
        return Wait("signal_held", (), signal)
    if signal not in rail.books.red_ranges:
        return None
    spans = _range_ahead(rail, train, index)
    wait = range_against(rail, train, signal, spans)
    if wait is None:
        short = rail.scenario.auto_drive.stop_short * rail.network.layout.cell
        last_look = train.ends[index - 1] - train.limit**2 / 2 / train.brake - max(short, 1.0)
        if last_look > reached(train.state(rail.clock.now)[0]):
            rail.mark(train, last_look, "red_range", signal)
    for way, _, _ in spans[:-1] if wait else ():
        if way ^ 1 in rail.network.switches:  # another train may leave it lying the other way
            interlocking.await_release(rail, train, interlocking.switch_section(rail, way ^ 1))
    return wait


def _range_ahead(rail: Railway, train: Train, index: int) -> list[Span]:
    """The red range of the signal before an element of a train's path, the way that it will go."""
    before, ways = train.path[index - 1], interlocking.ways_entered
    chosen = ways(train.path[index:]) + train.chosen[len(ways(train.path[train.granted :])) :]
    spans = interlocking.spans_ahead(rail, Pose(before.way, before.end), chosen)
    return list(interlocking.within(spans, rail.books.red_ranges[before.signal]))


def range_against(rail: Railway, train: Train, signal: int, spans: Iterable[Span]) -> Wait | None:
    """Whom a train must wait for in some of a signal's red range. It is woken when they have gone.

    The train that it is to couple to does not count: it is called on past the signal.
    """
    for other, section, gone_at in vehicles_on(rail, spans, head_on=True):
        if other is not train and other.number != train.partner:
            rail.wait_for(section, train)
            rail.mark(other, gone_at, "release", section)
            return Wait("red_range", (other.number,), signal)
    return None


def vehicles_on(
    rail: Railway, spans: Iterable[Span], *, head_on: bool = False
) -> Iterator[tuple[Train, int, float]]:
    """The trains on some spans, nearest first; with ``head_on``, also those cleared to come there.

    With each: a section that it holds, and a position before which it will not have left the span.
    """
    network, now = rail.network, rail.clock.now
    for span in spans:
        for section in rail.signalling.sections_of(*span):
            found = []
            for train, _ in interlocking.occupants(rail, section):
                s = train.state(now)[0]
                covered = list(train.spans(s - train.length, s))
                if head_on and span[0] ^ 1 in train.ways:
                    covered += (c for c in train.spans(s, train.authority) if c[0][0] != span[0])
                if parts := [part for part in covered if network.overlap(part[0], span)]:
                    nearest = min(network.as_way(own, span[0])[1] for own, _ in parts)
                    own, own_end = parts[-1]
                    past = max(own[2] - network.as_way(span, own[0])[2], 0.0)
                    found.append((nearest, train.number, own_end - past + train.length))
            for _, number, gone_at in sorted(found):
                yield rail.by_number[number], section, gone_at


def approaching(rail: Railway, signal: int) -> Iterator[tuple[Train, int]]:
    """The trains with authority to a signal or past it, each with its element that ends there."""
    for pose in rail.signalling.signals[signal].poses:
        approach = rail.signalling.sections_of(pose.way, pose.along - 1e-3, pose.along)
        for train in interlocking.others_in(rail, approach, None):
            s = train.state(rail.clock.now)[0]
            for i in range(train.index_at(s), train.granted):
                if train.path[i].signal == signal and train.ends[i] > s - TOUCH_M:
                    yield train, i


def put_back(rail: Railway, signals: Iterable[int]) -> None:
    """Take back authority past those of some signals that are at red, from trains that can stop."""
    for signal in signals:
        for train, i in list(approaching(rail, signal)):
            if i + 1 < train.granted and signal_against(rail, train, i + 1):
                stop_short(rail, train, train.ends[i])


def look_again(rail: Railway, train: Train) -> None:
    """Put back the signals ahead of a train whose red ranges others have run into."""
    ahead = train.path[train.index_at(train.state(rail.clock.now)[0]) : train.granted - 1]
    put_back(rail, [element.signal for element in ahead if element.signal in rail.books.red_ranges])


def stop_short(rail: Railway, train: Train, s: float) -> bool:
    """End a train's authority at a position, if it can stop there."""
    if motion.stopping_point(train, *train.state(rail.clock.now)) > s + TOUCH_M:
        return False
    if s < train.authority - TOUCH_M:
        train.chosen = []
    interlocking.retract(rail, train, s)
    if train.step is None:
        interlocking.cut(rail, train)
    return True


def is_closed(rail: Railway, span: Span) -> bool:
    """Whether any of a span is closed."""
    closed = rail.books.closed.get(span[0] >> 1, ())
    return any(rail.network.overlap(span, part) for part in closed)


def too_steep(rail: Railway, train: Train, span: Span) -> bool:
    """Whether a span has a slope on which the train's brakes could not hold it."""
    return train.traction.forces and bool(_runaway(train, rail.surveyor.changes(span, None)[0]))


def _runaway(train: Train, changes: Iterable[tuple[float, Character]]) -> Wait | None:
    for _, (_, grade, mu) in changes:
        if train.traction.braking(grade, mu) < LEAST_BRAKING_MPS2:
            return Wait("steep", (), round(grade * 1e6))
    return None


def manual_against(rail: Railway, before: int, after: int) -> int | None:
    """The toe of a manual switch that does not lie for a pass between two ways."""
    books = rail.books
    for toe, leg in interlocking.switches_passed(rail, before, after):
        if toe in books.manual and books.lies.get(toe, 0) != leg:
            return toe
    return None


def track_against(rail: Railway, train: Train, element: Element) -> Wait | None:
    """Why an element may not be granted to a train, whoever holds or has claimed its section."""
    books = rail.books
    if books.closed and is_closed(rail, element.span):
        return Wait("closed")
    if element.joins >= 0 and books.manual:
        toe = manual_against(rail, element.joins, element.way)
        if toe is not None:
            return Wait("manual_switch", (), toe)
    if element.changes and train.traction.forces and (wait := _runaway(train, element.changes)):
        return wait
    if element.call_on or element.section in books.shared:
        for other, _ in interlocking.occupants(rail, element.section):
            if other is not train and _in_the_way(rail, other, element):
                interlocking.await_release(rail, train, element.section)
                rail.wait_for(~other.number, train)
                return Wait("occupied", (other.number,), element.section)
    return None


def _in_the_way(rail: Railway, other: Train, element: Element) -> bool:
    """Whether a train that shares an element's section is on it, or over its junction."""
    s = other.state(rail.clock.now)[0]
    tail = s - other.length
    if any(
        rail.network.overlap(span, element.span) for span, _ in other.spans(tail, other.authority)
    ):
        return True
    if element.joins < 0:
        return False
    needed = _junction_ends(rail, element.way)
    return any(
        under.joins >= 0 and under.way in needed
        for under in other.path[other.first_under(s) + 1 : other.granted]
    )


def _junction_ends(rail: Railway, way: int) -> set[int]:
    """The ways that start at the junction where one does."""
    ends, trail = {way}, [way]
    while trail:
        for end in rail.network.joined[trail.pop() ^ 1]:
            if end not in ends:
                ends.add(end)
                trail.append(end)
    return ends
