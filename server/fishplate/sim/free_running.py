"""The path of a train with no destination: as the switches lie, or as auto-switch sets them."""

from fishplate.sim import interlocking
from fishplate.sim.elements import Element
from fishplate.sim.holding import held_still
from fishplate.sim.railway import Railway
from fishplate.sim.train import Train, Wait
from fishplate.track import Pose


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
    """A train on its way along a line that these elements would enter from the other end."""
    now, signalling = rail.clock.now, rail.signalling
    for line in {rail.lines.of(e.way): None for e in elements if e.joins >= 0}:
        for way in line.ways:
            for section in signalling.sections[way]:
                if section < signalling.junctions:
                    continue
                holders = [other for other, _ in interlocking.occupants(rail, section)]
                for other in (*holders, *rail.queues.get(section, ())):
                    if other is not train and _is_coming(train, other, now):
                        if _runs_on(other, way ^ 1, now):
                            interlocking.await_release(rail, train, section)
                            rail.wait_for(~other.number, train)
                            return Wait("giving_way", (other.number,), section)
    return None


def _is_coming(train: Train, other: Train, now: int) -> bool:
    """Whether ``other`` will want to move. A driver, unlike auto-drive, may go up to a held one."""
    driven = other.step is not None or other.auto_drive or other.target is not None
    if not driven or other.fault or not other.traction.powered:
        return False
    return not held_still(other, now) or (train.auto_drive and other.target != 0)


def _runs_on(train: Train, way: int, now: int) -> bool:
    first = train.first_under(train.state(now)[0])
    return way in train.ways and any(element.way == way for element in train.path[first:])


def search_reach(rail: Railway, train: Train) -> float:
    """How far beyond its authority auto-switch looks: the signal's red range, or its look-ahead."""
    look_ahead = rail.scenario.auto_drive.look_ahead * rail.network.layout.cell
    red_range = rail.books.red_ranges.get(train.path[train.granted - 1].signal, 0.0)
    return max(red_range, look_ahead)
