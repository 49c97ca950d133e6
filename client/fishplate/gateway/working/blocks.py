"""Who stands in the way at a rail signal, and who else wants the block beyond it.

As in SUMO, a block runs from one of the network's rail signals to the next along a train's route,
and is seen from the nearest train that approaches it. A train holds the track from its tail to the
end of its block.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial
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
    """Whether it is near enough for SUMO to count it as approaching."""
    calls: bool
    """Whether it has a stop to make first."""


class _View(NamedTuple):
    """One train, in one step."""

    held: list[Part]
    body: list[Part]
    due: dict[Link, Comer]


class Blocks:
    """Answers for one link at a time. It looks only at the trains whose routes come that way."""

    def __init__(self, sim: SteppedWorld, source: Source, services: Services) -> None:
        self._sim, self._source, self._services = sim, source, services
        self._users: dict[Part | None, dict[str, None]] = defaultdict(dict)
        """The trains on the network whose routes have a part. Under None, those that may stray."""
        self._uses: dict[str, set[Part | None]] = {}
        self._roster: Collection[str] | None = None
        """The trains that these two are up to date for."""
        services.on_change.append(self._forget)
        services.on_leave.append(lambda train, _: self._forget(train))
        sim.listeners.append(lambda e: self._forget(e["train"]) if e["kind"] == "moved" else None)

    @cached_property
    def at(self) -> dict[tuple[str, str], tuple[str, Link]]:
        """By the edges before and beyond it, each link with the id of its rail signal."""
        signals = (self._source.links or {}).items()
        return {(each.edge, each.onward): (name, each) for name, links in signals for each in links}

    def nearest(self, link: Link) -> Comer | None:
        """The next train that is due at a link, if one is in sight."""

        def find() -> Comer | None:
            views = (view for _, view in self._views([self._sim.edges[link.edge].track]))
            return min((view.due[link] for view in views if link in view.due), default=None)

        return self._sim.remembered(("nearest", link), find)

    def approaching(self, link: Link) -> Comer | None:
        comer = self.nearest(link)
        return comer if comer and comer.asks else None

    def holding(self, link: Link) -> list[str]:
        """The trains that hold the block beyond a link, but for one that approaches it."""
        comer = self.approaching(link)
        return [t for t in self._holders(self.block(link)) if not (comer and t == comer.train)]

    def blocking(self, link: Link) -> list[str]:
        """The trains that hold the block beyond a link, or that would be met head on further on.

        While no train approaches, SUMO counts only those that are in the block.
        """
        found, comer = self.holding(link), self.nearest(link)
        if not (comer and comer.asks):
            block = set(self.block(link))
            found = [train for train in found if not block.isdisjoint(self._view(train).body)]
        if comer:
            found += (train for train in self._head_on(comer) if train != comer.train)
        return list(dict.fromkeys(found))

    def contenders(self, link: Link) -> Iterator[tuple[str, Link, Comer]]:
        """The other links, with their signals, where a train asks for part of this one's block."""
        own, comer = self.block(link), self.approaching(link)
        for train, view in self._views(own):
            for other, rival in () if comer and comer.train == train else view.due.items():
                if rival.asks and other.edge != link.edge and self.nearest(other) == rival:
                    if not set(own).isdisjoint(self.block(other)):
                        yield self.at[other.edge, other.onward][0], other, rival

    def goes_first(self, link: Link, comer: Comer, other: Link, rival: Comer) -> bool:
        """Whether the dispatcher has a rival go first.

        If neither waits, one that has no stop to make does, or else the nearer.
        """
        sim = self._sim
        for where, who, answer in ((other, rival, True), (link, comer, False)):
            if self.cleared_for(where) == who.train:
                return answer
        for who, ahead, answer in ((comer, rival, True), (rival, comer, False)):
            plan = sim.remembered(("plan", who.train), partial(sim.client.get_plan, who.train))
            if any(wait["for"] == ahead.train for wait in plan["waits"]):
                return answer
        return (rival.calls, rival) < (comer.calls, comer)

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
        edges, services = self._sim.edges, self._services
        route, against = services.of(comer.train).edges, list[str]()
        in_block = self._block_end(route, comer.step + 1) - comer.step
        for step in range(comer.step + 1, len(route)):
            edge = edges[route[step]]
            twin = edges.on(edge.track, not edge.against)
            if twin == edge or twin.id == route[step - 1]:  # one-way track, or it turns
                return
            against.append(twin.id)
            for train in self._holders([edge.track]):
                own, (index, _) = services.of(train).edges, services.front(train)
                onward = own[index : self._block_end(own, index) + len(against)]
                if set(against[min(in_block, len(against)) - 1 :]) <= set(onward):
                    yield train

    def _holders(self, parts: list[Part]) -> list[str]:
        return [train for train, view in self._views(parts) if not {*parts}.isdisjoint(view.held)]

    def _views(self, parts: Iterable[Part]) -> Iterator[tuple[str, _View]]:
        """The trains on the network that may come to any of some parts, in the order of entry."""
        sim, services = self._sim, self._services
        if (roster := sim.trains()) is not self._roster:
            for train in (each for each in roster if each not in self._uses):
                services.front(train)
                edges, strays = services.of(train).edges, not services.of(train).fixed
                uses: set[Part | None] = {None}
                if not (strays or train in sim.jumped):
                    uses = {*self._parts(edges, 0, len(edges) - 1)}
                self._uses[train] = uses
                for part in uses:
                    self._users[part][train] = None
            self._roster = roster
        trains = {train for part in (*parts, None) for train in self._users.get(part, ())}
        return (
            (train, self._view(train)) for train in sorted(trains, key=lambda t: sim.row(t) or 0)
        )

    def _forget(self, train: str) -> None:
        for part in self._uses.pop(train, ()):
            del self._users[part][train]
        self._roster = None

    def _view(self, train: str) -> _View:
        return self._sim.remembered(("view", train), partial(self._look_at, train))

    def _look_at(self, train: str) -> _View:
        sim, services, row = self._sim, self._services, self._sim.row(train)
        speed, authority = (sim.field(name)[row] for name in ("speed", "authority"))
        index, metres = services.front(train)
        edges, starts, due = services.of(train).edges, services.starts(train), dict[Link, Comer]()
        stop = next((step for step, _ in services.stops_ahead(train)), len(edges))
        for step in range(index, len(edges) - 1):
            distance = starts[step + 1] - metres
            asks = step <= index + (speed > 0) or distance <= authority + TOUCH_M
            if not asks and distance > authority + SIGHT_M:
                break
            if found := self.at.get((edges[step], edges[step + 1])):
                due.setdefault(found[1], Comer(distance, train, step, asks, stop <= step))
        tail = services.tail(train)
        held = self._parts(edges, tail, self._block_end(edges, index))
        return _View(held, self._parts(edges, tail, index), due)
