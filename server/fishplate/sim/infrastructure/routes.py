"""Routes: every way from one place where a train may wait to the next."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from math import inf
from operator import itemgetter

from msgspec import structs

from fishplate.sim.dynamics.envelope import Change
from fishplate.sim.dynamics.running import Run
from fishplate.sim.infrastructure.elements import ANY_STEP, Element, Elements
from fishplate.sim.infrastructure.sections import Sections
from fishplate.sim.infrastructure.times import CostToGo, LineTimes
from fishplate.track import TOUCH_M, Body, Network, Span

MOST_OVER_ONE_WAY = 3
"""How many of the routes from one place may run over any one way. The crossovers of a large throat
give millions of routes, nearly all alike. Those with the fewest switches are kept."""

Measures = tuple[float, dict[int, float], tuple[Change, ...]]
"""Of some elements: their length, the position at which a train clears each of their sections, and
their changes of conditions by position."""


def measure(elements: Sequence[Element], length: float, start: float = 0.0) -> Measures:
    """Measure some elements from a position, for a train of some length."""
    clears: dict[int, float] = {}
    changes, s = [], start
    for element in elements:
        s += element.end - element.start
        if element.changes:
            changes += element.profile(s)
        if not element.call_on:
            clears.pop(element.section, None)
            clears[element.section] = s + length + element.beyond
    if elements and (junction := elements[-1].overlap) is not None:
        clears = dict(sorted((clears | {junction: s}).items(), key=itemgetter(1)))
    return s - start, clears, tuple(changes)


class Route:
    """Elements that are granted together. None is in a section that an earlier one has left."""

    def __init__(
        self, network: Network, start: Body, elements: Sequence[Element], ways: tuple[int, ...]
    ) -> None:
        self._network, self._start, self.elements = network, start, elements
        self.ways = ways
        """The way on which it starts, and those that it enters."""
        self.run: tuple[tuple[int, ...], Run] | None = None
        """Once it is known: its sections, and how a train runs it that goes on beyond it."""
        self._times: dict[LineTimes, tuple[float, float, float]] = {}

    @property
    def spans(self) -> list[Span]:
        """What it covers of each of its ways."""
        spans = [(way, 0.0, self._network.lengths[way]) for way in self.ways]
        spans[-1] = (
            self.ways[-1],
            0.0,
            self.elements[-1].end if self.elements else self._start.along,
        )
        spans[0] = self.ways[0], self._start.along, spans[0][2]
        return spans

    @cached_property
    def end(self) -> Body:
        """What a train covers at the end of it."""
        ways, along = (*self._start.ways, *self.ways[1:]), self.elements[-1].end
        return Body.on(self._network, ways, along, self._start.length).rounded()

    @cached_property
    def measures(self) -> Measures:
        """Those of its elements."""
        return measure(self.elements, self._start.length)

    def passes(self, points: Mapping[int, Sequence[float]]) -> bool:
        """Whether it touches any of some points, which are given by way."""
        if points.keys().isdisjoint(self.ways):
            return False
        on = ((points.get(way, ()), start, end) for way, start, end in self.spans)
        return any(start - TOUCH_M <= at <= end + TOUCH_M for ats, start, end in on for at in ats)

    def cost(self, line: LineTimes, to_go: CostToGo, most: float = inf) -> float:
        """The least cost to some goals by this route, where ``most`` caps what follows it."""
        _, cost, rest = self.times(line)
        if (way := self.ways[-1]) in to_go.ways:
            return cost + to_go.at(way, self.elements[-1].end, most)
        return cost + to_go.beyond(way, rest, most)

    def times(self, line: LineTimes) -> tuple[float, float, float]:
        """Its seconds and its cost, and the cost of the rest of its last way."""
        if line not in self._times:
            spans, way = self.spans, self.ways[-1]
            seconds, cost = map(sum, zip(*(line.over(*span) for span in spans), strict=True))
            rest = line.over(way, spans[-1][2], self._network.lengths[way])[1]
            self._times[line] = seconds, cost, rest
        return self._times[line]


class Routes:
    """Finds routes when they are first needed, and keeps them."""

    def __init__(self, network: Network, sections: Sections, elements: Elements) -> None:
        self._network, self._sections, self._elements = network, sections, elements
        self.beyond = lru_cache(1 << 16)(self._beyond)
        """The routes for a train that covers a body."""

    def _beyond(self, body: Body) -> list[Route]:
        network, along = self._network, self._elements.along
        way, under = body.ways[-1], self._elements.under(body, 0, ends_step=False)
        if not network.allows(way) and body.along < network.lengths[way] - TOUCH_M:
            return []
        fouled = [e.section for e in under if self._sections.is_junction(e.section)]
        routes, visits = [], Counter[int]()
        queue: deque[tuple[list[Element], tuple[int, ...], float, list[int]]] = deque()
        queue.append(([], (way,), body.along, fouled))
        while queue:
            laid, ways, start, used = queue.popleft()
            span, onward = (ways[-1], start, network.lengths[ways[-1]]), network.onward[ways[-1]]
            for element in along([span], laid[-1] if laid else under[-1], body.length, ANY_STEP):
                if element.already_held or element.section not in used:
                    laid.append(element)
                    used.append(element.section)
                if not laid or laid[-1] is not element or element.may_wait:
                    onward = ()
                    break
            if laid and not onward:
                if not laid[-1].may_wait:
                    laid[-1] = structs.replace(laid[-1], may_wait=True)
                laid[-1] = self._elements.with_overlap(under, laid, body.length)
                entered = ways if laid[-1].way == ways[-1] else ways[:-1]
                routes.append(Route(network, body, laid, entered))
            for after in onward:
                visits[after] += 1
                if visits[after] <= MOST_OVER_ONE_WAY:
                    queue.append((laid[:], (*ways, after), 0.0, used[:]))
        return routes
