"""Least times over an empty railway, at line speed throughout. No train can do better."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from math import inf
from threading import Lock

from fishplate.sim.infrastructure.zones import Zones
from fishplate.track import TOUCH_M, Network, Pose, Router, reverse
from fishplate.track.search import nearest_first

_DIVERGING_S = 1e-3
"""Between paths that are equally quick, the one over fewer diverging legs wins."""


class LineTimes:
    """Seconds for trains of one top speed.

    A *cost* adds to that the router's dislike of running against a track's preferred direction. A
    *fork* is a way at whose end a train has a choice. Searches go from fork to fork.
    """

    def __init__(self, network: Network, router: Router, zones: Zones, top: float) -> None:
        self._network, self._router, self._zones, self._top = network, router, zones, top
        self.forks_behind = cache(self._forks_behind)
        """The forks from which a fork is the next, each with the cost between their ends."""
        self._forks_ahead: dict[int, tuple[int, float]] = {}
        self.over = lru_cache(1 << 17)(self._over)
        """The seconds and the cost of a span."""
        self.to = lru_cache(1024)(lambda goals: CostToGo(self, network, goals))
        """The cost from anywhere to the nearest of some poses."""

    def _over(self, way: int, start: float, end: float) -> tuple[float, float]:
        starts, conditions = self._zones.along(way)
        seconds, high = 0.0, end
        for zone in range(bisect_left(starts, end) - 1, -1, -1):
            low = max(starts[zone], start)
            if high <= low:
                break
            seconds, high = seconds + (high - low) / min(conditions[zone][0], self._top), low
        cost = seconds * (1 + self._router.extra_cost(way, 0.0, 1.0))
        return seconds, cost + (_DIVERGING_S if start == 0 and self._diverges(way) else 0.0)

    def is_fork(self, way: int) -> bool:
        """Whether more than one way leads on from one."""
        return len(self._network.onward[way]) > 1

    def back_to_forks(self, starts: Iterable[tuple[int, float]]) -> Iterator[tuple[int, float]]:
        """The cost from the end of each way behind some, as far as the first forks."""
        return nearest_first(starts, lambda way: () if self.is_fork(way) else self.behind(way))

    def fork_ahead(self, way: int) -> tuple[int, float]:
        """The first fork from a way on, and the cost between their ends, which may be infinite."""
        known, onward, trail = self._forks_ahead, self._network.onward, dict[int, None]()
        while way not in known and way not in trail and len(onward[way]) == 1:
            trail[way], way = None, onward[way][0]
        fork, cost = known.get(way) or (way, 0.0 if self.is_fork(way) else inf)
        for before in reversed(trail):
            cost += self.over(way, 0.0, self._network.lengths[way])[1]
            known[before], way = (fork, cost), before
        return fork, cost

    def _forks_behind(self, fork: int) -> list[tuple[int, float]]:
        return [each for each in self.back_to_forks(self.behind(fork)) if self.is_fork(each[0])]

    def behind(self, way: int) -> list[tuple[int, float]]:
        """The ways that lead on to one, each with the cost from its end to the end of that one."""
        network = self._network
        cost = self.over(way, 0.0, network.lengths[way])[1]
        before = network.joined[reverse(way)] if network.allows(way) else ()
        return [(reverse(back), cost) for back in before]

    def _diverges(self, way: int) -> bool:
        joined = self._network.joined
        return any(joined[reverse(back)][0] != way for back in joined[reverse(way)])


class CostToGo:
    """One search backwards from some goals, taken only as far as it is asked about."""

    def __init__(self, times: LineTimes, network: Network, goals: tuple[Pose, ...]) -> None:
        self._times, self._lengths, self._goals = times, network.lengths, goals
        self.ways = {goal.way for goal in goals}
        """Those that have a goal on them."""
        starts = [
            (before, times.over(goal.way, 0.0, goal.along)[1])
            for goal in goals
            for before, _ in times.behind(goal.way)
        ]
        near = list(times.back_to_forks(starts))
        forks = [each for each in near if times.is_fork(each[0])]
        self._search = nearest_first(forks, times.forks_behind)
        self._from_end = {way: cost for way, cost in near if not times.is_fork(way)}
        self._radius = 0.0
        self._lock = Lock()  # worlds on other threads share this

    def at(self, way: int, along: float, most: float = inf) -> float:
        """The cost from a point of a way, or ``most`` if that is less."""
        for goal in self._goals:
            if goal.way == way and goal.along >= along - TOUCH_M:
                most = min(most, self._times.over(way, along, goal.along)[1])
        return self.beyond(way, self._times.over(way, along, self._lengths[way])[1], most)

    def beyond(self, way: int, rest: float, most: float = inf) -> float:
        """The same for a point with no goal on its way, the ``rest`` of which costs so much."""
        from_end = self._from_end
        if way not in from_end:
            way, cost = self._times.fork_ahead(way)
            rest += cost
        if way not in from_end and rest < most and self._radius < most - rest:
            with self._lock:
                for found, cost in self._search if way not in from_end else ():
                    from_end[found] = self._radius = cost
                    if found == way or cost >= most - rest:
                        break
        rest += from_end.get(way, inf)
        return rest if rest < most else most
