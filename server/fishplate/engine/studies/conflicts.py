"""Where the blocking times of two trains overlap."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from fishplate.engine.studies.day import Day, is_barred
from fishplate.engine.studies.lateness import NOTICED_S, Late, Trial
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


class Verdict(NamedTuple):
    """On a timetable."""

    conflicts: list[Conflict]
    """All that begin before the day's end, in the order of time."""
    day: Day
    """That whose plans they are in."""
    late: Late | None = None
    """If every train has a plan that keeps time: the first that a run delays all the same."""


def judge(day: Day) -> Verdict:
    """A run says whether there are conflicts, and the plans say where.

    If the plans have none, they are those of the trains that held each other up, each as if alone.
    """
    runnable = {number: plan for number, plan in day.alone.items() if not is_barred(plan)}
    delays = iter(Trial(day.booking, runnable))
    first = next(delays, None)
    if first is None or (found := _in_plans(day)):
        return Verdict(found if first else [], day)
    for late in chain([first], delays):
        if late.held_by and late.seconds >= NOTICED_S:
            every = _in_plans(plain := day.undispatched())
            for trains in {late.train}, late.held_by:
                if found := [each for each in every if not trains.isdisjoint(each.trains)]:
                    return Verdict(found, plain, late)
            break
    return Verdict([], day)


def _in_plans(day: Day) -> list[Conflict]:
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
