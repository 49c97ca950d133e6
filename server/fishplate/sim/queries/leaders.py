"""For each train, the next one along its way. Nothing here changes anything."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from math import nan
from typing import Any

from fishplate.sim.infrastructure import Element
from fishplate.sim.operations import Railway
from fishplate.sim.train import Train
from fishplate.track import TOUCH_M, Pose, reverse

FIELDS = ("leader", "gap", "leader_speed")
SIGHT_M = 10_000.0

Bodies = dict[int, list[tuple[float, float, Train]]]
"""By way, from where to where along it each train stands, whichever way that train faces."""


def leaders(rail: Railway, trains: Sequence[Train]) -> dict[str, list[Any]]:
    """The columns ``FIELDS`` of some trains. The leader may be any train on the network."""
    now, lengths = rail.clock.now, rail.network.lengths
    bodies: Bodies = defaultdict(list)
    fronts: dict[Train, tuple[int, float, float]] = {}
    for train in rail.fleet.on_track.values():
        (s, v), path = train.motion.state(now), train.path
        index = front = path.index_at(s)
        ends, tail = path.ends, s - train.length
        while index >= 0 and ends[index] > tail + TOUCH_M:
            element = path.elements[index]
            way, zero = element.way, ends[index] - element.end
            low = tail - zero if tail - zero > element.start else element.start
            high = s - zero if s - zero < element.end else element.end
            bodies[way].append((low, high, train))
            bodies[reverse(way)].append((lengths[way] - high, lengths[way] - low, train))
            index -= 1
        fronts[train] = front, path.elements[front].end - (ends[front] - s), v
    found = [_leader(rail, train, *fronts[train][:2], bodies) for train in trains]
    return {
        "leader": [leader and leader.id for _, leader in found],
        "gap": [gap for gap, _ in found],
        "leader_speed": [fronts[leader][2] if leader else nan for _, leader in found],
    }


def _leader(
    rail: Railway, train: Train, index: int, along: float, bodies: Bodies
) -> tuple[float, Train | None]:
    """From a front that is ``along`` the way of an element: the metres to a train, and which."""
    start, after, lengths = -along, along + TOUCH_M, rail.network.lengths
    for way in _ways(rail, train, index):
        if way in bodies:
            nearest, leader = SIGHT_M - start, None
            for low, high, other in bodies[way]:
                if low <= nearest and high > after and other is not train:
                    nearest, leader = low, other
            if leader:
                return max(start + nearest, 0.0), leader
        start, after = start + lengths[way], 0.0
        if start > SIGHT_M:
            break
    return nan, None


def _ways(rail: Railway, train: Train, index: int) -> Iterator[int]:
    """A train's path and plan as far as it does not turn, and from there as the switches lie."""
    path, joined = train.path, rail.network.joined
    last = path.elements[index]
    yield (way := last.way)
    for element in chain.from_iterable(_beyond(rail, train, index)):
        if element.way != way or element.start < last.end - TOUCH_M:
            if element.way not in joined[way]:
                break
            yield (way := element.way)
        last = element
    end = Pose(way, rail.network.lengths[way])
    for way, _, _ in islice(rail.interlocking.settings.spans_ahead(end, path.chosen), 1, None):
        yield way


def _beyond(rail: Railway, train: Train, index: int) -> Iterator[Sequence[Element]]:
    """What comes after an element of a train's path: its authority, and then what is planned."""
    path, plan = train.path, rail.dispatcher.schedule.peek(train.number)
    yield path.elements[index + 1 : path.granted if plan else None]
    for stage in plan.stages[plan.next :] if plan else ():
        if stage.move.kind != "route":
            return
        yield stage.move.elements
