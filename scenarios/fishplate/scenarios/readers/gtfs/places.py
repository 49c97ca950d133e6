"""Which of a feed's stops are one place on the railway, such as the platforms of a station."""

from itertools import pairwise

from fishplate.scenarios.readers import earth
from fishplate.scenarios.readers.gtfs.successions import Succession
from fishplate.scenarios.readers.gtfs.trips import Stop, Trip
from fishplate.scenarios.readers.nearby import NearbyPoints
from fishplate.track.groups import Groups

SAME_PLACE_M = 300.0
"""Stops that no parent station groups can be one place only if they are this close."""


def places_of(trips: list[Trip], successions: list[Succession]) -> dict[str, int]:
    """A number for each stop id, which is the same for the stops of one place.

    Stops are one place if they have one parent station. Close stops are also one place if they
    have one name and no parent, or if a train ends a trip at one and begins its next at the other.
    But a name does not join two stops that each have trains both ways: those are on two lines.
    """
    stops = list(dict.fromkeys(call.stop for trip in trips for call in trip.calls))
    numbers = {stop.id: number for number, stop in enumerate(stops)}
    legs = {(a.stop, b.stop) for trip in trips for a, b in pairwise(trip.calls)}
    both_ways = {a for a, b in legs if (b, a) in legs}
    groups = Groups()
    first_of_station: dict[str, int] = {}
    orphans = NearbyPoints(
        {n: stop.point for n, stop in enumerate(stops) if stop.station == stop.id}
    )
    for number, stop in enumerate(stops):
        groups.join(number, first_of_station.setdefault(stop.station, number))
        if stop.station == stop.id:
            for other in orphans.within(stop.point, SAME_PLACE_M):
                if stops[other].name == stop.name and not {stop, stops[other]} <= both_ways:
                    groups.join(number, other)

    def place(stop: Stop) -> int:
        return groups.find(numbers[stop.id])

    turn_rounds = ((each.before.calls[-1].stop, each.after.calls[0].stop) for each in successions)
    for last, first in dict.fromkeys(turn_rounds):
        pair = {place(last), place(first)}
        if len(pair) == 2 and earth.apart(last.point, first.point) <= SAME_PLACE_M:
            if all({place(a), place(b)} != pair for a, b in legs):  # else they are neighbours
                groups.join(*pair)
    return {stop.id: place(stop) for stop in stops}
