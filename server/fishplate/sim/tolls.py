"""What other trains and closures add to the cost of a path, in metres."""

from msgspec import Struct

from fishplate.sim import interlocking, restrictions
from fishplate.sim.holding import parked, way_onward
from fishplate.sim.railway import Railway
from fishplate.sim.rehearsal import held_still
from fishplate.sim.train import Train
from fishplate.track import Onward, Toll

IMPASSABLE = 1e9
PARKED = 1e7
BERTH_WHEN_FIRM = 1e5
BERTH = 1500.0
OPPOSED = 600.0
STANDING = 400.0


class Manner(Struct, frozen=True):
    """How a train regards the berths of others when it chooses a path."""

    firm: bool = False
    """Whether to go a long way round them."""
    partners: tuple[Train, ...] = ()
    """Trains that will be moved together with it, whose berths matter less."""
    follow: bool = False
    """Whether to keep to the tracks of the partners that go its way, and off its own."""


USUAL, FIRM = Manner(), Manner(firm=True)


def traffic_toll(rail: Railway, train: Train, manner: Manner) -> Toll:
    """The toll as things stand."""
    signalling, berths, holder = rail.signalling, rail.berths, rail.holder
    now, router = rail.clock.now, rail.scenario.router
    closed, forces = rail.books.closed, train.traction.forces

    def toll(way: int, start: float, end: float) -> float:
        cost = router.toll(way, start, end)
        if closed and restrictions.is_closed(rail, (way, start, end)):
            cost += IMPASSABLE
        if forces and restrictions.too_steep(rail, train, (way, start, end)):
            cost += IMPASSABLE
        sections = signalling.sections_of(way, start, end)
        worst = 0.0
        for section in berths.keys() & sections:
            for other in berths[section]:
                worst = max(worst, _berth_toll(train, other, way, manner))
        plain = [section for section in sections if section >= signalling.junctions]
        if plain and not worst:
            held = [section for section in plain if holder[section] not in (None, train)]
            there = interlocking.others_in(rail, held, train) if held else []
            for other in there:
                if not other.moving:
                    worst = max(worst, PARKED if held_still(other, now) else STANDING)
            coming = rail.queues.get(plain[len(plain) // 2], ())
            if any(way ^ 1 in other.ways and other is not train for other in (*there, *coming)):
                worst += min(OPPOSED, 3 * (end - start)) + (end - start) / 2
        return cost + worst

    return toll


def _berth_toll(train: Train, other: Train, way: int, manner: Manner) -> float:
    if other.number == train.partner or (other is train and not manner.follow):
        return 0.0
    if parked(other):
        return PARKED
    head_on = way_onward(other, other.path[-1]) == way ^ 1
    if other in manner.partners:
        return BERTH * (head_on + (not manner.follow))
    return (BERTH_WHEN_FIRM if manner.firm else BERTH) * (1 + head_on)


def as_manual_switches_lie(rail: Railway) -> Onward:
    """The ways on that need no manual switch to be thrown."""
    return lambda way: [
        after
        for after in rail.network.onward[way]
        if restrictions.manual_against(rail, way, after) is None
    ]
