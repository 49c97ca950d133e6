"""The other track: a way for a train to its next place that avoids one stretch."""

from itertools import accumulate
from math import inf
from typing import Any, NamedTuple

from fishplate.scenarios import Scenario, parse_place
from fishplate.track import Path, Pose, Spot, find_path, track_of

DETOUR_M = 5000.0
"""No way is offered that is longer by more than this."""
MOST_KEPT = 100_000


class Diversion(NamedTuple):
    via: dict[str, Any]
    """A place on the other track."""
    parts_after: float
    """The metres from the start of the train's present way to where it leaves its path."""
    detour: float


class Diversions:
    """Finds diversions, and remembers them: trains meet at the same places again and again."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._network = scenario, scenario.network
        self._found: dict[tuple[int, tuple[Spot, ...], tuple[Spot, ...]], Diversion | None] = {}

    def find(self, way: int, at: list[float], place: Any) -> Diversion | None:
        """One round the point ``at``, for a train on a way that is bound for a place."""
        avoided = self._network.geometry.nearest((at[0], at[1]))[1]
        key = way, avoided, parse_place(place, self._scenario).spots
        if key not in self._found:
            if len(self._found) >= MOST_KEPT:
                self._found.clear()
            self._found[key] = self._search(*key)
        return self._found[key]

    def _search(
        self, way: int, avoided: tuple[Spot, ...], goal: tuple[Spot, ...]
    ) -> Diversion | None:
        network, tracks = self._network, {spot.track for spot in avoided}
        start, goals = [Pose(way, 0.0)], network.fronts(goal)
        if track_of(way) in tracks or any(spot.track == track_of(way) for spot in goal):
            return None
        there = find_path(network, start, network.fronts(avoided))
        if there is None:
            return None
        # To the start of that track, which may be the platform that the train is bound for.
        onward = find_path(network, [Pose(there.ways[-1], 0.0)], goals)
        if onward is None:
            return None
        usual = there.length - there.end + onward.length
        other = find_path(
            network,
            start,
            goals,
            extra_cost=lambda way, _start, _end: inf if track_of(way) in tracks else 0.0,
            limit=usual + DETOUR_M,
        )
        if other is None or other.length < there.length - there.end:  # the place comes later on
            return None
        return self._abreast(other, there, other.length - usual)

    def _abreast(self, other: Path, there: Path, detour: float) -> Diversion | None:
        """The diversion by the part of one path that is abreast of the end of another."""
        network, usual = self._network, set(there.ways)
        starts = list(accumulate((network.lengths[way] for way in other.ways), initial=0.0))
        apart = [index for index, way in enumerate(other.ways) if way not in usual]
        if not apart:
            return None
        index = max((each for each in apart if starts[each] <= there.length), default=apart[0])
        length = other.end if index == len(other.ways) - 1 else network.lengths[other.ways[index]]
        spot = network.geometry.spot(Pose(other.ways[index], length / 2))
        via = {"track": network.tracks[spot.track].id, "offset": spot.offset}
        return Diversion(via, starts[apart[0]], detour)
