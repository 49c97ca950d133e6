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
    states = {train: train.motion.state(now) for train in rail.fleet.on_track.values()}
    bodies: Bodies = defaultdict(list)
    for train, (s, _) in states.items():
        for (way, low, high), _ in train.path.spans(s - train.length, s):
            bodies[way].append((low, high, train))
            bodies[reverse(way)].append((lengths[way] - high, lengths[way] - low, train))
    found = [_leader(rail, train, states[train][0], bodies) for train in trains]
    return {
        "leader": [leader and leader.id for _, leader in found],
        "gap": [gap for gap, _ in found],
        "leader_speed": [states[leader][1] if leader else nan for _, leader in found],
    }


def _leader(rail: Railway, train: Train, s: float, bodies: Bodies) -> tuple[float, Train | None]:
    """The metres to the near end of the next train, and that train."""
    front = train.path.pose(s)
    start, after = -front.along, front.along + TOUCH_M
    for way in _ways(rail, train, s):
        nearest, leader = SIGHT_M - start, None
        for low, high, other in bodies.get(way, ()):
            if low <= nearest and high > after and other is not train:
                nearest, leader = low, other
        if leader:
            return max(start + nearest, 0.0), leader
        start, after = start + rail.network.lengths[way], 0.0
        if start > SIGHT_M:
            break
    return nan, None


def _ways(rail: Railway, train: Train, s: float) -> Iterator[int]:
    """A train's path and plan as far as it does not turn, and from there as the switches lie."""
    path, joined = train.path, rail.network.joined
    index = path.index_at(s)
    last = path.elements[index]
    yield last.way
    for element in chain(islice(path.elements, index + 1, path.granted), _planned(rail, train)):
        if element.way != last.way or element.start < last.end - TOUCH_M:
            if element.way not in joined[last.way]:
                break
            yield element.way
        last = element
    end = Pose(last.way, rail.network.lengths[last.way])
    for way, _, _ in islice(rail.interlocking.settings.spans_ahead(end, path.chosen), 1, None):
        yield way


def _planned(rail: Railway, train: Train) -> Iterator[Element]:
    """What lies beyond a train's authority."""
    plan = rail.dispatcher.schedule.peek(train.number)
    if plan is None:
        yield from train.path.planned
        return
    for stage in islice(plan.stages, plan.next, None):
        if stage.move.kind != "route":
            return
        yield from stage.move.elements
