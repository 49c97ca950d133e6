"""Station sites: which corridors meet end to end, and how trains go through them."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from fishplate.scenarios.readers.gtfs.corridors import Corridor, CorridorEnd, Corridors, far_end
from fishplate.scenarios.readers.gtfs.trips import Stop
from fishplate.scenarios.readers.gtfs.workings import Working


class Site(Struct, eq=False):
    """A station on one line. Lines that no train runs between have a site each.

    Corridors leave it on side 0 or side 1. Direction d is that of trains that come in on side d.
    """

    mode: str
    sides: tuple[list[CorridorEnd], list[CorridorEnd]]
    stops: dict[Stop, None] = {}
    """Those that trains call at here, in order."""
    turns: set[int] = set()
    """The directions in which trains arrive that go back the way they came."""
    passed: set[int] = set()
    """The directions in which some trains run through without calling."""


class Visit(NamedTuple):
    """A call at a site."""

    site: Site
    direction: int
    turn: bool
    onward: list[CorridorEnd]
    """The corridors to the next call, each as the end by which it is entered."""


def sites_of(corridors: Corridors, workings: list[Working]) -> tuple[list[Site], list[list[Visit]]]:
    """The station sites that the workings need, and the visits of each working.

    If a non-stop run would have to reverse at a site, it gets a corridor of its own first.
    """
    routes = [
        [corridors.entries(w.system, a.stop, b.stop) for a, b in pairwise(w.calls)]
        for w in workings
    ]
    through: Counter[tuple[CorridorEnd, CorridorEnd]] = Counter()
    for legs in routes:
        entries = [entry for leg in legs for entry in leg]
        through.update((far_end(a), b) for a, b in pairwise(entries))
    where = _arrange(corridors.corridors, through)
    if corridors.separate(lambda a, b: where[a] == where[b]):
        return sites_of(corridors, workings)
    visits = [_visits(working, legs, where) for working, legs in zip(workings, routes, strict=True)]
    return list(dict.fromkeys(site for site, _ in where.values())), visits


def _arrange(
    corridors: list[Corridor], through: Counter[tuple[CorridorEnd, CorridorEnd]]
) -> dict[CorridorEnd, tuple[Site, int]]:
    """Group corridor ends into sites, and put each on a side.

    Ends that trains run between go on opposite sides of one site, the busiest pairs first.
    """
    ends = [(corridor, end) for corridor in corridors for end in (0, 1)]
    where = {end: (Site(end[0].mode, ([end], [])), 0) for end in ends}
    for (a, b), _ in through.most_common():
        (site, side), (other, other_side) = where[a], where[b]
        if site is not other:
            for old_side, moving in enumerate(other.sides):
                new_side = 1 - side if old_side == other_side else side
                site.sides[new_side].extend(moving)
                where |= dict.fromkeys(moving, (site, new_side))
    return where


def _visits(
    working: Working, legs: list[list[CorridorEnd]], where: dict[CorridorEnd, tuple[Site, int]]
) -> list[Visit]:
    """A working's visits. Each site is told if the train calls, turns or runs through there."""
    site, side = where[legs[0][0]]
    visits, direction = [], 1 - side
    for call, leg in zip(working.calls, [*legs, []], strict=True):
        turn = bool(leg) and where[leg[0]][1] == direction
        visits.append(Visit(site, direction, turn, leg))
        site.stops[call.stop] = None
        if turn:
            site.turns.add(direction)
        for entry in leg:
            site, direction = where[far_end(entry)]
            if entry is not leg[-1]:
                site.passed.add(direction)
    return visits
