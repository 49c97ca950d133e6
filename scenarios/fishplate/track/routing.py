"""Path search: the cheapest way over the network without reversing."""

import math
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush

from msgspec import Struct

from fishplate.track.layout import Point, Pose
from fishplate.track.network import TOUCH_M, Network

Toll = Callable[[int, float, float], float]
"""The cost, in metres on top of its length, of a way from one distance along it to another."""
Onward = Callable[[int], Iterable[int]]
"""The ways that may follow a way."""

DIVERGING_M = 1e-3
"""Between paths of one length, the one over fewer diverging legs wins."""


class Path(Struct, frozen=True, array_like=True):
    """A run from ``start`` metres along the first of ``ways`` to ``end`` metres along the last."""

    ways: tuple[int, ...]
    start: float
    end: float
    length: float

    def spans(self, network: Network) -> Iterator[tuple[int, float, float]]:
        """Each way, with the distances along it at which the path joins and leaves it."""
        last = len(self.ways) - 1
        for i, way in enumerate(self.ways):
            yield way, 0.0 if i else self.start, self.end if i == last else network.lengths[way]

    def points(self, network: Network) -> list[Point]:
        """The path as a polyline."""
        points: list[Point] = []
        for span in self.spans(network):
            for point in network.geometry.polyline(*span):
                if not points or point != points[-1]:
                    points.append(point)
        return points


def find_path(
    network: Network,
    starts: Iterable[Pose],
    goals: Iterable[Pose],
    *,
    toll: Toll | None = None,
    onward: Onward | None = None,
    limit: float = math.inf,
) -> Path | None:
    """The cheapest path from any start to any goal, or None if all cost ``limit`` or more."""
    lengths, joined = network.lengths, network.joined
    onward = onward or network.onward.__getitem__
    goals_on: dict[int, list[float]] = {}
    for goal in goals:
        goals_on.setdefault(goal.way, []).append(goal.along)

    # A node is (way, where the path joins it, the node before). The heap holds the cost of
    # leaving a node's way: at its far end, or at a goal if the entry names one.
    nodes: list[tuple[int, float, int]] = []
    heap: list[tuple[float, int, float]] = []

    def join(way: int, start: float, cost: float, before: int) -> None:
        nodes.append((way, start, before))
        for end in (*goals_on.get(way, ()), math.inf):
            if end >= start - TOUCH_M:
                stop = max(min(end, lengths[way]), start)
                total = cost + stop - start + (toll(way, start, stop) if toll else 0.0)
                if total < limit:
                    heappush(heap, (total, len(nodes) - 1, end))

    for pose in starts:
        if network.allows(pose.way):
            join(pose.way, pose.along, 0.0, -1)
    cheapest: dict[int, float] = {}
    while heap:
        cost, node, end = heappop(heap)
        way = nodes[node][0]
        if end != math.inf:
            return _trace(network, nodes, node, end)
        for after in onward(way):
            straight = after == joined[way][0] and way ^ 1 == joined[after ^ 1][0]
            entry = cost if straight else cost + DIVERGING_M
            if entry < cheapest.get(after, math.inf):
                cheapest[after] = entry
                join(after, 0.0, entry, node)
    return None


def _trace(network: Network, nodes: list[tuple[int, float, int]], node: int, end: float) -> Path:
    ways = []
    while node >= 0:
        way, start, node = nodes[node]
        ways.append(way)
    ways.reverse()
    if len(ways) == 1:
        end = max(end, start)
    length = sum(network.lengths[way] for way in ways[:-1]) + end - start
    return Path(tuple(ways), start, end, length)
