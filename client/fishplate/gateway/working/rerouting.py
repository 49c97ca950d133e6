"""Giving a train another route. It keeps the stops that are on that."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

from msgspec.structs import replace

from fishplate.client import BadArgument, NoRoute
from fishplate.gateway.errors import Unsupported, note
from fishplate.gateway.source import Source, Stop
from fishplate.gateway.working.services import SLACK_M, Services, along
from fishplate.gateway.working.stops import Stops
from fishplate.gateway.world import SteppedWorld

SPARE_M = 1.0
"""New orders begin this far short of where a train could stop, in case it is braking for a stop."""


class Rerouting:
    def __init__(self, sim: SteppedWorld, source: Source, services: Services, stops: Stops) -> None:
        self._sim, self._source, self._services, self._stops = sim, source, services, stops

    def set_route(self, train: str, edges: list[str]) -> None:
        """``setRoute``. The edges must include the one that the train is on."""
        sim, services = self._sim, self._services
        index, position = services.on_edge(train)
        old, edges = services.of(train).edges, [sim.edges[edge].id for edge in edges]
        failed = f"Route replacement failed for vehicle '{train}'"
        if old[index] not in edges:
            if train not in services.logs:
                raise Unsupported("changing the edge that a train enters on is not implemented")
            raise BadArgument(f"{failed} (current edge '{old[index]}' not found in new route).")
        ahead = edges[edges.index(old[index]) :]
        for before, after in pairwise(ahead):
            if not sim.edges.leads(before, after):
                raise NoRoute(
                    f"{failed} (No connection between edge '{before}' and edge '{after}'.)."
                )
        if ahead == old[index:] and services.of(train).fixed:
            return
        calls = self._stops.to_come(train, editing=True)
        step, _ = self._first_stand(train, old[index:], position)
        if ahead[: step + 1] != old[index : index + step + 1]:
            raise _too_fast(train)
        stops = [stop for _, stop in along(ahead, 0, position, calls)]
        self._give_orders(train, ahead, position, stops, len(calls))
        service = services.of(train)
        if service.end is not None:
            service.end = min(service.end, sim.edges[ahead[-1]].length)
        services.reroute(train, old[:index] + ahead)

    @contextmanager
    def moving(self, train: str) -> Iterator[None]:
        """Keep a train to its route while it is put somewhere else on that.

        As in SUMO, it leaves out the stops that it is put beyond.
        """
        services, service = self._services, self._services.of(train)
        if not service.fixed or train not in services.logs:
            yield
            return
        (before, _), calls = services.front(train), list(services.stops_ahead(train))
        yield
        services.relocate(train)
        index, position = services.on_edge(train)
        stops = [stop for at, stop in calls if (at, stop.end + SLACK_M) >= (index, position)]
        if service.fixed and (index < before or len(stops) < len(calls)):
            coming = [stop for stop in stops if stop.started is None]
            replaced = sum(stop.started is None for _, stop in calls)
            self._give_orders(train, service.edges[index:], position, coming, replaced)

    def _give_orders(
        self, train: str, edges: list[str], position: float, stops: list[Stop], replaced: int
    ) -> None:
        """Send a train along some edges, with stops in place of the last so many of its service."""
        sim, service = self._sim, self._services.of(train)
        step, start = self._first_stand(train, edges, position)
        left = [replace(s, seconds=0.0) if s.started is not None and s.until else s for s in stops]
        orders = self._source.orders(service, edges[step:], start, left)
        old = sim.client.get_program(train)["orders"]
        sim.client.set_program(train, orders)
        sim.changed()
        service.stops[len(service.stops) - replaced :] = stops
        if {each.get("speed") for each in old} - {None, *(each.get("speed") for each in orders)}:
            note(f"{train} has new orders, which leave out any stop that states a speed")

    def change_target(self, train: str, target: str) -> None:
        """``changeTarget``: the quickest route there by way of its stops."""
        services, goal = self._services, self._sim.edges[target].id
        self._stops.to_come(train)
        (index, position), service = services.on_edge(train), services.of(train)
        step, _ = self._first_stand(train, service.edges[index:], position)
        calls = [stop.edge for at, stop in services.stops_ahead(train) if at > index + step]
        onward = self._source.quickest(service, [service.edges[index + step], *calls, goal])
        if onward is None:
            if self._source.quickest(service, [service.edges[index], *calls, goal]):
                raise _too_fast(train)
            cause = f"destination edge '{target}' unreachable"
            raise NoRoute(f"ChangeTarget failed for vehicle '{train}', {cause}.")
        self.set_route(train, service.edges[index : index + step] + onward)

    def _first_stand(self, train: str, edges: list[str], position: float) -> tuple[int, float]:
        """Where a train would stand if it braked now: on which of some edges, and how far along."""
        sim = self._sim
        if sim.row(train) is not None:
            position += max(sim.client.get_braking_distance(train) - SPARE_M, 0.0)
        step = 0
        for edge, after in pairwise(sim.edges[name] for name in edges):
            if position <= edge.length or after.track == edge.track:
                break
            step, position = step + 1, position - edge.length
        return step, min(position, sim.edges[edges[step]].length)


def _too_fast(train: str) -> NoRoute:
    cause = "it is too fast to stop before the routes part"
    return NoRoute(f"Route replacement failed for vehicle '{train}' ({cause}).")
