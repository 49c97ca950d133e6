"""Distances along a journey, and the speeds that one train may not exceed on it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from fishplate.scenarios.errors import ScenarioError
from fishplate.scenarios.readers.sumo.edges import EdgeNetwork
from fishplate.scenarios.readers.sumo.journeys import Journey
from fishplate.scenarios.readers.sumo.stops import Stop
from fishplate.scenarios.readers.sumo.train_types import TrainType
from fishplate.track import Pose, is_backward, track_of

LEAST_CAP_M = 1.0
"""How long a cap lasts that SUMO gives for a single point."""


class Mark(NamedTuple):
    """A point of a journey: so many metres along the way that has an index in it."""

    step: int
    along: float


class Course:
    """A journey as one type of train sees it. ``stops`` are those at which the train stands."""

    def __init__(self, net: EdgeNetwork, journey: Journey, kind: TrainType) -> None:
        self.ways, self._net, self._kind = journey.ways, net, kind
        self.lengths = [net.network.lengths[way] for way in journey.ways]
        self._starts = list(accumulate(self.lengths, initial=0.0))
        self.end = Mark(len(self.ways) - 1, journey.end)
        located = [*self._located(journey.route_stops), *self._located(journey.own_stops)]
        located.sort(key=lambda pair: pair[0])
        self.stops = [(mark, stop) for mark, stop in located if stop.speed is None]
        caps = [(mark, stop.begins, stop.speed) for mark, stop in located if stop.speed]
        if journey.arrival_speed:
            caps.append((self.end, journey.end, journey.arrival_speed))
        self._caps = [
            (self.metres(mark) - max(mark.along - begins, LEAST_CAP_M), self.metres(mark), speed)
            for mark, begins, speed in caps
            if speed < self.limit(mark.step)
        ]

    def pose(self, mark: Mark) -> Pose:
        """Where on the network a mark is."""
        return Pose(self.ways[mark.step], mark.along)

    def metres(self, mark: Mark) -> float:
        """How far a mark is from the start of the first way."""
        return self._starts[mark.step] + mark.along

    def mark(self, metres: float) -> Mark:
        """The mark at a distance, or the last there is. Between two ways it is on the first."""
        step = min(max(bisect_left(self._starts, metres) - 1, 0), len(self.ways) - 1)
        return Mark(step, min(metres - self._starts[step], self.lengths[step]))

    def limit(self, step: int) -> float:
        """How fast the train may run on one way."""
        kind = self._kind
        limit = self._net.limit(self.ways[step], kind.vehicle_class) * kind.speed_factor
        return min(limit, kind.top_speed)

    def stretches(self, start: Mark, end: Mark) -> list[tuple[Mark, float | None]]:
        """A run cut wherever its cap changes: the end of each part, and its cap if it has one.

        A cap is a speed below those of the track and the train, which bind of themselves.
        """
        low, high, length = self.metres(start), self.metres(end), self._kind.vehicle.length
        caps = list(self._caps)
        for step in range(self.mark(low - length).step, end.step + 1):
            way = self.ways[step]
            zone = self._net.network.tracks[track_of(way)].zones[0]
            posted = zone.speed_limit_back if is_backward(way) else zone.speed_limit
            if self.limit(step) < min(posted, self._kind.top_speed):
                caps.append((self._starts[step], self._starts[step + 1] + length, self.limit(step)))
        if not caps:
            return [(end, None)] if high > low else []
        changes: dict[float, Counter[float]] = {low: Counter(), high: Counter()}
        for begins, ends, speed in caps:
            if begins < high and ends > low:
                changes.setdefault(max(begins, low), Counter())[speed] += 1
                changes.setdefault(min(ends, high), Counter())[speed] -= 1
        parts: list[tuple[Mark, float | None]] = []
        binding: Counter[float] = Counter()
        for at in sorted(changes):
            if at > low:
                cap = min(binding, default=None)
                if parts and parts[-1][1] == cap:
                    parts.pop()
                parts.append((end if at == high else self.mark(at), cap))
            binding += changes[at]
        return parts

    def _located(self, stops: tuple[Stop, ...]) -> Iterator[tuple[Mark, Stop]]:
        """Each stop at the first point after the one before it where the journey passes it."""
        here = Mark(0, 0.0)
        for stop in stops:
            first = here.step + (stop.at.along < here.along)
            try:
                here = Mark(self.ways.index(stop.at.way, first), stop.at.along)
            except ValueError:
                edge = self._net.edge_of[stop.at.way]
                raise ScenarioError(
                    f"its stop on edge {edge} is not on the rest of its route"
                ) from None
            yield here, stop
