"""From a stage of a plan to the steps that carry it out: walks, access and rides."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from itertools import count, groupby
from typing import Literal

from msgspec import Struct

from fishplate.scenarios.model import Stage
from fishplate.sim.clock import nanoseconds
from fishplate.sim.people.footways import Anchor, Footways, Leg, Where
from fishplate.sim.people.services import Services
from fishplate.track import Point

TRAIN_MPS = 20.0
WAIT_S = 180.0
"""What a traveller expects of a train: its mean speed, and the wait for it."""
CACHED = 4096


class Step(Struct, frozen=True, array_like=True, gc=False):
    """One thing that a person does, after which they are at ``to``."""

    do: Literal["walk", "access", "ride", "stop"]
    to: Where
    duration_ns: int = 0
    """Of an access or a stop."""
    legs: tuple[Leg, ...] = ()
    """Of a walk. The first is never on a crossing."""


class NoWay(Struct, frozen=True):
    """Why a stage cannot be carried out."""

    reason: str


_Vertex = int | Where
"""A node of the footpath graph, or a place."""
_Hop = tuple[_Vertex, float, Leg | Step]
"""Where to, in how many seconds, and how."""


class Planner:
    """Finds the quickest way, and remembers recent answers."""

    def __init__(self, footways: Footways, services: Services) -> None:
        self._footways = footways
        self._services = services
        self.locate = lru_cache(CACHED)(self._locate)
        self._plan = lru_cache(CACHED)(self._steps)

    def steps(self, stage: Stage, origin: Where, speed: float) -> tuple[Step, ...] | NoWay:
        """How someone who walks at ``speed`` carries out a stage, from where they are."""
        edition = self._services.edition() if stage.do == "travel" else 0
        return self._plan(stage, origin, speed, edition)

    def _locate(self, place: str | Point) -> Where | None:
        """A station as it is, or the nearest point of footpath if there is one."""
        if isinstance(place, str):
            return place
        return next(iter(self._footways.anchors(place)), None)

    def _steps(
        self, stage: Stage, origin: Where, speed: float, _edition: int
    ) -> tuple[Step, ...] | NoWay:
        if stage.to is None:
            return (Step("stop", origin, nanoseconds(stage.seconds)),)
        goal = self.locate(stage.to)
        if goal is None:
            return NoWay(f"there is no footpath near {self._name(stage.to)}")
        if goal == origin:
            return ()
        if stage.do == "ride" and isinstance(goal, str):
            return self._ride(origin, goal, speed)
        ride = stage.do != "walk"
        steps = self._search(origin, goal, lambda vertex: vertex == goal, speed, ride=ride)
        if steps is None:
            means = "no footpath or train" if ride else "no footpath"
            return NoWay(f"{means} leads from {self._name(origin)} to {self._name(stage.to)}")
        return steps

    def _ride(self, origin: Where, goal: str, speed: float) -> tuple[Step, ...] | NoWay:
        """A ride, after a walk to the nearest station for someone who is not at one."""
        if isinstance(origin, str):
            return (Step("ride", goal),)
        walk = self._search(
            origin, None, lambda vertex: isinstance(vertex, str) and vertex != goal, speed
        )
        if walk is None:
            return NoWay(f"no footpath leads from {self._name(origin)} to a train for {goal}")
        return (*walk, Step("ride", goal))

    def _search(
        self,
        origin: Where,
        goal: Where | None,
        found: Callable[[_Vertex], bool],
        speed: float,
        *,
        ride: bool = False,
    ) -> tuple[Step, ...] | None:
        """The quickest way to a vertex that is ``found``, by Dijkstra's method."""
        serial = count()
        frontier: list[tuple[float, int, _Vertex]] = [(0.0, next(serial), origin)]
        best: dict[_Vertex, float] = {origin: 0.0}
        came: dict[_Vertex, tuple[_Vertex, Leg | Step]] = {}
        while frontier:
            seconds, _, vertex = heappop(frontier)
            if seconds > best[vertex]:
                continue
            if found(vertex):
                hops = []
                while vertex != origin:
                    vertex, hop = came[vertex]
                    hops.append(hop)
                return tuple(_gather(hops[::-1]))
            if not isinstance(vertex, str):
                onward = self._from_footpath(vertex, goal, speed)
            elif ride or vertex == origin:
                onward = self._from_station(vertex, ride)
            else:
                continue
            for there, more, hop in onward:
                if there not in best or seconds + more < best[there]:
                    best[there], came[there] = seconds + more, (vertex, hop)
                    heappush(frontier, (seconds + more, next(serial), there))
        return None

    def _from_footpath(
        self, vertex: int | Anchor, goal: Where | None, speed: float
    ) -> Iterator[_Hop]:
        footways = self._footways
        if isinstance(vertex, Anchor):
            starts = [(vertex.edge, vertex.distance)]
            for station in self._stations_by_edge.get(vertex.edge, {}).get(vertex, ()):
                yield self._access(station, station)
        else:
            starts = [
                (number, distance)
                for number in footways.edges_at[vertex]
                for node, distance in footways.edges[number].ends()
                if node == vertex
            ]
        for number, start in starts:
            anchors = list(self._stations_by_edge.get(number, ()))
            if isinstance(goal, Anchor) and goal.edge == number:
                anchors.append(goal)
            ends: list[tuple[_Vertex, float]] = [(anchor, anchor.distance) for anchor in anchors]
            for there, end in (*ends, *footways.edges[number].ends()):
                yield there, abs(end - start) / speed, footways.leg(number, start, end)

    def _from_station(self, station: str, ride: bool) -> Iterator[_Hop]:
        for anchor in self._footways.entrances[station]:
            yield self._access(station, anchor)
        if ride:
            for there, metres in self._services.onward(station).items():
                yield there, WAIT_S + metres / TRAIN_MPS, Step("ride", there)

    def _access(self, station: str, to: Where) -> _Hop:
        seconds = self._footways.stations[station].access
        return to, seconds, Step("access", to, nanoseconds(seconds))

    @cached_property
    def _stations_by_edge(self) -> dict[int, dict[Anchor, list[str]]]:
        """The entrances on each edge, and the stations that each leads to."""
        found: dict[int, dict[Anchor, list[str]]] = defaultdict(dict)
        for station, anchors in self._footways.entrances.items():
            for anchor in anchors:
                found[anchor.edge].setdefault(anchor, []).append(station)
        return found

    def _name(self, place: Where | Point) -> str:
        if isinstance(place, str):
            return place
        x, y = self._footways.point(place) if isinstance(place, Anchor) else place
        return f"[{x:.8g}, {y:.8g}]"


def _gather(hops: list[Leg | Step]) -> Iterator[Step]:
    """Join each run of legs into one walk."""
    for _, group in groupby(hops, type):
        run = list(group)
        yield from (hop for hop in run if isinstance(hop, Step))
        if legs := [hop for hop in run if isinstance(hop, Leg) and hop.length]:
            first, last = legs[0], legs[-1]
            if first.crossing is not None:  # a leg of no length, to wait at the barrier on
                legs.insert(0, Leg(first.edge, first.start, first.start, 0.0, None))
            yield Step("walk", Anchor(last.edge, last.end), legs=tuple(legs))
