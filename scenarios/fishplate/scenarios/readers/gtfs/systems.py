"""Which routes can share track. A feed does not say, and two metro lines may share their stops."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.readers.gtfs.workings import Working

MOST_AN_HOUR = 60
"""No railway takes more trains through one station's throat in one direction."""

_Traffic = Counter[tuple[int, int, int]]
"""Trains, by the places that they run between and the hour in which they set out to."""


def in_systems(
    workings: list[Working], places: Mapping[str, int], findings: Findings
) -> list[Working]:
    """The workings, each in the first system of its mode that has room for all of its route's."""
    by_route: dict[tuple[str, str], list[Working]] = defaultdict(list)
    for working in workings:
        by_route[working.mode, working.trips[0].route.id].append(working)
    systems: dict[str, list[_Traffic]] = defaultdict(list)
    numbers: dict[tuple[str, str], int] = {}
    for (mode, route), its in by_route.items():
        own, built = _traffic(its, places), systems[mode]
        number = next((n for n, each in enumerate(built) if _has_room(each, own)), len(built))
        if number == len(built):
            built.append(Counter())
        if number:
            findings.guess("routes given track of their own, as too many trains would share", route)
        built[number].update(own)
        numbers[mode, route] = number
    return [w._replace(system_number=numbers[w.mode, w.trips[0].route.id]) for w in workings]


def _traffic(workings: Iterable[Working], places: Mapping[str, int]) -> _Traffic:
    found: _Traffic = Counter()
    for working in workings:
        shifts = working.shifts
        for a, b in pairwise(working.calls):
            leg = places[a.stop.id], places[b.stop.id]
            found.update((*leg, int((a.departure + shift) // 3600)) for shift in shifts)
    return found


def _has_room(system: _Traffic, more: _Traffic) -> bool:
    return all(system[key] + n <= MOST_AN_HOUR for key, n in more.items() if key in system)
