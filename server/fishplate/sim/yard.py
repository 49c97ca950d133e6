"""Splitting and joining trains."""

from collections.abc import Iterator
from itertools import count

from fishplate.scenarios.itinerary import Stance, path_to_couple
from fishplate.scenarios.program import Program
from fishplate.sim import interlocking, placing
from fishplate.sim.railway import Railway
from fishplate.sim.traction import Rates
from fishplate.sim.train import Train
from fishplate.track import Body


def standing(rail: Railway, train: Train) -> Stance:
    """How a train that is at rest stands."""
    return rail.stance(train, train.state(rail.clock.now)[0])


def decouple(rail: Railway, train: Train, after: int, name: str | None, program: Program) -> Train:
    """Split a standing train behind its first vehicles, and return the rear part.

    Unless it is given a name, the n-th part to come off train ID is ``ID/n``.
    """
    front, rear = standing(rail, train).split(rail.network, after)
    rates = train.traction.rates
    if name is None:
        train.parts += 1
    wanted = name or f"{train.id}/{train.parts}"
    names = (wanted if n == 1 else f"{wanted}/{n}" for n in count(1))
    part = Train(
        rail.books.take_numbers(),
        next(name for name in names if name not in rail.trains and name not in rail.entering),
        train.traction,
        train.length,
        train.carriages[after:],
        train.seats[after:],
        rail.itinerary(program),
        train.priority,
        shift=train.shift,
        station=train.station,
    )
    placing.vacate(rail, train)
    del train.carriages[after:], train.seats[after:]
    rail.by_number[part.number] = rail.trains[part.id] = part
    rail.roster += 1
    for piece, stance in ((train, front), (part, rear)):
        placing.form(piece, stance.vehicles, rates)
        _stand(rail, piece, stance.body)
    rail.emit("decouple", train=train.id, other=part.id)
    _regroup(rail, train, part)
    return part


def joined(rail: Railway, train: Train, other: Train) -> tuple[Stance, bool, bool] | None:
    """One train of two that touch, facing as the first does, or None if they do not touch.

    With it: whether the other is in front, and whether it has to be turned.
    """
    network, own, theirs = rail.network, standing(rail, train), standing(rail, other)
    for turned, stance in ((False, theirs), (True, theirs.turned(network))):
        if own.touches_rear_of(network, stance):
            return own.joined(network, stance), True, turned
        if stance.touches_rear_of(network, own):
            return stance.joined(network, own), False, turned
    return None


def couple(rail: Railway, train: Train, other: Train) -> None:
    """Make a standing train that touches another part of it. The other's id is then gone."""
    joint = joined(rail, train, other)
    assert joint is not None
    stance, in_front, turned = joint
    order = -1 if turned else 1
    at = 0 if in_front else len(train.carriages)
    train.carriages[at:at], train.seats[at:at] = other.carriages[::order], other.seats[::order]
    train.station = train.station or other.station
    train.partner = -1
    rates = _joint_rates(train, other)
    placing.take_off(rail, other)
    placing.vacate(rail, train)
    placing.form(train, stance.vehicles, rates)
    _stand(rail, train, stance.body)
    rail.emit("couple", train=train.id, other=other.id)
    _regroup(rail, train)


def neighbour(rail: Railway, train: Train) -> Train | None:
    """The train to couple to when none is named: the next ahead, or else one that touches behind."""
    front = train.pose(train.state(rail.clock.now)[0])
    for span in interlocking.spans_ahead(rail, front):
        for other in _on(rail, train, span[0], span[1], span[2]):
            return other
    near = interlocking.others_in(rail, _around(rail, train), train)
    return next((o for o in near if not o.moving and joined(rail, train, o)), None)


def can_draw_up(rail: Railway, train: Train, other: Train) -> bool:
    """Whether a train could reach another without turning."""
    own, theirs = standing(rail, train).body, standing(rail, other).body
    return path_to_couple(rail.network, own, theirs, rail.scenario.router.toll) is not None


def _on(rail: Railway, train: Train, way: int, start: float, end: float) -> Iterator[Train]:
    """The other trains on a span, nearest first."""
    network, now = rail.network, rail.clock.now
    found = []
    for other in interlocking.others_in(rail, rail.signalling.sections_of(way, start, end), train):
        s = other.state(now)[0]
        for span, _ in other.spans(s - other.length, s):
            if network.overlap(span, (way, start, end)):
                found.append((network.as_way(span, way)[1], other.number))
    return (rail.by_number[number] for _, number in sorted(found))


def _around(rail: Railway, train: Train) -> list[int]:
    """The sections just behind a train."""
    behind = interlocking.spans_ahead(rail, standing(rail, train).turned(rail.network).body.front)
    return [
        s for span in interlocking.within(behind, 1.0) for s in rail.signalling.sections_of(*span)
    ]


def _stand(rail: Railway, train: Train, body: Body) -> None:
    placing.hold(rail, train, body)
    placing.settle(rail, train)
    interlocking.cut(rail, train)


def _joint_rates(train: Train, other: Train) -> Rates:
    """The lower of two trains' stated rates. Wagons' rates were their last locomotive's."""
    parts = [t.traction.rates for t in (train, other) if t.traction.powered] or [
        train.traction.rates
    ]

    def lowest(values: list[float | None]) -> float | None:
        return min((value for value in values if value is not None), default=None)

    return Rates(
        lowest([rates.accel for rates in parts]),
        lowest([rates.decel for rates in parts]),
        lowest([rates.max_speed for rates in parts]),
    )


def _regroup(rail: Railway, *trains: Train) -> None:
    """Tell people that the trains at a platform have changed."""
    if rail.people is not None:
        for train in trains:
            if train.station is not None:
                rail.people.train_called(train.id, train.station)
        rail.people.services_changed()
