"""``<railSignalConstraints>``: which train must pass its signal before another may pass its own.

SUMO holds the one train at its signal. Here the dispatcher is told the order in which the two pass
a place on the track that they go on to share, so that it plans all else around that order.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.model import TimedCommand
from fishplate.scenarios.readers.sumo import values
from fishplate.scenarios.readers.sumo.course import Course
from fishplate.scenarios.readers.sumo.network import SumoNetwork
from fishplate.scenarios.readers.sumo.trains import Departure, member
from fishplate.track import Pose, reverse, track_of

KINDS = ("predecessor", "insertionPredecessor", "foeInsertion", "insertionOrder", "bidiPredecessor")
"""In the order of TraCI's numbers for them."""
CLEAR_M = 55.0
"""How far an order's place is from either end of its track, so that it is in no junction."""
_GOLDEN = 0.6180339887498949


class Constraint(NamedTuple):
    """The trip ``trip`` waits at ``signal`` until the trip ``foe`` has passed ``foe_signal``."""

    signal: str
    trip: str
    foe_signal: str
    foe: str
    kind: int
    limit: int
    """For SUMO, the foe must be one of the last so many to have passed."""
    active: bool
    parameters: dict[str, str]


class Approach(NamedTuple):
    """What is left of a train's route, from ``start`` on the first way to ``end`` on the last."""

    ways: Sequence[int]
    start: float
    end: float
    step: int
    """The index of the way that ends at the signal in question."""


def constraints_in(element: Element, net: SumoNetwork) -> Iterator[Constraint]:
    """Those of one ``<railSignalConstraints>``, with one for each foe."""
    values.lookup(net.links, element, "id")
    for child in element:
        if child.tag not in KINDS:
            raise values.fault(element, f"<{child.tag}> is none of {', '.join(KINDS)}")
        values.lookup(net.links, child, "tl")
        foes = values.text(child, "foes").split()
        for foe in foes:
            yield Constraint(
                element.attrib["id"],
                values.text(child, "tripId"),
                child.attrib["tl"],
                foe,
                KINDS.index(child.tag),
                int(values.number(child, "limit", len(foes))),
                values.flag(child, "active", default=True),
                values.parameters(child) if foe == foes[-1] else {},  # as SUMO has it
            )


def order_place(
    net: SumoNetwork, own: Approach, foe: Approach, serial: int
) -> dict[str, str | float] | None:
    """Where a train's following its foe keeps a constraint, or None if there is no such place.

    It is on the track that the two share from the block beyond the train's signal on, or failing
    that on the way up to that signal. Neither passes it sooner, and the foe passes it no sooner
    than on the way up to its own signal. Each ``serial`` gets a place of its own, because a place
    has only one order.
    """
    first: dict[int, int] = {}
    for step, way in enumerate(foe.ways):
        first.setdefault(track_of(way), step)
    block = range(own.step + 1, len(own.ways))
    block = block[
        : next((n + 1 for n, i in enumerate(block) if own.ways[i] in net.signalled), None)
    ]
    joins = next((i for i in block if track_of(own.ways[i]) in first), len(own.ways))
    shared = takewhile(lambda i: track_of(own.ways[i]) in first, range(joins, len(own.ways)))
    for step in (*shared, own.step):
        way = own.ways[step]
        theirs = first.get(track_of(way), -1)
        if theirs < foe.step or {way, reverse(way)} & set(own.ways[:step]):
            continue
        length = net.network.lengths[way]
        low, high = _covered(foe, theirs, length)
        if foe.ways[theirs] != way:
            low, high = length - high, length - low
        own_low, own_high = _covered(own, step, length)
        low, high = max(low, own_low) + CLEAR_M, min(high, own_high) - CLEAR_M
        if low < high:
            along = high - (high - low) / 4 * (serial * _GOLDEN % 1)
            spot = net.network.geometry.spot(Pose(way, along))
            return {"track": net.network.tracks[spot.track].id, "offset": spot.offset}
    return None


def _covered(approach: Approach, step: int, length: float) -> tuple[float, float]:
    """From where to where a train's front runs on one of its ways."""
    last = step == len(approach.ways) - 1
    return approach.start if step == 0 else 0.0, approach.end if last else length


class Order(NamedTuple):
    """What keeps the constraint number ``serial``. It is given when the first train is due."""

    serial: int
    time: float
    place: dict[str, str | float]
    trains: tuple[str, str]

    def command(self) -> TimedCommand:
        return TimedCommand(self.time, "setOrder", (self.place, list(self.trains)))


def trains_by_trip(departures: Mapping[str, Departure]) -> dict[str, str]:
    """The train that runs each trip whose id is stated. Any other trip has its train's id."""
    return {
        trip: name
        for name, each in departures.items()
        for stops in ((*each.journey.route_stops, *each.journey.own_stops),)
        for trip in (each.labels.parameters.get("tripId"), *(stop.trip for stop in stops))
        if trip and not each.timing.every
    }


def orders_of(
    constraints: Sequence[Constraint],
    net: SumoNetwork,
    departures: Mapping[str, Departure],
    findings: Findings,
) -> Iterator[Order]:
    """The orders that keep some constraints among the trains that run."""
    if not constraints:
        return
    findings.count("constraints", len(constraints))
    trains = trains_by_trip(departures)
    for serial, each in enumerate(constraints):
        if not each.active:
            continue
        name = f"{each.trip} at {each.signal}"
        own, foe = trains.get(each.trip, each.trip), trains.get(each.foe, each.foe)
        waits, leads = member(departures, own), member(departures, foe)
        mine = waits and _approach(net, waits, own, each.trip, net.signal_ways(each.signal))
        theirs = leads and _approach(net, leads, foe, each.foe, net.signal_ways(each.foe_signal))
        if not (waits and mine):
            findings.leave_out("constraints on trips that do not pass", name, matters=False)
        elif not (leads and theirs):
            findings.leave_out("constraints whose foe never passes its signal", name)
        elif own != foe and (place := order_place(net, mine, theirs, serial)):
            yield Order(serial, min(waits.timing.depart, leads.timing.depart), place, (foe, own))
        else:
            findings.leave_out("constraints that only a TraCI run can keep", name)


def _approach(
    net: SumoNetwork, departure: Departure, train: str, trip: str, to_signal: Collection[int]
) -> Approach | None:
    """A train's route, up to where it passes a signal as some trip, if it does."""
    journey = departure.journey
    course = Course(net, journey, departure.kind)
    changes = {mark.step: stop.trip for mark, stop in course.stops if stop.trip}
    current = departure.labels.parameters.get("tripId", train)
    start = max(journey.start or 0.0, departure.kind.vehicle.length)
    for step, way in enumerate(journey.ways[:-1]):
        current = changes.get(step, current)
        if current == trip and way in to_signal and journey.ways[step + 1] != reverse(way):
            return Approach(journey.ways, start, journey.end, step)
    return None
