"""Reasons to refuse track that is free: held signals, red ranges, closures, switches and slopes."""

from collections.abc import Iterator, Sequence

from fishplate.sim import interlocking
from fishplate.sim.elements import Element
from fishplate.sim.railway import Railway
from fishplate.sim.train import Train, Wait
from fishplate.track import TOUCH_M, Pose, Span

LEAST_BRAKING_MPS2 = 0.01
"""A train whose brakes leave less than this on a slope cannot be held on it."""


def signal_against(rail: Railway, train: Train, index: int) -> Wait | None:
    """Why the signal before an element of a train's path may not clear, if there is a reason."""
    books, before = rail.books, train.path[index - 1]
    if before.signal in books.held:
        return Wait("signal_held", (), before.signal)
    if reach := books.red_ranges.get(before.signal):
        chosen = train.chosen or interlocking.ways_entered(train.path[index:])
        for other, section, gone_at in in_range(rail, Pose(before.way, before.end), reach, chosen):
            if other is not train:
                rail.wait_for(section, train)
                rail.mark(other, gone_at, "release", section)
                return Wait("red_range", (other.number,), before.signal)
    return None


def in_range(
    rail: Railway, start: Pose, metres: float, chosen: Sequence[int] = ()
) -> Iterator[tuple[Train, int, float]]:
    """The trains within some distance beyond a pose, or with authority to come there head on.

    With each: a section that it is found in, and the position at which it will have left that.
    """
    network, now = rail.network, rail.clock.now
    for span in interlocking.within(interlocking.spans_ahead(rail, start, chosen), metres):
        for section in rail.signalling.sections_of(*span):
            for train, _ in interlocking.occupants(rail, section):
                s = train.state(now)[0]
                reach = train.authority if span[0] ^ 1 in train.ways else s
                for own, own_end in train.spans(s - train.length, reach):
                    under = own_end - (own[2] - own[1]) < s - TOUCH_M
                    if network.overlap(own, span) and (under or own[0] != span[0]):
                        past = max(own[2] - network.as_way(span, own[0])[2], 0.0)
                        yield train, section, own_end - past + train.length
                        break


def is_closed(rail: Railway, span: Span) -> bool:
    """Whether any of a span is closed."""
    closed = rail.books.closed.get(span[0] >> 1, ())
    return any(rail.network.overlap(span, part) for part in closed)


def too_steep(rail: Railway, train: Train, span: Span) -> bool:
    """Whether a span has a slope on which the train's brakes could not hold it."""
    return train.traction.forces and any(
        train.traction.braking(grade, mu) < LEAST_BRAKING_MPS2
        for _, (_, grade, mu) in rail.surveyor.changes(span, None)[0]
    )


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
    if train.traction.forces:
        for _, (_, grade, mu) in element.changes:
            if train.traction.braking(grade, mu) < LEAST_BRAKING_MPS2:
                return Wait("steep", (), round(grade * 1e6))
    if element.call_on or element.section in books.shared:
        for other, _ in interlocking.occupants(rail, element.section):
            if other is not train and _in_the_way(rail, other, element):
                interlocking.await_release(rail, train, element.section)
                rail.wait_for(~other.number, train)
                return Wait("occupied", (other.number,), element.section)
    return None


def _in_the_way(rail: Railway, other: Train, element: Element) -> bool:
    """Whether a train that shares an element's section is on it, or over a switch that it needs."""
    s = other.state(rail.clock.now)[0]
    tail = s - other.length
    if any(
        rail.network.overlap(span, element.span) for span, _ in other.spans(tail, other.authority)
    ):
        return True
    if element.joins < 0:
        return False
    needed = {toe for toe, _ in interlocking.switches_passed(rail, element.joins, element.way)}
    return any(
        toe in needed
        for under in other.path[other.first_under(s) + 1 : other.granted]
        if under.joins >= 0
        for toe, _ in interlocking.switches_passed(rail, under.joins, under.way)
    )
