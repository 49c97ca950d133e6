"""The path of a train with no destination: as the switches lie, or as auto-switch sets them."""

from collections.abc import Iterator

from fishplate.sim import interlocking
from fishplate.sim.elements import Element
from fishplate.sim.railway import Railway
from fishplate.sim.rehearsal import held_still
from fishplate.sim.train import Train, Wait
from fishplate.track import Pose

MOST_WAYS_TRIED = 128


def next_grant(rail: Railway, train: Train) -> list[Element]:
    """The elements from the end of a train's authority to its next rest. None at a dead end."""
    before = train.path[-1]
    spans = interlocking.spans_ahead(rail, Pose(before.way, before.end), train.chosen)
    elements = []
    for element in rail.surveyor.lay(spans, before, train.length, train.pc):
        elements.append(element)
        if element.rest:
            break
    if elements:
        elements[-1].rest = True
    return elements


def oncoming(rail: Railway, train: Train, elements: list[Element]) -> Wait | None:
    """A train that is on its way along a line that these elements would enter from the other end."""
    now, signalling = rail.clock.now, rail.signalling
    for line in {rail.lines.of(e.way): None for e in elements if e.joins >= 0}:
        for way in line.ways:
            for section in signalling.sections[way]:
                if section < signalling.junctions:
                    continue
                holders = [other for other, _ in interlocking.occupants(rail, section)]
                for other in (*holders, *rail.queues.get(section, ())):
                    coming = other.running or other.step is not None
                    if coming and other is not train and not held_still(other, now):
                        if _runs_on(other, way ^ 1, now):
                            interlocking.await_release(rail, train, section)
                            return Wait("giving_way", (other.number,), section)
    return None


def _runs_on(train: Train, way: int, now: int) -> bool:
    first = train.first_under(train.state(now)[0])
    return way in train.ways and any(element.way == way for element in train.path[first:])


def search_reach(rail: Railway, train: Train) -> float:
    """How far beyond its authority auto-switch looks: the signal's red range, or its look-ahead."""
    look_ahead = rail.scenario.auto_drive.look_ahead * rail.network.layout.cell
    red_range = rail.books.red_ranges.get(train.path[train.granted - 1].signal, 0.0)
    return max(red_range, look_ahead, train.length)


def other_ways(rail: Railway, train: Train) -> Iterator[list[int]]:
    """The ways ahead that setting switches could give, leaving manual and locked ones alone."""
    network, last = rail.network, train.path[-1]
    left = search_reach(rail, train) - (network.lengths[last.way] - last.end)
    trail: list[tuple[list[int], float, bool]] = [([last.way], left, False)]
    for _ in range(MOST_WAYS_TRIED * 16):
        if not trail:
            return
        ways, left, changed = trail.pop()
        lying = interlocking.way_after(rail, ways[-1])
        onward = [way for way in network.onward[ways[-1]] if way not in ways]
        if left < 0 or not onward:
            if changed:
                yield ways[1:]
            continue
        for way in sorted(onward, key=lambda way: way != lying, reverse=True):
            if way == lying or _may_throw(rail, train, ways[-1] ^ 1):
                trail.append(([*ways, way], left - network.lengths[way], changed or way != lying))


def _may_throw(rail: Railway, train: Train, toe: int) -> bool:
    if toe in rail.books.manual:
        return False
    section = interlocking.switch_section(rail, toe)
    if interlocking.others_in(rail, [section], train):
        interlocking.await_release(rail, train, section)
        return False
    return True


def set_chosen_way(rail: Railway, train: Train) -> None:
    """Throw the facing switches along the chosen ways that lie beyond a train's authority."""
    way = train.path[-1].way
    for after in train.chosen:
        legs = rail.network.joined[way]
        if len(legs) > 1 and after in legs:
            section = interlocking.switch_section(rail, way ^ 1)
            if way ^ 1 not in rail.books.manual and not interlocking.occupants(rail, section):
                interlocking.throw(rail, way ^ 1, legs.index(after), train)
        way = after
