"""TraCI's edges and lanes. An edge has one lane."""

from fishplate.gateway import wire
from fishplate.gateway.domains.domain import Action, Domain, Getter
from fishplate.gateway.edges import Edge
from fishplate.gateway.errors import unknown
from fishplate.gateway.working.railway import Railway


class Tracks:
    def __init__(self, rail: Railway) -> None:
        self._rail, self._sim = rail, rail.sim

    def edges(self) -> Domain:
        getters: dict[int, Getter] = {
            0x10: lambda edge: wire.integer(len(self._on(edge))),  # getLastStepVehicleNumber
            0x12: lambda edge: wire.strings(self._on(edge)),  # getLastStepVehicleIDs
        }
        setters: dict[int, Action] = {0x41: ("d", self._rail.limits.set)}  # setMaxSpeed
        return Domain("edge", lambda: self._sim.edges.by_id, getters, setters)

    def lanes(self) -> Domain:
        edge, limits = self._edge, self._rail.limits
        getters: dict[int, Getter] = {
            0x31: lambda lane: wire.string(edge(lane).id),  # getEdgeID
            0x44: lambda lane: wire.double(edge(lane).length),  # getLength
            0x41: lambda lane: wire.double(limits.of(edge(lane).id)),  # getMaxSpeed
        }
        setters: dict[int, Action] = {
            0x41: ("d", lambda lane, speed: limits.set(edge(lane).id, speed))  # setMaxSpeed
        }
        return Domain(
            "lane", lambda: [each.lane for each in self._sim.edges.by_id.values()], getters, setters
        )

    def _edge(self, lane: str) -> Edge:
        edge = self._sim.edges.by_id.get(lane.removesuffix("_0"))
        if edge is None or edge.lane != lane:
            raise unknown("Lane", lane)
        return edge

    def _on(self, edge: str) -> list[str]:
        """The trains whose fronts are on an edge, the rearmost first."""
        return self._sim.remembered("fronts", self._fronts).get(self._sim.edges[edge].id, [])

    def _fronts(self) -> dict[str, list[str]]:
        services, fronts = self._rail.services, []
        for train in self._sim.trains():
            index, position = services.on_edge(train)
            fronts.append((position, services.of(train).edges[index], train))
        by_edge: dict[str, list[str]] = {}
        for _, edge, train in sorted(fronts):
            by_edge.setdefault(edge, []).append(train)
        return by_edge
