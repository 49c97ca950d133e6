"""The lines that a timetable implies: which stations are neighbours, and by what course."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

from msgspec import Struct

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.readers import earth
from fishplate.scenarios.readers.gtfs.places import SAME_PLACE_M
from fishplate.scenarios.readers.gtfs.shapes import Shapes
from fishplate.scenarios.readers.gtfs.trips import Stop
from fishplate.scenarios.readers.gtfs.workings import System, Working
from fishplate.track import Point, nearest_first, path_to

DETOUR = 1.2
"""A run between two calls goes by other stations if that is at most this much longer."""
DETOUR_WITH_SHAPES = 1.04
SHORTEST_M = 1.0
"""Between two stations that a feed puts in the same spot."""


class Corridor(Struct, eq=False):
    """A double-track line to be built between two places, known by their numbers."""

    system: System
    places: tuple[int, int]
    points: list[Point]
    length: float
    shaped: bool

    @property
    def mode(self) -> str:
        """The kind of railway that it is."""
        return self.system[0]


CorridorEnd = tuple[Corridor, int]
"""A corridor, and one of its ends: 0 or 1."""


def far_end(entry: CorridorEnd) -> CorridorEnd:
    """The end by which a train leaves a corridor, given the one by which it entered."""
    return entry[0], 1 - entry[1]


class Corridors:
    """The fewest corridors on which every working can run. Systems never share one."""

    def __init__(
        self,
        workings: list[Working],
        places: dict[str, int],
        shapes: Shapes,
        findings: Findings,
    ) -> None:
        self.corridors: list[Corridor] = []
        self.place_of = places
        """By stop id."""
        self._leaving: dict[tuple[System, int], list[CorridorEnd]] = defaultdict(list)
        self._entries: dict[tuple[System, int, int], list[CorridorEnd]] = {}
        self._non_stop: list[Corridor] = []
        """The legs that run through other stations."""
        for leg in sorted(self._legs(workings, shapes, findings), key=lambda leg: leg.length):
            self._add(leg, self._by_other_stations(leg))

    def _add(self, leg: Corridor, entries: list[CorridorEnd] | None) -> None:
        if entries is None:
            entries = [(leg, 0)]
            self.corridors.append(leg)
            for end in (0, 1):
                self._leaving[leg.system, leg.places[end]].append((leg, end))
        else:
            self._non_stop.append(leg)
        a, b = leg.places
        self._entries[leg.system, a, b] = entries
        self._entries[leg.system, b, a] = [far_end(entry) for entry in reversed(entries)]

    def separate(self, blocked: Callable[[CorridorEnd, CorridorEnd], bool]) -> bool:
        """Give a corridor of its own to each non-stop run that cannot pass through a station.

        ``blocked`` says whether a train that arrives by one corridor end cannot leave by another.
        Returns whether any corridor was added.
        """
        before, legs, self._non_stop = len(self.corridors), self._non_stop, []
        for leg in legs:
            entries = self._entries[leg.system, *leg.places]
            self._add(
                leg, None if any(blocked(far_end(a), b) for a, b in pairwise(entries)) else entries
            )
        return len(self.corridors) > before

    def entries(self, system: System, a: Stop, b: Stop) -> list[CorridorEnd]:
        """The corridors from one call to the next, each as the end by which it is entered."""
        return self._entries.get((system, self.place_of[a.id], self.place_of[b.id]), [])

    def _legs(self, workings: list[Working], shapes: Shapes, findings: Findings) -> list[Corridor]:
        """One would-be corridor for each pair of places that some train calls at in a row."""
        legs: dict[tuple[System, int, int], Corridor] = {}
        for system, trip in {t.id: (w.system, t) for w in workings for t in w.trips}.values():
            ends = pairwise(self.place_of[call.stop.id] for call in trip.calls)
            courses = zip(ends, shapes.courses(trip.shape, trip.calls), strict=True)
            straight = False
            for (a, b), points in courses:
                if a != b:
                    key, shaped = (system, min(a, b), max(a, b)), len(points) > 2
                    straight |= not shaped
                    if key not in legs or shaped > legs[key].shaped:
                        length = max(sum(earth.segment_lengths(points)), SHORTEST_M)
                        legs[key] = Corridor(system, (a, b), points, length, shaped)
            if straight:
                findings.guess("trips that no shape fits, run straight between stops", trip.id)
        return list(legs.values())

    def _by_other_stations(self, leg: Corridor) -> list[CorridorEnd] | None:
        """The corridors that a leg could use, past other stations, instead of its own line.

        None if that would be much longer. Legs are added shortest first, so the local lines are
        there before an express needs them.
        """
        start, goal = leg.places

        def onward(place: int) -> list[tuple[int, float]]:
            return [(c.places[1 - end], c.length) for c, end in self._leaving[leg.system, place]]

        limit = DETOUR * leg.length
        if leg.shaped:
            limit = min(limit, DETOUR_WITH_SHAPES * leg.length + 2 * SAME_PLACE_M)
        came_from: dict[int, int] = {}
        for place, _ in nearest_first([(start, 0.0)], onward, limit=limit, came_from=came_from):
            if place == goal:
                return [
                    self._entries[leg.system, *ends][0]
                    for ends in pairwise(path_to(goal, came_from))
                ]
        return None
