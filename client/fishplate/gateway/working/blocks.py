"""Who stands in the way at a rail signal, and who else wants the block beyond it.

As in SUMO, a block runs from one of the network's rail signals to the next along a train's route,
and is seen from the nearest train that approaches it. A train holds the track from its tail to the
end of its block.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from fishplate.gateway.source import Link, Source
from fishplate.gateway.working.services import TOUCH_M, Services
from fishplate.gateway.world import SteppedWorld

SIGHT_M = 5000.0
"""How far beyond its authority a train is looked at for the signals that it comes to."""
Part = str | int
"""A track or a junction."""


class Comer(NamedTuple):
    """A train that is due at a link."""

    distance: float
    train: str
    step: int
    """The index in its route of the edge that ends there."""
    asks: bool
    """Whether it is near enough for SUMO to count it as approaching, with no stop in between."""


class _Survey(NamedTuple):
    holders: dict[Part, list[str]]
    bodies: dict[str, list[Part]]
    """By train, what it stands on."""
    nearest: dict[Link, Comer]


class Blocks:
    """Answers for one link at a time, from one look at all the trains in each step."""

    def __init__(self, sim: SteppedWorld, source: Source, services: Services) -> None:
        self._sim, self._source, self._services = sim, source, services

    @cached_property
    def at(self) -> dict[tuple[str, str], tuple[str, Link]]:
        """By the edges before and beyond it, each link with the id of its rail signal."""
        signals = (self._source.links or {}).items()
        return {(each.edge, each.onward): (name, each) for name, links in signals for each in links}

    def nearest(self, link: Link) -> Comer | None:
        """The next train that is due at a link, if one is in sight."""
        return self._survey().nearest.get(link)

    def approaching(self, link: Link) -> Comer | None:
        comer = self.nearest(link)
        return comer if comer and comer.asks else None

    def holding(self, link: Link) -> list[str]:
        """The trains that hold the block beyond a link, but for one that approaches it."""
        holders, comer = self._survey().holders, self.approaching(link)
        found = {train: None for part in self.block(link) for train in holders.get(part, ())}
        return [train for train in found if not (comer and train == comer.train)]

    def blocking(self, link: Link) -> list[str]:
        """The trains that hold the block beyond a link, or that would be met head on further on.

        While no train approaches, SUMO counts only those that are in the block.
        """
        found, comer = self.holding(link), self.nearest(link)
        if not (comer and comer.asks):
            block, bodies = set(self.block(link)), self._survey().bodies
            found = [train for train in found if not block.isdisjoint(bodies[train])]
        oncoming = (
            (train for train in self._head_on(comer) if train != comer.train) if comer else ()
        )
        return list(dict.fromkeys([*found, *oncoming]))

    def contenders(self, link: Link) -> Iterator[tuple[str, Link, Comer]]:
        """The other links, with their signals, where a train asks for part of this one's block."""
        own, comer = set(self.block(link)), self.approaching(link)
        for other, rival in self._survey().nearest.items():
            if rival.asks and other != link and not (comer and comer.train == rival.train):
                if other.edge != link.edge and not own.isdisjoint(self.block(other)):
                    yield self.at[other.edge, other.onward][0], other, rival

    def goes_first(self, link: Link, comer: Comer, other: Link, rival: Comer) -> bool:
        """Whether the dispatcher has a rival go first. If neither waits, the nearer does."""
        sim = self._sim
        for where, who, answer in ((other, rival, True), (link, comer, False)):
            if self.cleared_for(where) == who.train:
                return answer
        for who, ahead, answer in ((comer, rival, True), (rival, comer, False)):
            plan = sim.remembered(("plan", who.train), lambda: sim.client.get_plan(who.train))  # noqa: B023
            if any(wait["for"] == ahead.train for wait in plan["waits"]):
                return answer
        return rival < comer

    def cleared_for(self, link: Link) -> str | None:
        """The train that has authority past a link's signal."""
        return self._sim.client.get_signal(link.signal)["cleared_for"]

    def block(self, link: Link) -> list[Part]:
        """That of the train that is next due at a link, or else the one straight ahead."""

        def find() -> list[Part]:
            if comer := self.nearest(link):
                edges, step = self._services.of(comer.train).edges, comer.step
            else:
                edges, step = [link.edge, *self._straight_on(link.onward)], 0
            return self._parts(edges, step, self._block_end(edges, step + 1))[1:]

        return self._sim.remembered(("block", link), find)

    def _straight_on(self, edge: str) -> list[str]:
        edges = {edge: None}
        while (after := self._sim.edges.onward[edge][:1]) and (edge, *after) not in self.at:
            if (edge := after[0]) in edges:
                break
            edges[edge] = None
        return list(edges)

    def _block_end(self, edges: Sequence[str], step: int) -> int:
        """The first edge from ``step`` on that ends at a rail signal, or else the last."""
        while step + 1 < len(edges) and (edges[step], edges[step + 1]) not in self.at:
            step += 1
        return step

    def _parts(self, edges: Sequence[str], first: int, last: int) -> list[Part]:
        by_id, junctions = self._sim.edges.by_id, self._source.junctions
        parts: list[Part] = [by_id[edges[first]].track]
        for step in range(first, last):
            track = by_id[edges[step + 1]].track
            if track != by_id[edges[step]].track:
                parts += junctions[edges[step]], track
        return parts

    def _head_on(self, comer: Comer) -> Iterator[str]:
        """The trains that come the other way with no place to pass them after a link."""
        edges, services, holders = self._sim.edges, self._services, self._survey().holders
        route, against = services.of(comer.train).edges, list[str]()
        in_block = self._block_end(route, comer.step + 1) - comer.step
        for step in range(comer.step + 1, len(route)):
            edge = edges[route[step]]
            twin = edges.on(edge.track, not edge.against)
            if twin == edge or twin.id == route[step - 1]:  # one-way track, or it turns
                return
            against.append(twin.id)
            for train in holders.get(edge.track, ()):
                own, (index, _) = services.of(train).edges, services.front(train)
                onward = own[index : self._block_end(own, index) + len(against)]
                if set(against[min(in_block, len(against)) - 1 :]) <= set(onward):
                    yield train

    def _survey(self) -> _Survey:
        return self._sim.remembered("blocks", self._look)

    def _look(self) -> _Survey:
        sim, services = self._sim, self._services
        holders: dict[Part, list[str]] = defaultdict(list)
        bodies: dict[str, list[Part]] = {}
        nearest: dict[Link, Comer] = {}
        columns = map(sim.field, ("speed", "length", "authority"))
        for train, speed, length, authority in zip(sim.trains(), *columns, strict=False):
            index, metres = services.front(train)
            edges, starts = services.of(train).edges, services.starts(train)
            tail = min(services.index(train, metres - length + 2 * TOUCH_M), index)
            for part in self._parts(edges, tail, self._block_end(edges, index)):
                holders[part].append(train)
            bodies[train] = self._parts(edges, tail, index)
            stop = next((step for step, _ in services.stops_ahead(train)), len(edges))
            for step in range(index, len(edges) - 1):
                distance = starts[step + 1] - metres
                asks = step <= index + (speed > 0) or distance <= authority + TOUCH_M
                if not asks and distance > authority + SIGHT_M:
                    break
                if found := self.at.get((edges[step], edges[step + 1])):
                    comer = Comer(distance, train, step, asks and step < stop)
                    nearest[found[1]] = min(nearest.get(found[1], comer), comer)
        return _Survey(holders, bodies, nearest)
