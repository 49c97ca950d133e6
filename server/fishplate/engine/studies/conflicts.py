"""Where the blocking times of two trains overlap."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from fishplate.engine.studies.day import Day
from fishplate.engine.studies.sites import Site, Sites
from fishplate.sim.studies import FOR_GOOD_S
from fishplate.sim.traffic import Reservation

ENCOUNTER_S = 600.0
"""Overlaps of two trains are one conflict, unless this long passes without any."""

_Overlap = tuple[float, float, Reservation, Reservation]
"""Its start and end, the reservation that begins first, and the other."""


@dataclass(frozen=True)
class Conflict:
    """Two trains that cannot both keep time."""

    trains: tuple[str, str]
    """The one that has the section first, and the one that finds it taken."""
    time: float
    site: Site
    """When and where their blocking times first overlap."""
    seconds: float | None
    """The longest overlap on any one section, or None if both stay there for good."""
    overlaps: tuple[tuple[int, float, float], ...]
    """Each section, and from when to when both want it."""


def conflicts(day: Day) -> list[Conflict]:
    """All that begin before the day's end, in the order of time."""
    by_pair: dict[tuple[int, int], list[_Overlap]] = defaultdict(list)
    for plan in day.plans.values():
        for first, second, end in day.overlaps(plan):
            if plan.train < (other := max(first.train, second.train)):
                if second.start < day.booking.until:
                    by_pair[plan.train, other].append((second.start, end, first, second))
    sites, found = Sites(day.booking), []
    for overlaps in (each for its in by_pair.values() for each in _encounters(its)):
        time, _, first, second = overlaps[0]
        seconds = max(end - start for start, end, _, _ in overlaps)
        found.append(
            Conflict(
                (day.trains[first.train].id, day.trains[second.train].id),
                time,
                sites[first.section],
                seconds if seconds < FOR_GOOD_S else None,
                tuple((each.section, start, end) for start, end, each, _ in overlaps),
            )
        )
    return sorted(found, key=lambda conflict: (conflict.time, conflict.trains))


def _encounters(overlaps: list[_Overlap]) -> Iterator[list[_Overlap]]:
    overlaps.sort(key=lambda overlap: (overlap[0], overlap[3].index))
    first, until = 0, overlaps[0][1]
    for index, (start, end, _, _) in enumerate(overlaps):
        if start > until + ENCOUNTER_S:
            yield overlaps[first:index]
            first = index
        until = max(until, end)
    yield overlaps[first:]
