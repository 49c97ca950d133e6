"""TraCI's stops, which are a ``drive`` and a ``wait`` in a train's program."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from fishplate.client import BadArgument, BadState, NoRoute
from fishplate.gateway.edges import Edge, Place
from fishplate.gateway.errors import Unsupported
from fishplate.gateway.source import Order, Source, Stop
from fishplate.gateway.working.services import Services
from fishplate.gateway.world import SteppedWorld

AT_STATION = 8
"""TraCI's flag for a stop at a named stopping place. ``getStopState`` shifts it up one bit."""
UNTIL_RESUMED_S = 1e8
DETOUR_M = 50.0
"""A stop that makes the way longer by more than this is not on the train's route."""
SAME_M = 0.1


class Leg(NamedTuple):
    """One part of a drive: order number ``order``, up to its ``via``-th waypoint or its end."""

    order: int
    via: int
    start: Place
    facing: str | None
    end: Place


class Stops:
    """Reads and edits the stops of trains."""

    def __init__(self, sim: SteppedWorld, source: Source, services: Services) -> None:
        self._sim, self._source, self._services = sim, source, services

    def state(self, train: str) -> int:
        """The flags of the stop that a train stands at, or 0."""
        sim = self._sim
        if sim.state(train) is None:
            return 0
        if sim.client.explain(train)["reason"] not in ("dwell", "boarding"):
            return 0
        return 1 | (2 * AT_STATION if train in sim.stations else 0)

    def to_come(self, train: str, *, editing: bool = False) -> list[Stop]:
        """The one that a train stands at, and those to come. Its service is brought into line.

        The program says where and for how long. The service has the rest, if it knows the stop.
        """
        sim, service = self._sim, self._services.of(train)
        state, orders = sim.state(train), self._orders(train, editing=editing)
        known, stops = service.stops[service.made :], []
        if orders and orders[0]["do"] == "wait":
            if known and (known[0].started is not None or train not in self._services.logs):
                stops.append(known.pop(0))
            elif state and (log := self._services.logs.get(train)):
                edge = sim.edges.on(state["track"], state["against"])
                stops.append(self._new("", edge, state["offset"], sim.stations.get(train)))
                stops[0].started = log.entered if log.arrived is None else log.arrived
            for stop in stops:
                stop.seconds = _seconds(orders[0]) or stop.seconds
                stop.until = orders[0].get("until")
        for leg in self._legs(train, orders):
            drive, after = orders[leg.order], orders[leg.order + 1 : leg.order + 2]
            if leg.end is drive["to"] and after and after[0]["do"] == "wait":
                name, spot = leg.end["name"], leg.end["platforms"][0]
                if same := [each for each in known if each.name == name and each.started is None]:
                    known.remove(stop := same[0])
                else:
                    stop = self._new(
                        name, self._edge_of(leg, spot), spot["offset"], leg.end["station"]
                    )
                stop.seconds, stop.until = _seconds(after[0]), after[0].get("until")
                stop.due, stop.booked = drive.get("due"), stop.until
                stops.append(stop)
        leaving = [] if stops and stops[0].started is not None else known[:1]
        service.stops[service.made :] = [s for s in leaving if s.started is not None] + stops
        return stops

    def _new(self, name: str, edge: Edge, offset: float, station: str | None) -> Stop:
        if platform := self._source.platforms.get(station or ""):
            return replace(platform, name=name)
        end = edge.along(offset)
        return Stop(name, edge.id, max(end - SAME_M, 0.0), end, station)

    def set(
        self,
        train: str,
        where: str,
        position: float,
        lane: int,
        seconds: float,
        flags: int,
        start: float,
        until: float,
    ) -> None:
        """``setStop``: add one, change the one that is there, or with no duration cancel it."""
        if flags & ~AT_STATION:
            raise Unsupported(
                "parking, triggered, container and charging stops are not implemented"
            )
        sim = self._sim
        place: Place | str = where
        edge: Edge | None = None  # a station that is not SUMO's is called at in either direction
        if not flags:
            edge, place = sim.edges[where], sim.edges[where].place(position)
            if lane:
                raise BadArgument(f"No lane with index '{lane}' on edge '{where}'.")
        elif platform := self._source.platforms.get(where):
            edge = sim.edges[platform.edge]
        before = self.to_come(train, editing=True)
        self._check_route(train, edge)
        orders = self._orders(train)
        wait: Order = {"do": "wait", "seconds": max(seconds, 0.0)}
        if until >= 0:
            wait["until"] = until
        elif seconds < 0:
            wait["seconds"] = UNTIL_RESUMED_S
        cancel = seconds == 0 and until < 0
        if orders and orders[0]["do"] == "wait" and self._stands_at(train, place, edge):
            orders[0] = wait
        else:
            leg = self._leg_past(train, orders, place, edge)
            drive, after = orders[leg.order], orders[leg.order + 1 : leg.order + 3]
            if leg.end is drive["to"] and self._sim.metres(place, leg.end) <= SAME_M:
                waits = bool(after) and after[0]["do"] == "wait"
                drive.pop("stop", None)
                orders[leg.order + 1 : leg.order + 1 + waits] = [] if cancel else [wait]
                if cancel and waits and after[-1]["do"] == "drive":
                    after[-1]["via"] = [*drive["via"], drive["to"], *after[-1]["via"]]
                    del orders[leg.order]
            elif cancel:
                raise BadArgument(f"{train} has no stop there to cancel")
            else:
                self._check_braking(train, leg, place)
                first = {key: value for key, value in drive.items() if key not in ("due", "stop")}
                first |= {"to": place, "via": drive["via"][: leg.via]}
                drive["via"] = drive["via"][leg.via :]
                orders[leg.order : leg.order] = [first, wait]
        sim.client.set_program(train, orders)
        sim.changed()
        for stop in self.to_come(train):
            if not flags and all(stop is not old for old in before):
                stop.edge, stop.end = where, position % sim.edges[where].length or position
                stop.start = min(start, stop.end) if start >= 0 else max(stop.end - SAME_M, 0.0)

    def resume(self, train: str) -> None:
        """End the stop that a train stands at."""
        orders = self._orders(train, editing=True)
        if not (self.state(train) and orders and orders[0]["do"] == "wait"):
            raise BadState(f"Failed to resume vehicle '{train}', it is not at a stop.")
        self._sim.client.set_program(train, orders[1:])
        self._sim.changed()

    def _check_route(self, train: str, edge: Edge | None) -> None:
        """Refuse an edge that is not on the rest of a route that is fixed."""
        index, _ = self._services.front(train)
        service = self._services.of(train)
        if service.fixed and edge and edge.id not in service.edges[index:]:
            raise _not_downstream(train)

    def _orders(self, train: str, *, editing: bool = False) -> list[Order]:
        self._sim.row(train)
        program = self._sim.client.get_program(train)
        if editing and program["repeat"]:
            raise Unsupported("changing the stops of a program that repeats is not implemented")
        return program["orders"]

    def _legs(self, train: str, orders: list[Order]) -> Iterator[Leg]:
        start, edge = self._front(train)
        facing: str | None = edge.facing
        for index, order in enumerate(orders):
            if order["do"] == "drive":
                for via, end in enumerate([*order["via"], order["to"]]):
                    yield Leg(index, via, start, facing, end)
                    start, facing = end, None
            elif order["do"] != "wait":
                facing = None

    def _front(self, train: str) -> tuple[Place, Edge]:
        """Where a train is, or will enter."""
        edges, services = self._sim.edges, self._services
        if state := self._sim.state(train):
            place = {"track": state["track"], "offset": state["offset"]}
            return place, edges.on(state["track"], state["against"])
        index, position = services.on_edge(train)
        edge = edges[services.of(train).edges[index]]
        return edge.place(min(position, edge.length)), edge

    def _stands_at(self, train: str, place: Place | str, edge: Edge | None) -> bool:
        front, own = self._front(train)
        opposite = edge and edge.track == own.track and edge != own
        return not opposite and self._sim.metres(front, place) <= SAME_M

    def _leg_past(
        self, train: str, orders: list[Order], place: Place | str, edge: Edge | None
    ) -> Leg:
        """The first leg that passes a place along an edge, or else the one that comes nearest."""
        metres = self._sim.metres
        spot = place if isinstance(place, dict) else None
        if edge and isinstance(place, str):
            spot = edge.place(self._source.platforms[place].end)

        def detour(leg: Leg) -> float:
            direct = metres(leg.start, leg.end, leg.facing)
            if direct == math.inf or (spot and self._edge_of(leg, spot) != edge):
                return math.inf
            return round(metres(leg.start, place, leg.facing) + metres(place, leg.end) - direct, 2)

        best = min(self._legs(train, orders), key=detour, default=None)
        if best is None or detour(best) > DETOUR_M:
            raise _not_downstream(train)
        return best

    def _check_braking(self, train: str, leg: Leg, place: Place | str) -> None:
        if leg.facing is not None and self._sim.state(train):
            room = self._sim.metres(leg.start, place, leg.facing)
            if room < self._sim.client.get_braking_distance(train):
                raise BadState(f"the stop for vehicle '{train}' is too close to brake.")

    def _edge_of(self, leg: Leg, spot: Place) -> Edge:
        """The edge on which a leg reaches a spot, judged by which side of the spot is nearer."""
        edges = self._sim.edges
        forward, backward = (edges.on(spot["track"], against) for against in (False, True))
        if forward is backward:
            return forward
        low, high = (
            self._sim.metres(leg.start, forward.place(offset), leg.facing)
            for offset in (max(spot["offset"] - 1, 0), min(spot["offset"] + 1, forward.length))
        )
        return forward if low <= high else backward


def _not_downstream(train: str) -> NoRoute:
    return NoRoute(f"the stop for vehicle '{train}' is not downstream the current route.")


def _seconds(wait: Order) -> float:
    """How long a wait is, or 0 if that is left to chance."""
    seconds = wait.get("seconds")
    return seconds if isinstance(seconds, int | float) else 0.0
